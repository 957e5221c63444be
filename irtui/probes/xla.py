"""XLA, through jax. Each compile gets dump options and a folder of its own.

Options go on the compile and not in XLA_FLAGS, which scripts overwrite, and where a flag that this
version does not know would kill the process.
"""

from __future__ import annotations

import itertools
import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

from . import sources, spool, xla_executables
from .imports import after_import
from .patching import FOLDER, wrap
from .xla_flags import dump_through_flags

_DUMP_OPTIONS = {
    "xla_dump_hlo_pass_re": ".+",  # ".*" would skip the passes that claim to change nothing
    "xla_dump_hlo_as_text": True,
    "xla_dump_hlo_module_re": ".*",
    "xla_dump_hlo_pipeline_re": ".*",
    "xla_dump_max_hlo_modules": -1,
    "xla_dump_include_timestamp": False,
}
# Not every version has these.
_OPTIONAL = {"xla_dump_emitter_re": "llvm", "xla_dump_large_constants": False}
# With any of these set, XLA writes dumps: to the folder, or else to stdout.
_ASKS_FOR_DUMPS = (
    "xla_dump_to",
    "xla_dump_hlo_pass_re",
    "xla_dump_hlo_as_text",
    "xla_dump_hlo_as_proto",
    "xla_dump_hlo_as_dot",
    "xla_dump_hlo_as_html",
)
_UNKNOWN_OPTION = "No such compile option"
# Constants with more elements than this are left out of the StableHLO.
_LARGE_CONSTANT = 64
# Modules that were lowered and may yet be compiled.
_REMEMBERED = 256


class _Origin(NamedTuple):
    module: Any  # held, so that its id is not reused
    jaxpr: str
    internal: bool


class Program(NamedTuple):
    """What XLA is about to compile."""

    name: str
    stages: list[tuple[str, str]]  # the IR and text of each form that it had before HLO
    internal: bool
    backend: Any
    bytecode: Callable[[], bytes]


class _Thread(threading.local):
    is_compiling = False  # in some versions, one of the wrapped functions calls the other


_thread = _Thread()
_origins: OrderedDict[int, _Origin] = OrderedDict()
_options = {**_DUMP_OPTIONS, **_OPTIONAL}


def install(compiler: ModuleType) -> None:
    names = [n for n in ("backend_compile_and_load", "backend_compile") if hasattr(compiler, n)]
    if not names:
        spool.emit(
            "note", text="This jax is unfamiliar, so only what XLA itself dumps was recorded."
        )
        dump_through_flags()
        return
    for name in names:
        wrap(compiler, name, _compile)
    with spool.guard("modules from jax's persistent cache may be missing"):
        # A hit runs no pass, and what is compiled with dump options is not for keeping.
        wrap(compiler, "_cache_read", lambda *args, **kwargs: (None, None))
        wrap(compiler, "_cache_write", lambda *args, **kwargs: None)
    after_import("jax._src.interpreters.mlir", _watch_lowering)
    after_import("jax._src.export._export", _watch_exports)


def _watch_lowering(mlir: ModuleType) -> None:
    with spool.guard("there are no jaxprs, and jax's own modules are listed with yours"):
        # Otherwise jax would take the probe for user code, and put it in the module's locations.
        sys.modules["jax._src.source_info_util"].register_exclusion(FOLDER)
        wrap(mlir, "lower_jaxpr_to_module", _lower)


def _watch_exports(export: ModuleType) -> None:
    with spool.guard("functions that were only exported are missing"):
        wrap(export, "_export_lowered", _export)


def _export(real: Callable[..., Any], lowered: Any, /, *args: Any, **kwargs: Any) -> Any:
    """An export stops at StableHLO. Its HLO passes run only if it is called."""
    with spool.guard("an exported function was not recorded"):
        module = lowered.compiler_ir()
        stages, _ = _stages_of(module)
        spool.emit("xla-export", name=f"{_name_of(module)} (exported)", stages=stages)
    return real(lowered, *args, **kwargs)


def _lower(lower: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    result = lower(*args, **kwargs)
    with spool.guard("a module lacks its jaxpr"):
        jaxpr = kwargs["jaxpr"] if "jaxpr" in kwargs else args[1]
        if not spool.is_wanted(_name_of(result.module)):
            return result
        # The module's name would mislead: an eager `x + 1` and a user's `add` are both jit_add.
        # An eager scan is jax's own too, but its body is the user's.
        outer = getattr(jaxpr, "jaxpr", jaxpr)
        parts = itertools.chain([outer], sys.modules["jax._src.core"].subjaxprs(outer))
        files = list(filter(None, map(_users_file, parts)))
        internal = not files
        sources.report(*files)
        _origins[id(result.module)] = _Origin(result.module, str(jaxpr), internal)
        if len(_origins) > _REMEMBERED:
            _origins.popitem(last=False)
    return result


def _users_file(jaxpr: Any) -> str | None:
    """The file of the function that was traced, unless that is one of jax's own."""
    place = ((jaxpr.debug_info and jaxpr.debug_info.func_src_info) or "").partition(" at ")[2]
    library = os.path.dirname(sys.modules["jax"].__file__ or "") + os.sep
    return place.rpartition(":")[0] if place and not place.startswith(library) else None


def _compile(
    real: Callable[..., Any], backend: Any, module: Any, /, *args: Any, **kwargs: Any
) -> Any:
    def run() -> Any:
        was_compiling, _thread.is_compiling = _thread.is_compiling, True
        try:
            with spool.in_native_code():
                return real(backend, module, *args, **kwargs)
        finally:
            _thread.is_compiling = was_compiling

    dump, needs_plain = None, False
    with spool.guard("an XLA module was not recorded"):
        xla_executables.release_unused()
        name = _name_of(module)
        options = next(a for a in (*args, *kwargs.values()) if hasattr(a, "env_option_overrides"))
        if spool.is_wanted(name) and not _thread.is_compiling:
            stages, internal = _stages_of(module)
            may_be_saved = not internal and "jax.experimental.serialize_executable" in sys.modules
            is_bisecting = (
                spool.settings.get("xla_disabled") or spool.settings.get("xla_level") == 0
            )
            needs_plain = (may_be_saved or _asks_for_dumps(options)) and not is_bisecting
            program = Program(name, stages, internal, backend, partial(_bytecode, module))
            dump = partial(compile_with_dumps, run, options, program)
    if dump is None:
        return run()
    if needs_plain:
        return _compile_twice(run, dump)
    executable = dump()
    with spool.guard("a saved executable may hold irtui's dump options"):
        xla_executables.remember(executable, run)
    return executable


def _compile_twice(run: Callable[[], Any], dump: Callable[[], Any]) -> Any:
    """The script gets a compile that is exactly its own, and the capture gets a second."""
    try:
        executable = run()
    except Exception:
        with suppress(Exception):  # the same error again, which finds the pass that raised it
            dump()
        raise
    with spool.guard("an XLA module was not recorded"):
        dump()
    return executable


def _asks_for_dumps(options: Any) -> bool:
    debug = options.executable_build_options.debug_options
    overrides = dict(options.env_option_overrides)
    if spool.DUMPING in debug.xla_dump_to:  # irtui's own flags, as TensorFlow gets them
        return False
    return any(overrides.get(name) or getattr(debug, name, None) for name in _ASKS_FOR_DUMPS)


def compile_with_dumps(run: Callable[[], Any], options: Any, program: Program) -> Any:
    folder = error = None
    with spool.guard("an XLA module was not recorded"):
        if spool.wait_for_room():
            folder = _announce(program, options)
    if folder is None:
        return run()
    path = spool.path_of(folder)
    try:
        return _run_dumping(run, options, path)
    except BaseException as raised:
        error = spool.describe(raised)
        raise
    finally:
        spool.emit("xla-end", folder=folder, error=error)
        with spool.ignoring_failure():
            os.rmdir(path + spool.DUMPING)


def _announce(program: Program, options: Any) -> str:
    """Tell irtui of a compile, and of what came before HLO. Returns the folder to dump in."""
    folder = spool.new_key()
    path = spool.path_of(folder)
    os.mkdir(path)
    replay, platform = None, program.backend.platform
    wants_replay = spool.settings.get("deep") is not None or spool.settings.get("time")
    if wants_replay and platform != "cpu":
        spool.emit("warning", text=f"--deep and --time need XLA's CPU back end, not {platform}.")
    elif wants_replay and not program.internal:
        replay = {"python": sys.executable, "devices": program.backend.device_count()}
        saved = {".program": program.bytecode(), ".options": options.SerializeAsString()}
        for suffix, data in saved.items():
            with open(path + suffix, "wb") as file:
                file.write(data)
    os.mkdir(path + spool.DUMPING)
    spool.emit(
        "xla",
        folder=folder,
        name=program.name,
        internal=program.internal,
        stages=program.stages,
        replay=replay,
    )
    return folder


def _run_dumping(run: Callable[[], Any], options: Any, folder: str) -> Any:
    """An option that this version of XLA refuses is dropped, and the compile is tried again."""
    while True:
        try:
            with ExitStack() as stack:
                with spool.guard("an XLA module lacks its passes"):
                    stack.enter_context(dumping_to(folder, options))
                return run()
        except Exception as raised:
            unknown = [name for name in _options if name in str(raised)]
            if _UNKNOWN_OPTION not in str(raised) or not unknown:
                raise
            _options.pop(unknown[0], None)


@contextmanager
def dumping_to(folder: str, options: Any) -> Iterator[None]:
    debug = options.executable_build_options.debug_options
    saved = debug.xla_dump_to, options.env_option_overrides
    overrides = {**dict(saved[1]), **_options, "xla_dump_to": folder}
    if disabled := spool.settings.get("xla_disabled"):  # by a bisection
        theirs = overrides.get("xla_disable_hlo_passes") or debug.xla_disable_hlo_passes
        overrides["xla_disable_hlo_passes"] = ",".join(filter(None, [theirs, *disabled]))
    if spool.settings.get("xla_level") is not None:
        overrides["xla_backend_optimization_level"] = spool.settings["xla_level"]
    options.env_option_overrides = list(overrides.items())
    # Set here too, it would make jaxlib write out the StableHLO with all its weights.
    debug.xla_dump_to = ""
    try:
        yield
    finally:
        debug.xla_dump_to, options.env_option_overrides = saved


def _name_of(module: Any) -> str:
    return str(module.operation.attributes["sym_name"]).strip('"')


def _stages_of(module: Any) -> tuple[list[tuple[str, str]], bool]:
    """The IR and text of each form that a module had before HLO, and whether it is jax's own."""
    text = module.operation.get_asm(enable_debug_info=True, large_elements_limit=_LARGE_CONSTANT)
    origin = _origins.pop(id(module), None)
    if origin is None:
        return [("mlir", text)], False
    return [("jaxpr", origin.jaxpr), ("mlir", text)], origin.internal


def _bytecode(module: Any) -> bytes:
    data: bytes = sys.modules["jax._src.interpreters.mlir"].module_to_bytecode(module)
    return data
