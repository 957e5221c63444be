"""Two snapshots in; aligned lines and counts out."""

from irtui.diff.compare import Diff, Span, count_changes, diff_snapshots, measure
from irtui.diff.document import Document

__all__ = ["Diff", "Document", "Span", "count_changes", "diff_snapshots", "measure"]
