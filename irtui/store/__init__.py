"""The capture file: one SQLite database that holds everything needed to view a recording."""

from irtui.store.capture import Capture
from irtui.store.schema import is_capture
from irtui.store.writer import CaptureWriter

__all__ = ["Capture", "CaptureWriter", "is_capture"]
