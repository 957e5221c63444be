"""Reads the folder that `--xla_dump_to` fills, while it grows or afterwards."""

from irtui.readers.xla.folder import XlaFolder, is_xla_file

__all__ = ["XlaFolder", "is_xla_file"]
