"""TensorFlow's `jit_compile=True`, which reaches XLA with no Python function on the way."""

from __future__ import annotations

from types import ModuleType

from .xla import dump_through_flags


def install(tensorflow: ModuleType) -> None:
    dump_through_flags()
