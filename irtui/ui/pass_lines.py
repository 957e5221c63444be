"""What each line of the pass list says."""

import math

from rich.cells import cell_len

from irtui.model import NO_OPS, Kind, Row, Status
from irtui.render.labels import (
    Piece,
    duration,
    outcome_pieces,
    plural,
    row_name,
    scope_name,
    unit_name,
)
from irtui.ui.listing import Listing, has_bar
from irtui.ui.tree import Choice, Node, Sort, key_of

_BAR_CELLS = 5
# A narrower line has a gauge of one cell in place of a bar, and half the indent.
_WIDTH_FOR_BARS = 38
_GAUGE = "▁▂▃▄▅▆▇█"
_DEEPEST_INDENT = 3
_NEVER_LEFT_OUT = (Status.FAILED, Status.UNKNOWN)


def title_pieces(listing: Listing, choice: Choice, is_active: bool, width: int) -> list[Piece]:
    facts = [choice.source.short] if choice.source else []
    if choice.found and choice.found.only_count_changes:
        facts.append("count changes")
    if choice.sort is not Sort.ORDER:
        facts.append(choice.sort.value)
    elif choice.by_function is False:
        facts.append("as they ran")
    facts.append(f"{plural(listing.no_ops, 'no-op')} {'shown' if choice.no_ops else 'hidden'}")
    if listing.hidden_libraries and not choice.internal:
        facts.append(f"{listing.hidden_libraries:,} library")
    count = plural(listing.row_count, "match" if choice.is_narrowed else "row")
    if (
        not choice.is_narrowed
        and listing.functions
        and listing.roots[0].unit in listing.grouping.now
    ):
        count = plural(len(listing.functions), "function")
    rest = _fitting([f" · {fact}" for fact in facts], width - len(f" {count}"))
    return [(f" {count}", "accent" if is_active else "bold"), (rest, "dim")]


def _fitting(facts: list[str], width: int) -> str:
    """Where there is no room for them all, whole words and then whole facts are left out."""
    if len("".join(facts)) > width:
        facts = [fact.removesuffix(" hidden") for fact in facts]
    while facts and len("".join(facts)) > width:
        facts = facts[:-1]
    return "".join(facts)


def line_pieces(
    node: Node, listing: Listing, choice: Choice, is_folded: bool, width: int
) -> tuple[list[Piece], list[Piece]]:
    """The left and the right of a line. The counts give way to a name that needs their room."""
    is_wide = width >= _WIDTH_FOR_BARS
    name = _name(node, listing, is_folded, indent="  " if is_wide else " ")
    row = _shown_row(node)
    if row is None:
        return name, [(" library ", "dim")] if node.is_unit and node.unit.internal else []
    where = row.loop if node.function else scope_name(row, listing.overloads)
    if not where and choice.sort is not Sort.ORDER:  # a sorted list has no heading to name the unit
        where = unit_name(row.unit)
    left = [*name, (f" {where}", "dim")] if where else name
    if choice.sort is Sort.TIME:
        return left, [(f" {duration(row.seconds or 0)} ", "accent")]
    if choice.found and (matches := choice.found.counts.get(key_of(row))):
        return left, [_change_in_matches(*matches)]
    outcome = outcome_pieces(row)
    size = [(" ", ""), *(_bar if is_wide else _gauge)(row, listing.largest)]
    fits = sum(cell_len(text) for text, _ in [*name, *outcome, *size]) <= width
    if fits:
        return left, [*outcome, *size]
    return left, outcome if row.status in _NEVER_LEFT_OUT else size


def _name(node: Node, listing: Listing, is_folded: bool, indent: str) -> list[Piece]:
    """With the id and the indent before it."""
    row = _shown_row(node)
    pieces: list[Piece] = []
    depth = node.depth
    if node.is_function:
        pieces.append((" ", ""))
    elif not node.is_unit:
        pieces.append((f"{row.id if row else '':>{listing.id_width}} ", "dim"))
        depth -= 1  # the column of ids is indent enough for the first level
    pieces.append((indent * min(depth, _DEEPEST_INDENT), ""))
    if node.children:
        pieces.append(("▸ " if is_folded else "▾ ", "dim"))
    if node.is_function:
        return [*pieces, (listing.name_of(node.function), "function" if node.function else "dim")]
    if row is None:
        return [*pieces, (node.label, "bold" if node.is_unit else "dim")]
    return [*pieces, (row_name(row), _role_of(row))]


def _change_in_matches(before: int, after: int) -> Piece:
    role = "+" if after > before else "-"
    return f" {before}→{after} ", "dim" if before == after else role


def _shown_row(node: Node) -> Row | None:
    """None for a heading. A pipeline that has rows below it is shown as one."""
    if node.row and node.row.kind is Kind.GROUP and node.children:
        return None
    return node.row


def _role_of(row: Row) -> str:
    if row.status in NO_OPS or row.bookkeeping:
        return "dim"
    return "function" if row.kind is Kind.STEP else ""


def _share(row: Row, largest: int) -> float:
    """By the square root, since a logarithm would make every pass look large."""
    if not has_bar(row) or row.size <= 0:
        return 0
    return math.sqrt(row.size / max(largest, row.size))


def _signed_counts(row: Row) -> dict[str, int]:
    return {"+": row.added, "-": row.removed, "~": row.moved}


def _gauge(row: Row, largest: int) -> list[Piece]:
    level, counts = math.ceil(len(_GAUGE) * _share(row, largest)), _signed_counts(row)
    return [(_GAUGE[level - 1] if level else " ", max(counts, key=counts.__getitem__))]


def _bar(row: Row, largest: int) -> list[Piece]:
    """Each cell goes to the kind of change that has the most lines left to show."""
    share, counts = _share(row, largest), _signed_counts(row)
    length = round(_BAR_CELLS * share)
    if not length:
        return [(("·" if share else "").ljust(_BAR_CELLS), "dim")]
    cells = dict.fromkeys(counts, 0)
    for _ in range(length):
        cells[max(cells, key=lambda sign: counts[sign] - cells[sign] * row.size / length)] += 1
    padding = " " * (_BAR_CELLS - length)
    return [*(("▪" * count, sign) for sign, count in cells.items()), (padding, "")]
