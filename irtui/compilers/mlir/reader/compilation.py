"""One compilation in an MLIR log, and which of its ops each dump shows."""

from typing import NamedTuple

from irtui.compilers.mlir.reader.dumps import Banner
from irtui.compilers.mlir.reader.ops import Op, Ops
from irtui.model import Snapshot, Unit


class Sighting(NamedTuple):
    """A dump, and the op that it shows."""

    text: str
    new: Op  # the dump, read as an op
    known: Op | None  # the op of which it is a later dump, if any

    def earlier_text(self) -> str | None:
        """The op as it was last known, spelled as this dump is."""
        return self.known.spelled_like(self.text) if self.known else None


class FirstDump(NamedTuple):
    pass_name: str
    text: str


class Compilation:
    """`ops` holds only text that is still current as far as the log tells. Damage empties it."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.ops = Ops()
        self.first: FirstDump | None = None
        self.latest: Snapshot | None = None
        self._first_passes: dict[Op, str] = {}  # of the ops whose module has not been dumped

    def sight(self, text: str, is_only_module: bool) -> Sighting:
        """With `is_only_module`, a module is the known one, however little the two are alike."""
        new = Op(text)
        known = self.ops.find(new)
        if known is None and new.is_module and is_only_module:
            known = self.ops.module
        return Sighting(text, new, known)

    def take(self, sighting: Sighting) -> Op:
        """Bring an op up to date, and return it."""
        return self.ops.update(sighting.known, sighting.new, sighting.text)

    def forget(self) -> None:
        self.ops = Ops()

    def saw_first_pass(self, op: Op, banner: Banner) -> None:
        self._first_passes[op] = banner.name

    def is_namesake(self, known: Op, banner: Banner, text: str) -> bool:
        """Until a module is dumped, only a pipeline that starts again hints at a second `@f`."""
        is_loose = known.parent is None and not known.is_module
        starts_again = self._first_passes.get(known) == banner.name
        return is_loose and starts_again and known.spelled_like(text) != text
