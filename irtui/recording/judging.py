"""What a run did, from its two sides alone. So any process can work it out."""

from irtui.diff import bookkeeping_of, measure, only_metadata_changed, shares_of
from irtui.model import NO_OPS, Run, Status
from irtui.reading.notes import ONLY_METADATA
from irtui.recording.indexing import names_in
from irtui.store.writer import Verdict


def judge(run: Run) -> Verdict:
    before, after = run.before, run.after
    if before is None or after is None:
        status = run.status or Status.UNKNOWN
        is_shared = status not in NO_OPS and not names_in(run).function
        return Verdict(status, shares=shares_of(before, after) if is_shared else None)
    if before is after or before == after:
        return Verdict(run.status or Status.UNCHANGED)
    counts, edits, shares = measure(before, after)
    if not any(counts) and only_metadata_changed(before, after):
        return Verdict(run.status or Status.CHANGED, counts, edits, ONLY_METADATA, shares)
    status = run.status or (Status.CHANGED if any(counts) else Status.RENAMED)
    bookkeeping = bookkeeping_of(before, after, edits) if status is Status.CHANGED else None
    return Verdict(status, counts, edits, shares=shares, bookkeeping=bookkeeping)
