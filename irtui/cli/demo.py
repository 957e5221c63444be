from pathlib import Path

import click


@click.command("demo")
def command() -> None:
    """Open a small capture of XLA, TVM and LLVM that comes with irtui."""
    from irtui.cli.view import present
    from irtui.store import Capture

    with Capture(Path(__file__).parent.with_name("demo.irtui")) as capture:
        present(capture)
