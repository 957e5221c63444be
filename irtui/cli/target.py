"""The options and arguments of every command that takes a TARGET."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from irtui.errors import IrtuiError

if TYPE_CHECKING:
    from irtui.recording.destination import Destination
    from irtui.recording.job import Job, Options


def _pattern(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    try:
        re.compile(value or "")
    except re.error as error:
        raise click.BadParameter(f"not a regular expression: {error}.") from error
    return value


def _parameters() -> list[click.Parameter]:
    option = click.Option
    return [
        option(["-o", "output"], metavar="FILE", type=Path, help="Where to save the capture."),
        option(["--force"], is_flag=True, help="Replace the capture if it exists."),
        option(["-m", "is_module"], is_flag=True, help="TARGET is a Python module."),
        option(
            ["--python"], metavar="PATH", help="The interpreter. Default: the active environment's."
        ),
        option(
            ["--only"], metavar="REGEX", callback=_pattern, help="Record only the matching units."
        ),
        option(
            ["--deep"],
            metavar="[=REGEX]",
            callback=_pattern,
            help="Also record every pass of each kernel, or of the matching ones. Slower.",
        ),
        option(["--time"], is_flag=True, help="Time passes in a separate compile without dumps."),
        option(
            ["-O", "level"],
            type=click.IntRange(0, 3),
            metavar="0..3",
            help="IR file: optimisation level.",
        ),
        option(
            ["--passes"], metavar="PIPELINE", help="LLVM, MLIR or TVMScript file: passes to run."
        ),
        option(
            ["--disable-pass", "disable_passes"],
            multiple=True,
            metavar="NAME",
            help="HLO file: skip a pass.",
        ),
        option(
            ["--only-pass", "only_passes"],
            multiple=True,
            metavar="NAME",
            help="HLO file: run only this.",
        ),
        click.Argument(
            ["words"],
            nargs=-1,
            required=True,
            metavar="TARGET [ARGS]...",
            type=click.Path(readable=False),
        ),
    ]


@dataclass
class Target:
    words: tuple[str, ...]
    is_module: bool
    is_command: bool
    output: Path | None
    force: bool
    options: Options

    def resolve(self, resources: ExitStack, options: Options | None = None) -> Job | Path:
        from irtui.recording.targets import resolve

        kinds = {"is_module": self.is_module, "is_command": self.is_command}
        return resolve(self.words, options or self.options, resources, **kinds)

    def destination(self, job: Job) -> Destination:
        from irtui.recording.destination import Destination

        path = self.output or Path(f"{job.stem}.irtui")
        if path.exists() and any(
            Path(word).exists() and path.samefile(word) for word in self.words[:1]
        ):
            raise IrtuiError(f"{path} is the TARGET itself, so it will not be replaced")
        return Destination(path, is_chosen=self.output is not None, force=self.force)


class TargetCommand(click.Command):
    """Its callback gets a `Target`. All that follows TARGET belongs to that, and not to irtui."""

    allow_interspersed_args = False

    def __init__(self, name: str, callback: Callable[..., int], **settings: Any) -> None:
        settings["params"] = [*settings.get("params", []), *_parameters()]
        super().__init__(name, callback=callback, **settings)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A bare --deep must not take TARGET as its value.
        rest = super().parse_args(ctx, ["--deep=" if word == "--deep" else word for word in args])
        count = len(ctx.params.get("words") or ())
        ctx.params["words"] = tuple(args[len(args) - count :])
        ctx.params["is_command"] = len(args) > count and args[-count - 1] == "--"
        return rest

    def invoke(self, ctx: click.Context) -> object:
        from irtui.recording.job import Options

        given = dict(ctx.params)
        options = Options(
            **{
                name: given.pop(name)
                for name in Options.__annotations__
                if name in given and name != "output"
            }
        )
        own = {name: given.pop(name) for name in Target.__annotations__ if name in given}
        assert self.callback
        return self.callback(Target(options=options, **own), **given)
