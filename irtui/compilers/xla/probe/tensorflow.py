"""TensorFlow's `jit_compile=True`, which reaches XLA with no Python function on the way."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ....probing import spool
from ....probing.patching import wrap
from .flags import dump_through_flags


def install(tensorflow: ModuleType) -> None:
    dump_through_flags()
    context = sys.modules["tensorflow.python.eager.context"].Context
    wrap(context, "ensure_initialized", _initialise)


def _initialise(real: Callable[..., Any], context: Any) -> Any:
    """XLA reads its flags about now, and the script may have replaced them since the import."""
    if not context._initialized:
        with spool.guard("TensorFlow's XLA passes may be missing"):
            dump_through_flags()
    return real(context)
