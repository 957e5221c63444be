"""Reads the folder that `--xla_dump_to` fills, while it grows or afterwards."""

from irtui.compilers.xla.reader.folder import XlaFolder, is_xla_file

__all__ = ["XlaFolder", "is_xla_file"]
