"""What `opt` needs to run one pass: its flag, and a whole module where LLVM printed a function."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import PurePath
from shlex import quote

from irtui.compilers.interface import Rerun
from irtui.dialects.llvm import IDENTIFIER, LLVM
from irtui.diff import Document
from irtui.diff.numbering import partners
from irtui.model import NO_OPS, Row, Snapshot
from irtui.store import Capture

# Flags that are not the class name in lower case with hyphens.
_FLAGS = {
    "AggressiveInstCombine": "aggressive-instcombine",
    "AlignmentFromAssumptions": "alignment-from-assumptions",
    "AlwaysInliner": "always-inline",
    "ArgumentPromotion": "argpromotion",
    "CallSiteSplitting": "callsite-splitting",
    "ConstantMerge": "constmerge",
    "CorrelatedValuePropagation": "correlated-propagation",
    "DeadArgumentElimination": "deadargelim",
    "EliminateAvailableExternally": "elim-avail-extern",
    "Float2Int": "float2int",
    "GlobalDCE": "globaldce",
    "GlobalOpt": "globalopt",
    "IndVarSimplify": "indvars",
    "InferFunctionAttrs": "inferattrs",
    "InjectTLIMappings": "inject-tli-mappings",
    "Inliner": "inline",
    "InstCombine": "instcombine<no-verify-fixpoint>",
    "InstSimplify": "instsimplify",
    "LibCallsShrinkWrap": "libcalls-shrinkwrap",
    "LoopFullUnroll": "loop-unroll-full",
    "LoopIdiomRecognize": "loop-idiom",
    "LoopInstSimplify": "loop-instsimplify",
    "LoopLoadElimination": "loop-load-elim",
    "LoopSimplifyCFG": "loop-simplifycfg",
    "LowerExpectIntrinsic": "lower-expect",
    "MemCpyOpt": "memcpyopt",
    "MergedLoadStoreMotion": "mldst-motion",
    "PostOrderFunctionAttrs": "function-attrs",
    "Promote": "mem2reg",
    "ReversePostOrderFunctionAttrs": "rpo-function-attrs",
    "SimplifyCFG": "simplifycfg",
    "TailCallElim": "tailcallelim",
    "WarnMissedTransformations": "transform-warning",
}
_TAKE_OPTIONS = (
    "SimplifyCFG",
    "EarlyCSE",
    "SROA",
    "LICM",
    "LoopRotate",
    "LoopUnroll",
    "Inliner",
    "SimpleLoopUnswitch",
)
_ALIAS_USE = re.compile(r'("[^"]*")|(,? ![\w.]+ )(!\d+)| (#\d+)')
_DEFINED = re.compile(rf"^(?:(?:define|declare) [^@\n]*)?@({IDENTIFIER}).*", re.M)
_OWN_ATTRIBUTES = re.compile(r"^define .* (#\d+)", re.M)
_PIECED = (
    "LLVM printed only the function, so input.ll is the last whole module with its functions "
    "brought up to date. Attributes and metadata may be those of that earlier module, "
    "and new names and the order of phi operands may come out differently."
)


def plan(capture: Capture, row: Row, before: Snapshot) -> Rerun:
    pipeline, caveats = pipeline_for(row)
    module, more = module_before(capture, row, before)
    if module is None:
        return Rerun(None, more)
    command = f'"${{OPT:-{_opt_for(row)}}}" -S -passes={quote(pipeline)} input.ll -o rerun.ll'
    return Rerun(command, caveats + more, {"input.ll": module})


def _opt_for(row: Row) -> str:
    """One of the same version as the recorded tool, where its name gives that."""
    recorded = row.unit.invocation.command if row.unit.invocation else ()
    program = PurePath(recorded[0]).name if recorded else ""
    versioned = re.fullmatch(r"(?:opt|llc|clang(?:\+\+|-cl)?)-(?P<version>\d+)", program)
    return f"opt-{versioned['version']}" if versioned else "opt"


def pipeline_for(row: Row) -> tuple[str, list[str]]:
    """The text for `-passes`, and its caveats."""
    name = row.short_name
    flag = (
        _FLAGS.get(name)
        or re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", name).lower()
    )
    caveats = []
    if name in _TAKE_OPTIONS:
        caveats.append("Not exact: pipelines give this pass options, which LLVM does not print.")
    if row.loop:
        caveats.append("Not exact if the function has other loops: the pass will run on each.")
        flag = f"loop-mssa({flag})" if name in ("LICM", "SimpleLoopUnswitch") else f"loop({flag})"
    return flag, caveats


def module_before(capture: Capture, row: Row, before: Snapshot) -> tuple[str | None, list[str]]:
    if _is_module(before):
        return before.text, []
    functions = _functions(before.text)
    if not functions:
        return None, ["There is no command, since LLVM printed only a loop. Record with --deep."]
    history = [r for r in capture.rows(unit=row.unit) if r.ir == "llvm" and r.status not in NO_OPS]
    for earlier in reversed([r for r in history if r.id < row.id]):
        after = capture.snapshot(earlier.after)
        if after and _is_module(after):
            later = (capture.snapshot(r.before) for r in history if r.id > row.id and not r.scope)
            return _completed(_update(after.text, functions), filter(None, later))
        functions = _functions(after.text) | functions if after else functions
    return None, [
        "There is no command, since the capture has no whole module from before this pass."
    ]


def _completed(module: str, later_modules: Iterable[Snapshot]) -> tuple[str, list[str]]:
    """Add the globals and declarations that passes made, from the next module that has them."""
    used = set(re.findall(rf"@({IDENTIFIER})", _ALIAS_USE.sub("", module)))
    # opt declares intrinsics itself.
    missing = {n for n in used.difference(_DEFINED.findall(module)) if not n.startswith("llvm.")}
    for later in islice(later_modules, 1) if missing else ():
        for found in _DEFINED.finditer(later.text):
            if found[1] in missing and not found[0].startswith("define"):
                missing.remove(found[1])
                module += _ALIAS_USE.sub(lambda use: use[1] or "", found[0]) + "\n"
    lacks = (
        [f"input.ll lacks @{', @'.join(sorted(missing))}, which LLVM never printed."]
        if missing
        else []
    )
    return module, [_PIECED, *lacks]


def _is_module(snapshot: Snapshot) -> bool:
    return snapshot.text.startswith(("; ModuleID", "source_filename", "target "))


def _functions(text: str) -> dict[str, str]:
    return {s.name: s.text for s in Document(text, LLVM).sections if s.name and "\n}\n" in s.text}


def _update(module: str, functions: dict[str, str]) -> str:
    sections = Document(module, LLVM).sections
    return "".join(
        _in_terms_of(text, functions[name]) + "\n" if name in functions else text
        for name, _, _, text in sections
    )


def _in_terms_of(old: str, function: str) -> str:
    """Renumber a function's `!N` and `#N` as the module has them, and drop those that it lacks."""
    numbers = partners(old, function)
    attributes = [_OWN_ATTRIBUTES.search(text) for text in (function, old)]
    if attributes[0] and attributes[1]:
        numbers.setdefault(attributes[0][1], attributes[1][1])

    def renumber(use: re.Match[str]) -> str:
        number = numbers.get(use[3] or use[4])
        return use[1] or (f"{use[2] or ' '}{number}" if number else "")

    return _ALIAS_USE.sub(renumber, re.sub(r"\n +#dbg_.*", "", function))
