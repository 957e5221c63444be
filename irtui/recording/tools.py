"""The flags that make each compiler command print its passes."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from irtui.probes.llvm_flags import CHANGES, EVERY_PASS, LOOP_INPUTS, REMARKS
from irtui.recording.job import Options

_MLIR = ["--mlir-print-ir-before-all", "--mlir-print-ir-after-all", "--mlir-disable-threading"]
_MLIR_DRIVER = re.compile(r"[-_]opt$|^iree-(?:compile|run-mlir)$|mlir")
# With any of these, clang's output shows the names and locations in its IR, so we add none. A
# response file may hold any of them.
_CLANG_KEEPS_IR = re.compile(
    r"-S$|-emit-llvm|-flto|-fembed-bitcode|-ffat-lto|--?save-temps|-fsycl|-fgpu-rdc|-fsanitize|@"
    r"|-f(?:save-)?optimization-record|--coverage|-fprofile|-ftest-coverage|-fstack-usage"
)
_CLANG_RECORDS_FLAGS = re.compile(r"-[fg]record-(?:command-line|gcc-switches)")
_DEBUG_BUILD = (
    "{} is a debug build of LLVM, which compiles many times more slowly than an optimised one. "
    "That is a known cause of compiles that take minutes."
)


@dataclass
class Plan:
    """How to run one compiler command."""

    flags: list[str]
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # For a run that is only timed. "{}" stands for the folder that its traces should go to.
    timing_flags: list[str] = field(default_factory=list)
    shows_remarks: bool = False  # whether the user asked for them, and so expects them on stderr


def plan_for(command: Sequence[str], options: Options) -> Plan | None:
    """None if the command is no compiler that irtui knows."""
    found = shutil.which(command[0])
    for name in (Path(command[0]).name, Path(found).resolve().name) if found else ():
        tool = re.sub(r"-\d+(?:\.\d+)*$", "", name)
        if tool in ("opt", "llc"):
            return _plan_llvm(command, options, is_llc=tool == "llc")
        if re.fullmatch(r"(?:.*-)?clang(?:\+\+)?", tool):
            return _plan_clang(command, options)
        if tool == "rustc":
            return _plan_rustc(command, options)
        # Asking for help is safe only with programs that are named as compilers are.
        if _MLIR_DRIVER.search(tool) and _MLIR[0] in _ask(command[0], "--help-hidden"):
            flags = [flag for flag in _MLIR if not any(flag[1:] in word for word in command)]
            return Plan(
                flags, timing_flags=["--mlir-timing", "--mlir-timing-display=list", _MLIR[2]]
            )
    return None


def _plan_llvm(command: Sequence[str], options: Options, is_llc: bool) -> Plan:
    known = _ask(command[0], "--help-hidden")
    is_legacy = is_llc or any(re.fullmatch(r"--?enable-new-pm=(0|false)", word) for word in command)
    plan = Plan(_llvm_flags(known, command, options, is_legacy))
    plan.shows_remarks = any(
        re.match(r"--?pass-remarks(?!-output|-format)", word) for word in command
    )
    if not plan.shows_remarks:
        plan.flags += REMARKS
    plan.timing_flags = [
        "-time-trace",
        "-time-trace-granularity=0",
        "-time-trace-file={}/trace.json",
    ]
    if "DEBUG build" in _ask(command[0], "--version"):
        plan.warnings.append(_DEBUG_BUILD.format(command[0]))
    return plan


def _plan_clang(command: Sequence[str], options: Options) -> Plan:
    known = _ask(command[0], "-mllvm", "-help-hidden", "-x", "c", "-fsyntax-only", "/dev/null")
    is_old = "-print-pass-numbers" not in known  # its code generator ignores -print-changed
    flags = _llvm_flags(known, command, options, is_legacy=is_old and options.deep is not None)
    plan = Plan([word for flag in flags for word in ("-mllvm", flag)])
    if is_old and options.deep is None:
        plan.notes.append("This clang reports its machine passes only with --deep.")
    plan.shows_remarks = any(word.startswith("-Rpass") for word in command)
    if not any(map(_CLANG_KEEPS_IR.match, command)):
        plan.flags.append("-fno-discard-value-names")
        if not plan.shows_remarks:
            plan.flags += [flag.replace("-pass-remarks", "-Rpass") for flag in REMARKS]
    if any(map(_CLANG_RECORDS_FLAGS.match, command)):
        plan.warnings.append("This command writes its own flags into its output, now with irtui's.")
    # A command that only links or preprocesses would warn of these, or fail under -Werror.
    plan.flags = ["--start-no-unused-arguments", *plan.flags, "--end-no-unused-arguments"]
    plan.timing_flags = ["-ftime-trace={}/", "-ftime-trace-granularity=0"]
    if "+unoptimized" in _ask(command[0], "--version"):
        plan.warnings.append(_DEBUG_BUILD.format(command[0]))
    return plan


def _plan_rustc(command: Sequence[str], options: Options) -> Plan:
    toolchain = [word for word in command[1:2] if word.startswith("+")]
    known = _ask(command[0], *toolchain, "-Cllvm-args=-help-hidden", "--print=cfg")
    flags = [f"-Cllvm-args={flag}" for flag in _llvm_flags(known, command, options, False)]
    announcement = (
        "rustc is given -Ccodegen-units=1, since threads garble its dumps. Its output may differ."
    )
    return Plan([*flags, "-Ccodegen-units=1"], [announcement], shows_remarks=True)


def _llvm_flags(known: str, command: Sequence[str], options: Options, is_legacy: bool) -> list[str]:
    """An unknown flag is fatal, so use only those that the tool's own help lists."""
    has_function_scope = "-print-loop-func-scope" in known
    wanted = [*EVERY_PASS, "-print-loop-func-scope"] if is_legacy else list(CHANGES)
    if options.deep is not None and not is_legacy:
        wanted += [LOOP_INPUTS] if has_function_scope else [LOOP_INPUTS, "-print-module-scope"]
    if options.llvm_limit is not None:
        wanted.append(f"-opt-bisect-limit={options.llvm_limit}")
    given = set(re.findall(r"-print-[a-z-]+", " ".join(command)))
    names = (flag.partition("=")[0] for flag in wanted)
    return [
        flag
        for flag, name in zip(wanted, names, strict=True)
        if name in known and name not in given
    ]


def _ask(*command: str) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError:
        return ""
    return done.stdout.decode(errors="replace")
