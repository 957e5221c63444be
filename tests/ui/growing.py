"""A capture that a test writes by hand, one commit at a time."""

from irtui.model import Names
from irtui.recording.judging import judge
from irtui.store.writer import CaptureWriter


class Growing:
    def __init__(self, folder):
        self.path = folder / "growing.irtui"
        self.path.touch()
        self.writer = CaptureWriter(self.path, "growing", "growing")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.writer.close()

    def add(self, run):
        """Adding a run again revises its row."""
        self.writer.add(run, Names(run.name), judge(run))

    def commit(self, *runs):
        for run in runs:
            self.add(run)
        self.writer.commit()
