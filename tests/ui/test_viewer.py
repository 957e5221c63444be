"""Keys are pressed, and what is on screen is checked. Set IRTUI_UPDATE_SNAPSHOTS to accept a new look."""

import asyncio
import os
import re
import threading
import time
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textual import events
from textual.command import CommandList
from textual.keys import _character_to_key

import irtui
from irtui.errors import IrtuiError
from irtui.model import Invocation, Kind, Names, Run, Snapshot, Status, Unit
from irtui.opening import open_capture
from irtui.store.writer import Verdict
from irtui.ui import diff_rows, subject
from irtui.ui.app import Viewer
from irtui.ui.keys import BY_NAME
from irtui.ui.loader import Loader
from tests.support import DATA, Recording, chain, make_capture
from tests.ui.growing import Growing

CAPTURE = DATA / "format-1.irtui"
RECORDING = Recording(CAPTURE)


class User:
    def __init__(self, viewer, pilot):
        self.viewer, self.pilot = viewer, pilot

    async def press(self, *keys):
        for key in keys:
            is_character = len(key) == 1
            self.viewer.post_message(
                events.Key(
                    _character_to_key(key) if is_character else key, key if is_character else None
                )
            )
            await self.settle()
        return self.screen

    async def answer(self, key, text):
        return await self.press(key, *text, "enter")

    async def settle(self):
        await self.pilot.pause(0)
        await self.wait_until(lambda: not self.viewer.is_busy)
        await self.pilot.pause(0)

    async def wait_until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"timed out on:\n{self.screen}"
            await self.pilot.pause(0.005)

    async def wait_for(self, text):
        await self.wait_until(lambda: text in self.screen)

    @property
    def screen(self):
        return "\n".join(
            strip.text.rstrip() for strip in self.viewer.screen._compositor.render_strips()
        )

    @property
    def row(self):
        """The id in the heading above the diff."""
        return int(re.search(r"#(\d+)", self.screen.splitlines()[1])[1])

    @property
    def cursor_line(self):
        return next(
            line
            for line in self.screen.splitlines()[3:]
            if re.search(
                r"›(?= *\d+[-+~ ] |.*⋯|\d+ \w)", line[2:] if self.viewer.passes.display else line
            )
        )


@asynccontextmanager
async def viewing(path=CAPTURE, size=(160, 40), at=None, overview=False):
    with irtui.open(path) as capture:
        viewer = Viewer(capture, at)
        async with viewer.run_test(size=size) as pilot:
            user = User(viewer, pilot)
            await pilot.pause()
            await user.settle()
            if viewer.panes.is_menu_open and not overview:
                await user.press("escape")
            yield user


def row_of(name):
    return RECORDING.find(name=name, status="changed")[0]


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_snapshot(size):
    path = Path(__file__).with_name(f"snapshot-{size[0]}x{size[1]}.txt")
    async with viewing(size=size, at=row_of("algsimp").id) as user:
        if os.environ.get("IRTUI_UPDATE_SNAPSHOTS"):
            path.write_text(user.screen + "\n")
        assert user.screen + "\n" == path.read_text()


async def test_it_opens_on_the_first_changed_pass_and_every_pass_can_be_walked():
    listed = [r for r in RECORDING.rows if r.status in ("changed", "unknown") and not r.spans]
    async with viewing() as user:
        assert user.row == next(row.id for row in listed if row.kind == "pass")
        await user.answer("@", "sum_squares")
        await user.press("F", "g")
        seen = []
        for _ in listed:
            await user.press("J")
            seen.append(user.row)
        assert seen == [row.id for row in listed]
        await user.press("q")
        assert user.viewer._exit


async def test_no_ops_are_counted_and_one_key_shows_them():
    count = sum(row.status in ("unchanged", "renamed") for row in RECORDING.passes)
    async with viewing() as user:
        assert f"{count} no-ops hidden" in user.screen and "unchanged" not in user.screen
        before = user.row
        assert "unchanged" in await user.press("a")
        assert user.row == before


async def test_hunks_folds_and_layouts():
    async with viewing(at=row_of("algsimp").id) as user:
        assert "hunk 1/" in user.screen and "⋯" in user.screen
        assert "hunk 3/" in await user.press("n", "n")
        assert "hunk 2/" in await user.press("p")
        assert "⋯" not in await user.press("z")
        assert "unified" in await user.press("u")
        screen = await user.press(">")
        assert "no-ops hidden" not in screen and not re.search(r"\d- ", screen)
        assert "no-ops hidden" in await user.press("escape")


async def test_repeats_open_with_the_keys_of_any_fold(tmp_path):
    before = "".join(f"x{n} = old\n" for n in range(20))
    runs = chain("text", before, ("edit", before.replace("old", "new")))
    async with viewing(make_capture(tmp_path / "a.irtui", runs)) as user:
        assert "+19 -19 as above" in user.screen and "x19" not in user.screen
        assert "x19 = new" in await user.press("tab", "j", "enter")
        assert "x19" not in await user.press("enter")
        assert "x19 = new" in await user.press("z")
        assert "x19 = new" in await user.press("z", "r")
        await user.press("r")
        assert "x19 = new" in await user.answer("/", "x19")


async def test_a_large_diff_is_folded_once_it_is_on_screen(tmp_path):
    before = "".join(f"x{n} = old\n" for n in range(3000))
    runs = chain("text", before, ("edit", before.replace("old", "new")))
    async with viewing(make_capture(tmp_path / "a.irtui", runs)) as user:
        await user.wait_for("+2999 -2999 as above")
        assert "x0 = new" in user.cursor_line


async def test_raw_and_metadata(tmp_path):
    before = 'ENTRY %e () -> f32[] {\n  %a = f32[] constant(1), metadata={op_name="mine"}\n  %b = f32[] sine(%a)\n  %c = f32[] tanh(%b)\n}\n'
    after = before.replace("%b", "%x").replace("(1)", "(2)")
    runs = chain("hlo", before, ("edit", after), ("relabel", after.replace("mine", "yours")))
    async with viewing(make_capture(tmp_path / "a.irtui", runs)) as user:
        assert "edit +1 -1" in user.screen and "mine" not in user.screen
        assert "edit +3 -3" in await user.press("r")
        assert "mine" in await user.press("r", "m")
        screen = await user.press("m", "j")
        assert "yours" in screen and "only metadata changed" in screen


async def test_filter_sort_fold_and_jump():
    async with viewing() as user:
        screen = await user.press("f", *"vectorizel main")
        assert "1 match" in screen and "VectorizeLoop" in screen and "algsimp" not in screen
        assert "algsimp" in await user.press("escape", "g")
        assert "algsimp" not in await user.press("h")
        await user.press("s", "g")
        assert user.row == max(RECORDING.passes, key=lambda row: row.size).id
        hidden = RECORDING.find(status="unchanged")[5].id
        await user.answer(":", str(hidden))
        assert user.row == hidden
        assert "has no row" in await user.answer(":", "99999")


async def test_search_opens_folds_and_wraps_around():
    async with viewing(at=row_of("algsimp").id) as user:
        await user.answer("/", "hlomodule")
        assert "1 found" in user.screen and "HloModule" in user.cursor_line
        await user.press("n")
        assert "HloModule" in user.cursor_line


def _with_a_long_line(tmp_path, words):
    long = "start " + "word " * words + "needle"
    runs = chain("text", f"a\n{long}\n", ("one", f"b\n{long}\n"))
    return make_capture(tmp_path / "a.irtui", runs)


async def test_a_match_past_the_edge_wraps_its_line(tmp_path):
    async with viewing(_with_a_long_line(tmp_path, 40)) as user:
        assert "needle" not in user.screen
        screen = await user.answer("/", "ne+dle")
        assert "needle" in screen and "start" in screen and "1+ b" in screen


async def test_a_far_match_stays_in_sight_until_the_search_ends(tmp_path):
    async with viewing(_with_a_long_line(tmp_path, 2000)) as user:
        screen = await user.answer("/", "ne+dle")
        assert "needle" in screen and "from column" in screen
        for key in "wwwuu":
            assert "needle" in await user.press(key)
        await user.pilot.resize_terminal(90, 30)
        assert "needle" in await user.press()
        screen = await user.press("escape")
        assert "1+ b" in screen and "from column" not in screen


async def test_a_wrapped_line_may_fill_the_pane(tmp_path):
    async with viewing(_with_a_long_line(tmp_path, 200)) as user:
        screen = await user.press("w")
        assert "needle" in screen and screen.count("word") == 2 * 200


async def test_a_range_shows_the_combined_diff(tmp_path):
    runs = chain("text", "a\nb\n", ("one", "x\nb\n"), ("two", "y\nb\n"), ("three", "y\nc\n"))
    async with viewing(make_capture(tmp_path / "a.irtui", runs)) as user:
        screen = await user.press("v", "j")
        assert "#2–3 combined +1 -1" in screen and re.search(r"1- a .*1\+ y", screen)


@pytest.mark.parametrize("has_own_row", [True, False])
@pytest.mark.parametrize(
    ("at", "keys", "went", "came"),
    [
        (3, "kvj", "bc", "BC"),  # from the heading to a row inside it
        (4, "vkk", "bc", "BC"),
        (3, "kvjjj", "bcd", "BCD"),  # between the heading and the row below its contents
        (4, "jvkkk", "bcd", "BCD"),
        (3, "kvk", "abc", "ABC"),  # between it and the row above
        (2, "vj", "abc", "ABC"),
    ],
)
async def test_a_heading_in_a_range_stands_for_all_its_rows(
    tmp_path, has_own_row, at, keys, went, came
):
    texts = ["\n".join("ABCD"[:done] + "abcd"[done:]) + "\n" for done in range(5)]
    runs = chain("text", texts[0], *zip(["one", "two", "three", "four"], texts[1:], strict=True))
    two, three = runs[2:4]
    two.pipeline = three.pipeline = ("group",)
    if has_own_row:
        group = Run(two.unit, "group", "text", two.before, three.after, Kind.GROUP, spans=True)
        runs.insert(4, group)
    async with viewing(make_capture(tmp_path / "a.irtui", runs), at=at) as user:
        screen = await user.press(*keys)
        assert "●" in screen
        assert "".join(re.findall(r"\d- (\w)", screen)) == went
        assert "".join(re.findall(r"\d\+ (\w)", screen)) == came


async def test_after_a_grep_each_diff_opens_on_its_match(tmp_path):
    def text(head, *tail):
        return "\n".join([head, "needle that stays", *map(str, range(100)), *tail, ""])

    passes = [("one", text("b")), ("two", text("c", "needle")), ("three", text("d"))]
    async with viewing(
        make_capture(tmp_path / "a.irtui", chain("text", text("a"), *passes))
    ) as user:
        await user.answer("&", "needle")
        assert "needle that stays" in user.cursor_line  # in the input
        await user.press("j")
        assert "103+ needle" in user.cursor_line
        await user.press("j")
        assert "103- needle" in user.cursor_line
        await user.answer(":", "2")
        assert "1+ b" in user.cursor_line


@pytest.mark.parametrize(("key", "text"), [("f", "dce"), ("&", "needle")])
async def test_the_list_takes_the_keys_once_it_is_narrowed(tmp_path, key, text):
    runs = chain("text", "a\n", ("dce", "needle\n"), ("cse", "needle\nb\n"), ("dce", "b\n"))
    async with viewing(make_capture(tmp_path / "a.irtui", runs)) as user:
        await user.press("L")
        assert "2 matches" in await user.answer(key, text)
        await user.press("j")
        assert user.row == 4


async def test_a_filter_keeps_the_cursor_in_its_unit(tmp_path):
    module = Unit("module")
    passes = ("fusion", "b\n"), ("cse", "c\n"), ("dce", "d\n")
    runs = chain("text", "a\n", *passes, unit=module)
    runs += chain("text", "kernel\n", unit=Unit("add_fusion", module))
    async with viewing(make_capture(tmp_path / "a.irtui", runs), at=4) as user:
        await user.answer("f", "fusion")
        assert user.row == 2


async def test_any_unit_can_be_listed_by_function():
    async with viewing(at=row_of("algsimp").id) as user:
        assert "algsimp for main.5" in await user.press("F")
        for _ in range(3):
            assert " for main.5" in await user.press("J")
        assert " for main.5" not in await user.press("F")


async def test_grep_blame_origin_and_back():
    scheduling = row_of("scheduling").id
    async with viewing(at=scheduling) as user:
        await user.press("tab")
        await user.answer("/", "kind=kCustom")
        assert "dot-library" in await user.press("b")
        await user.press("b", "o")
        assert user.row == row_of("dot-library-rewriter").id and "ynn_fusion" in user.cursor_line
        await user.press("backspace")
        assert user.row == scheduling
        screen = await user.answer("&", "kind=kCustom")
        assert "algsimp" not in screen and user.row == row_of("dot-library-rewriter").id


async def test_from_a_source_line_to_a_kernel_and_back():
    async with viewing(at=row_of("scheduling").id) as user:
        assert "attention.py:12  weights = jax.nn.softmax(" in await user.answer(
            "/", "%subtract_exponential_fusion ="
        )
        await user.press("escape", "d")
        assert RECORDING.capture.row(user.row).unit.name == "subtract_exponential_fusion"
        await user.press("d")
        assert "%subtract_exponential_fusion =" in user.cursor_line


async def test_copy_save_and_export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with viewing(
        make_capture(tmp_path / "a.irtui", chain("text", "a\n", ("one", "b\n")))
    ) as user:
        await user.press("y")
        assert user.viewer.clipboard == "@@ -1,1 +1,1 @@\n-a\n+b\n"
        await user.press("Y")
        assert user.viewer.clipboard == "b\n"
        await user.press("S", "enter")
        assert (tmp_path / "row-2-after.txt").read_text() == "b\n"
        assert "File exists" in await user.press("S", "enter")
        await user.press("x", "enter")
        assert (tmp_path / "row-2" / "before.txt").read_text() == "a\n"


async def test_help_stats_palette_theme_and_mouse(monkeypatch):
    monkeypatch.setenv("COLORTERM", "truecolor")
    async with viewing() as user:
        assert "Next hunk" in await user.press("?")
        assert "lines of hlo" in await user.press("escape", "t")
        await user.press("escape", "T")
        assert not user.viewer.current_theme.dark
        await user.pilot.click(offset=(12, 3))
        await user.settle()
        assert user.row == 1
        await user.press("ctrl+p", *"hide no-ops")
        commands = user.viewer.screen.query_one(CommandList)
        await user.wait_until(lambda: commands.option_count == 1 and commands.highlighted == 0)
        await user.press("enter")
        await user.wait_for("no-ops shown")


async def test_the_origin_of_an_input_line_is_the_input():
    async with viewing(at=1) as user:
        assert "begins here" in await user.press("tab", "o")


async def test_without_colour_changes_have_signs_and_the_panes_can_be_resized(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with viewing(size=(80, 24), at=row_of("algsimp").id) as user:
        assert re.search(r"\d- ", user.screen)
        assert re.search(r"\d- ", await user.press("L"))


async def test_a_failed_row_is_selected_first(tmp_path):
    runs = chain("text", "a\n", ("fine", "b\n"))
    runs.append(
        Run(
            runs[0].unit,
            "Fatal",
            "text",
            Snapshot("text", "b\n"),
            None,
            status=Status.FAILED,
            error="it threw",
        )
    )
    async with viewing(make_capture(tmp_path / "a.irtui", runs)) as user:
        assert "Fatal failed" in user.screen and "it threw" in user.screen


async def test_hostile_text_is_shown_as_text(tmp_path):
    nasty = "[bold]x[/] \x1b[2J\x9b 漢字\t" + "1, " * 350_000 + "END\n"
    runs = chain("hlo", "a\n", ("[red]p\x1b[31m", nasty), unit=Unit("[link=x]u\n"))
    async with viewing(make_capture(tmp_path / "a.irtui", runs, title="[b]t")) as user:
        assert all(
            text in user.screen for text in ("[bold]x[/] ␛[2J", "[red]p␛", "[link=x]u", "[b]t")
        )
        assert "END" in await user.answer("/", "END")
        assert "[b]t" in await user.press("I")
        assert "\x1b" not in user.screen


async def test_a_slow_diff_holds_up_no_key_and_is_dropped(tmp_path, monkeypatch):
    release, real = threading.Event(), subject.diff_snapshots

    def slow(before, after, **options):
        if after.text == "slow\n":
            release.wait(30)
        return real(before, after, **options)

    monkeypatch.setattr(subject, "diff_snapshots", slow)
    passes = [(text, f"{text}\n") for text in ("b", "c", "d", "slow", "quick")]
    async with viewing(make_capture(tmp_path / "a.irtui", chain("text", "a\n", *passes))) as user:
        await user.pilot.press("j", "j", "j")
        assert "Comparing" in user.screen
        await user.pilot.press("j")
        assert user.row == 6
        release.set()
        await user.settle()
        assert user.row == 6 and "+ quick" in user.screen


async def test_the_neighbours_are_ready_before_the_key(tmp_path, monkeypatch):
    compared, real = [], subject.diff_snapshots

    def noted(before, after, **options):
        compared.append(after.text.strip())
        if after.text == "broken\n":
            raise IrtuiError("It is damaged.")
        return real(before, after, **options)

    monkeypatch.setattr(subject, "diff_snapshots", noted)
    passes = ("one", "b\n"), ("two", "c\n"), ("three", "broken\n")
    async with viewing(make_capture(tmp_path / "a.irtui", chain("text", "a\n", *passes))) as user:
        await user.wait_until(lambda: compared == ["b", "c", "a", "broken"])
        assert "+ c" in await user.press("j")
        await user.settle()
        assert "damaged" not in user.screen
        assert "+ b" in await user.press("k")
        assert compared.count("b") == compared.count("c") == 1
        assert "It is damaged." in await user.press("j", "j")


async def test_a_neighbour_is_painted_before_the_key(tmp_path, monkeypatch):
    painted, real = [], diff_rows.lines_of

    def noted(layout, row):
        painted.append(layout.diff.before.lines[0] + layout.diff.after.lines[0])
        return real(layout, row)

    monkeypatch.setattr(diff_rows, "lines_of", noted)
    path = make_capture(tmp_path / "a.irtui", chain("text", "a\n", ("one", "b\n"), ("two", "c\n")))
    async with viewing(path, size=(160, 40)) as user:
        await user.wait_until(lambda: "bc" in painted and not user.viewer.is_busy)
        painted.clear()
        assert "+ c" in await user.press("j")
        assert "+ b" in await user.press("k")
        assert "ab" not in painted and "bc" not in painted


@pytest.mark.parametrize("keys", [*"uzwTbL<", ("/", "2", "enter"), ("tab", "l", "g", "enter")])
async def test_a_row_that_was_painted_ahead_follows_a_later_choice(tmp_path, monkeypatch, keys):
    texts = [
        "".join(f"line {n} {'word ' * 30}{step if n == 20 else ''}\n" for n in range(40))
        for step in "abc"
    ]
    passes = ("one", texts[1]), ("two", texts[2])
    path = make_capture(tmp_path / "a.irtui", chain("text", texts[0], *passes))

    async def screens():
        async with viewing(path, size=(160, 40)) as user:
            await user.press("J", "K", *keys)
            await user.press("J")
            next_row = user.viewer.export_screenshot()
            await user.press("K")
            return next_row, user.viewer.export_screenshot()

    prepared = await screens()
    monkeypatch.setattr(Loader, "prepare_around", lambda *_: None)
    assert prepared == await screens()


async def test_the_diff_keeps_its_place_on_a_tall_screen():
    async with viewing(size=(160, 40)) as user:
        places = set()
        for _ in range(6):
            await user.press("j")
            places.add(user.viewer.panes.diff.region.y)
        assert len(places) == 1


async def test_a_capture_that_is_being_written_grows_on_screen(tmp_path):
    *early, late = chain("text", "a\n", ("early", "b\n"), ("late", "c\n"))
    with Growing(tmp_path) as growing:
        growing.commit(*early)
        async with viewing(growing.path) as user:
            assert "unfinished" in user.screen and "late" not in user.screen
            growing.writer.set_ending("finished")
            growing.commit(late)
            await user.wait_for("late")
            assert user.row == 2 and "unfinished" not in user.screen


async def test_a_revision_that_adds_no_row_shows(tmp_path):
    runs = chain("text", "a\n", ("first", "b\n"), ("second", "b\n"))
    with Growing(tmp_path) as growing:
        growing.commit(*runs)
        async with viewing(growing.path) as user:
            assert "1 no-op hidden" in user.screen and "second" not in user.screen
            runs[-1].after = Snapshot("text", "c\n")
            growing.commit(runs[-1])
            await user.wait_for("second")
            assert "0 no-ops hidden" in user.screen
            growing.writer.set_seconds({2: 1.5})
            growing.commit()
            await user.wait_for("1.50 s")


async def test_the_cursor_keeps_its_line_when_its_row_gains_a_time(tmp_path):
    same = "".join(f"{number}\n" for number in range(20))
    with Growing(tmp_path) as growing:
        growing.commit(*chain("text", f"a\n{same}a\n", ("one", f"b\n{same}b\n")))
        async with viewing(growing.path) as user:
            assert "hunk 2/2" in await user.press("n")
            growing.writer.set_seconds({2: 1.5})
            growing.commit()
            await user.wait_for("1.50 s")
            await user.settle()
            assert "hunk 2/2" in user.screen


def test_the_text_of_a_row_that_was_taken_back_is_refused(tmp_path):
    with Growing(tmp_path) as growing:
        start = growing.writer.checkpoint()
        growing.commit(*chain("text", "a\n", ("one", "b\n")))
        with open_capture(growing.path, "growing") as capture:
            row = capture.row(2)
            growing.writer.restore(start)
            growing.commit(*chain("text", "x\n", ("p", "other\n")))
            with pytest.raises(IrtuiError, match="recorded again"):
                capture.snapshot(row.after)


async def test_rows_that_were_taken_back_are_reported_and_never_shown_with_other_text(tmp_path):
    with Growing(tmp_path) as growing:
        start = growing.writer.checkpoint()
        growing.commit(*chain("text", "a\n", ("one", "b\n"), ("two", "c\n")))
        async with viewing(growing.path) as user:
            growing.writer.restore(start)
            growing.commit(*chain("text", "x\n", ("p", "y\n"), ("q", "other\n"), ("r", "z\n")))
            await user.wait_for("has changed since it was opened")
            for key in "jaIbt":
                screen = await user.press(key)
                assert "has changed since" in screen and "other" not in screen


async def test_the_notes_list_each_invocation(tmp_path):
    runs = [
        run
        for invocation in (Invocation("toy", "1.2", ("toyc", "a b.toy")), Invocation("other"))
        for run in chain("text", "a\n", ("p", "b\n"), unit=Unit("u", invocation=invocation))
    ]
    async with viewing(make_capture(tmp_path / "a.irtui", runs)) as user:
        screen = await user.press("I")
        assert "toy 1.2  toyc 'a b.toy'" in screen and "other (version unknown)" in screen


async def test_a_pipeline_takes_its_short_name_once_its_own_row_has_come(tmp_path):
    first, inner = chain("text", "a\n", ("inner", "b\n"))
    inner.pipeline = ("LongWinded",)
    group = Run(inner.unit, "LongWinded", "text", inner.before, inner.after, Kind.GROUP, spans=True)
    with Growing(tmp_path) as growing:
        growing.commit(first, inner)
        async with viewing(growing.path) as user:
            assert "▾ LongWinded" in user.screen
            growing.writer.add(group, Names("brief"), Verdict(Status.CHANGED))
            growing.commit()
            await user.wait_for("▾ brief")
            assert "▾ brief" in await user.answer("f", "inner")


async def test_bytes_that_are_not_utf8_are_saved_as_they_came(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = chain("text", "a\n", ("one", "caf\udce9\n"))
    async with viewing(make_capture(tmp_path / "a.irtui", runs)) as user:
        await user.press("S", "enter")
        assert (tmp_path / "row-2-after.txt").read_bytes() == b"caf\xe9\n"


@settings(max_examples=settings().max_examples // 8)
@given(
    st.lists(
        st.sampled_from(sorted(set(BY_NAME) - {"q", "ctrl+c", "S", "x", "e", "c", "B", "ctrl+p"})),
        min_size=30,
        max_size=60,
    ),
    st.sampled_from([(80, 24), (30, 8), (220, 60)]),
    st.sampled_from([row.id for row in RECORDING.rows if row.status != "unchanged"]),
)
def test_no_sequence_of_keys_breaks_it(keys, size, at):
    async def play():
        async with viewing(size=size, at=at) as user:
            for key in keys:
                screen = await user.press(key)
                if key in ":f/&@":  # these open a prompt
                    screen = await user.press("enter")
                elif key in "?tI":  # and these a page
                    screen = await user.press("escape")
            assert len(screen.split("\n")) == size[1]

    asyncio.run(play())
