"""What the handler of a key may use. It gets these, and not the viewer itself."""

from typing import NamedTuple

from irtui.store import Capture
from irtui.ui.background import Worker
from irtui.ui.panes import Panes
from irtui.ui.prompt import Prompt
from irtui.ui.selection import Selection
from irtui.ui.status import StatusLine


class Parts(NamedTuple):
    capture: Capture
    panes: Panes
    selection: Selection
    prompt: Prompt
    status: StatusLine
    asking: Worker  # answers one question at a time, and escape cancels it
