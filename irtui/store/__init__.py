"""The capture file: one SQLite database that holds everything needed to view a recording."""

from irtui.store.capture import Capture
from irtui.store.schema import is_capture

__all__ = ["Capture", "is_capture"]
