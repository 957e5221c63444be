"""Takes a row, or a unit, out of a capture: for a bug report, or to run one pass again."""

from irtui.queries.export.rows import export_row
from irtui.queries.export.units import export_units

__all__ = ["export_row", "export_units"]
