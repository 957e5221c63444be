"""What `opt` needs to run one pass: its flag, and a whole module where LLVM printed a function."""

import re
from collections.abc import Container, Iterator
from pathlib import PurePath
from shlex import quote

from irtui.compilers.interface import Rerun
from irtui.compilers.llvm.reader.dumps import Dump, Form
from irtui.dialects.llvm import ALIAS, IDENTIFIER, LLVM
from irtui.diff import Document
from irtui.diff.aliases import partners_by_position, renumber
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
# Where a word starts inside a class's name: Loop|Rotate, SLP|Vectorizer.
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# ", !tbaa !5" or " #2". Strings match too, so that nothing inside them does.
_ATTACHMENT = re.compile(r'"[^"]*"|,? ![\w.]+ (?P<metadata>!\d+)| (?P<attributes>#\d+)')
# "@table = global ...", "declare i32 @puts(ptr)" or "define void @f() {"
_GLOBAL_LINE = re.compile(rf"^(?:(?:define|declare) [^@\n]*)?@(?P<name>{IDENTIFIER}).*", re.M)
_GLOBAL_USE = re.compile(rf"@({IDENTIFIER})")
_OWN_ATTRIBUTES = re.compile(r"^define .* (?P<alias>#\d+)", re.M)
_DEBUG_RECORD = re.compile(r"\n +#dbg_.*")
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
    opt = _opt_for(row)
    if opt == "opt":
        more.append(_which_opt(row))
    command = f'"${{OPT:-{opt}}}" -S -passes={quote(pipeline)} input.ll -o rerun.ll'
    return Rerun(command, caveats + more, {"input.ll": module})


def _opt_for(row: Row) -> str:
    """One of the same version as the recorded tool, where its name gives that."""
    recorded = row.unit.invocation.command if row.unit.invocation else ()
    program = PurePath(recorded[0]).name if recorded else ""
    versioned = re.fullmatch(r"(?:opt|llc|clang(?:\+\+|-cl)?)-(?P<version>\d+)", program)
    return f"opt-{versioned['version']}" if versioned else "opt"


def _which_opt(row: Row) -> str:
    version = row.unit.invocation.version if row.unit.invocation else None
    return (
        "rerun.sh calls opt, or the tool that $OPT names. Its LLVM must be at least as new as "
        f"the one in {version or 'the recorded compiler'}."
    )


def pipeline_for(row: Row) -> tuple[str, list[str]]:
    """The text for `-passes`, and its caveats."""
    name = row.short_name
    flag = _FLAGS.get(name) or _WORD_START.sub("-", name).lower()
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
        if after:
            functions = _functions(after.text) | functions
    return None, [
        "There is no command, since the capture has no whole module from before this pass."
    ]


def _completed(module: str, later_modules: Iterator[Snapshot]) -> tuple[str, list[str]]:
    """Add the globals and declarations that passes made, from the next whole module."""
    used = set(_GLOBAL_USE.findall(_ATTACHMENT.sub("", module)))
    undeclared = used.difference(_GLOBAL_LINE.findall(module))
    # opt declares intrinsics itself.
    missing = {name for name in undeclared if not name.startswith("llvm.")}
    if missing and (later := next(later_modules, None)):
        for line in _GLOBAL_LINE.finditer(later.text):
            if line["name"] in missing and not line[0].startswith("define"):
                missing.remove(line["name"])
                module += _without_attachments(line[0], keep=()) + "\n"
    caveats = [_PIECED]
    if missing:
        caveats.append(f"input.ll lacks @{', @'.join(sorted(missing))}, which LLVM never printed.")
    return module, caveats


def _is_module(snapshot: Snapshot) -> bool:
    return snapshot.text.startswith(("; ModuleID", "source_filename", "target "))


def _functions(text: str) -> dict[str, str]:
    """Those that are defined, and not just declared."""
    return Dump(Form.MODULE, text).functions


def _update(module: str, functions: dict[str, str]) -> str:
    pieces = []
    for section in Document(module, LLVM).sections:
        newer = functions.get(section.name.strip('"'))
        pieces.append(_in_terms_of(section.text, newer) + "\n" if newer else section.text)
    return "".join(pieces)


def _in_terms_of(in_module: str, function: str) -> str:
    """Renumber a function's `!N` and `#N` as the module has them, and drop those that it lacks."""
    numbers = partners_by_position(in_module, function, ALIAS)
    own, modules = _OWN_ATTRIBUTES.search(function), _OWN_ATTRIBUTES.search(in_module)
    if own and modules:
        numbers.setdefault(own["alias"], modules["alias"])
    function = _without_attachments(_DEBUG_RECORD.sub("", function), keep=numbers)
    return renumber(function, ALIAS, numbers)


def _without_attachments(text: str, keep: Container[str]) -> str:
    def kept(found: re.Match[str]) -> str:
        alias = found["metadata"] or found["attributes"]
        is_string = alias is None
        return found[0] if is_string or alias in keep else ""

    return _ATTACHMENT.sub(kept, text)
