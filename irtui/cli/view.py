"""`irtui TARGET`: record if need be, then view."""

from contextlib import ExitStack
from pathlib import Path

import click

from irtui.cli.captures import is_local_capture
from irtui.cli.presenting import present_file
from irtui.cli.target import Target, TargetCommand


@click.command("irtui", cls=TargetCommand, context_settings={"help_option_names": ["-h", "--help"]})
def command(target: Target) -> int:
    """Record a TARGET if it must run, and open the viewer."""
    with ExitStack() as resources:
        if target.is_one_word and is_local_capture(target.words[0]):
            present_file(Path(target.words[0]), target.words[0], resources)
            return 0
        # Not at the top: the compilers would delay the first frame of a capture by a third.
        from irtui.cli.obtaining import obtain_and_present

        return obtain_and_present(target, resources)
