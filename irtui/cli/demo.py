from pathlib import Path

import click

import irtui
from irtui.cli.presenting import present
from irtui.compilers import overview


@click.command("demo", help=overview.DEMO)
def command() -> None:
    with irtui.open(Path(irtui.__file__).with_name("demo.irtui")) as capture:
        present(capture)
