"""Assembly for CPUs, and PTX."""

import re

from irtui.dialects.base import Dialect, line_start
from irtui.dialects.constants import elide_assembly

ASM = Dialect(
    name="asm",
    title="assembly",
    elide=elide_assembly,
    suffix=".s",
    lexer="gas",
    section=line_start(r"(?:[0-9a-f]{16} <)?([A-Za-z_][\w.$\-]*)>?:"),
    op=re.compile(r"\s+(?:[0-9a-f]+:\s+)?([a-z][\w.]*)"),
    metadata_line=line_start(r"\s+\.(?:loc|file|cfi_\w+)\b"),
)

PTX = Dialect(
    name="ptx",
    title="PTX",
    suffix=".ptx",
    lexer="ptx",
    section=line_start(r"(?:\.\w+ )*\.(?:entry|func) (?:\(.*?\) )?([\w$]+)"),
    op=re.compile(r"\s+(?:@\S+ )?([a-z]\w*)"),
    metadata_line=line_start(r"\s+\.(?:loc|file)\b"),
)
