"""The keys that take something out of the viewer, or hand the terminal to another program."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported

from irtui.diff.patch import hunk_lines, unified_lines
from irtui.encoding import encode
from irtui.errors import IrtuiError
from irtui.render.labels import plural
from irtui.terminal import printable

if TYPE_CHECKING:
    from irtui.ui.app import Viewer

# Terminals cut or drop an OSC 52 sequence past some size, without a word. This is tmux's limit.
_LARGEST_COPY = 700_000


class Sharing:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer

    def copy_hunk(self) -> None:
        diff, hunk = self._viewer.diff.diff, self._viewer.diff.hunk()
        if diff and hunk:
            self._copy("".join(f"{line}\n" for line in hunk_lines(diff, hunk)))
        else:
            self._viewer.complain("There is no hunk to copy. Y copies the whole side.")

    def copy_side(self) -> None:
        if document := self._viewer.diff.document:
            self._copy(document.text)

    def save(self) -> None:
        diff, document = self._viewer.diff.diff, self._viewer.diff.document
        if not diff or not document:
            return

        def write(path: Path) -> str:
            is_diff = path.suffix in (".diff", ".patch")
            with path.open("x", encoding="utf-8") as file:
                file.writelines(
                    (f"{line}\n" for line in unified_lines(diff, "before", "after"))
                    if is_diff
                    else [document.text]
                )
            return f"Saved {path}"

        self._ask_for_path("save as (.diff for the diff)", self._file_name(), write)

    def export(self) -> None:
        from irtui.actions.export_row import (
            export_row,  # rarely used, so kept out of the first frame
        )

        if loaded := self._viewer.loaded:
            row = loaded.subject.row

            def write(path: Path) -> str:
                return " ".join(
                    [f"Exported to {path}.", *export_row(self._viewer.capture, row, path)]
                )

            self._ask_for_path("export to folder", f"row-{row.id}", write)

    def edit(self) -> None:
        document, place = self._viewer.diff.document, self._viewer.diff.place
        if not document or not place:
            return
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        at_line = [f"+{place[0] + 1}"] * any(
            name in editor for name in ("vi", "nano", "emacs", "kak")
        )
        with TemporaryDirectory(prefix="irtui-") as folder:
            path = Path(folder, self._file_name())
            path.write_bytes(encode(document.text))
            self._run(["sh", "-c", f'{editor} "$@"', "editor", *at_line, str(path)])

    def compare(self) -> None:
        capture = str(self._viewer.capture.path.absolute())
        self._ask_for_command("compare with", lambda words: ["compare", capture, *words], "")

    def bisect(self) -> None:
        self._ask_for_command("irtui bisect", lambda words: ["bisect", *words], "--check ")

    def _file_name(self) -> str:
        viewer, document = self._viewer, self._viewer.diff.document
        assert viewer.loaded and viewer.diff.diff and document
        side = "after" if document is viewer.diff.diff.after else "before"
        return f"row-{viewer.loaded.subject.row.id}-{side}{document.dialect.suffix}"

    def _copy(self, text: str) -> None:
        if len(text) > _LARGEST_COPY:
            self._viewer.complain("That is more than a terminal's clipboard takes. S saves it.")
        else:
            self._viewer.copy_to_clipboard(printable(text))
            self._viewer.say(f"Copied {plural(text.count(chr(10)), 'line')}")

    def _ask_for_path(self, question: str, default: str, write: Callable[[Path], str]) -> None:
        def answer(name: str) -> None:
            try:
                self._viewer.say(write(Path(os.path.expanduser(name))))  # noqa: PTH111
            except OSError as error:
                self._viewer.complain(f"Cannot write {name}: {error.strerror}")
            except IrtuiError as error:
                self._viewer.complain(str(error))

        self._viewer.prompt.ask(question, answer, default)

    def _ask_for_command(
        self, question: str, words: Callable[[list[str]], list[str]], default: str
    ) -> None:
        def answer(text: str) -> None:
            try:
                typed = [os.path.expanduser(word) for word in shlex.split(text)]  # noqa: PTH111
            except ValueError as error:
                return self._viewer.complain(str(error))
            if text.strip() == default.strip():
                return None
            return self._run([sys.executable, "-P", "-m", "irtui", *words(typed)], pause=True)

        self._viewer.prompt.ask(question, answer, default)

    def _run(self, command: Sequence[str], pause: bool = False) -> None:
        try:
            with self._viewer.suspend():
                status = subprocess.call(command)
                if pause:
                    subprocess.call(["sh", "-c", "printf 'Press Enter to go back.' >&2; read -r _"])
        except SuspendNotSupported:
            self._viewer.complain("This terminal cannot be handed to another program.")
        else:
            if status and not pause:
                self._viewer.complain(f"The editor exited with status {status}. Is $EDITOR right?")
