"""The overview, and the memory of a unit."""

import threading

import pytest
from textual import events

from irtui.errors import IrtuiError
from irtui.model import Unit
from irtui.ui import menus
from tests.support import EXAMPLES, Irtui, chain, make_capture
from tests.ui.growing import Growing
from tests.ui.test_viewer import viewing

SCRIPT = """
import jax, jax.numpy as jnp, numpy as np
@jax.jit
def setup(x):
    return x + 1
@jax.jit
def step(x):
    big = jnp.outer(x, x)
    return jnp.sort(big @ big).sum() + jnp.tanh(x)
setup(np.ones(4)), step(np.ones(64)), step(np.ones(32))
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Irtui(tmp_path_factory.mktemp("model")).script(SCRIPT)


def under_cursor(user):
    return next(line for line in user.screen.splitlines() if line.startswith("›"))


async def test_it_opens_on_the_main_compilation_and_enter_leads_to_its_passes(model):
    async with viewing(model.path, size=(80, 24), overview=True) as user:
        assert "3 compilations" in user.screen and "shape of x: [64] → [32]" in user.screen
        assert "jit_step " in under_cursor(user) and "(2)" not in under_cursor(user)
        await user.press("j", "enter")
        row = model.capture.row(user.row)
        assert (row.unit.name, row.unit.nth, row.kind, row.status) == (
            "jit_step",
            2,
            "pass",
            "changed",
        )
        await user.press("O", "l", "j")
        kernel = under_cursor(user).split()[2]
        await user.press("enter")
        unit = model.capture.row(user.row).unit
        assert (unit.name, unit.parent.nth) == (kernel, 2)
        await user.press("O")
        assert kernel in under_cursor(user)
        assert "jit_step" not in await user.answer("f", "setup")


async def test_a_long_signature_and_reason_wrap(model):
    async with viewing(model.path, size=(48, 24), overview=True) as user:
        assert "since unit" in user.screen and "[32]" in user.screen.partition("shape of x")[2]


async def test_one_key_goes_from_a_buffer_to_its_op(model):
    async with viewing(model.path, overview=True) as user:
        screen = await user.press("j", "M")
        assert "jit_step (2): " in screen and "the peak, at step" in screen
        _, size, unit, _, shape, op, source, *_ = under_cursor(user).split()
        assert (size, unit, shape) == ("4.0", "KiB", "f32[32,32]")
        assert source in ("script.py:7", "script.py:8")
        await user.press("enter", ">")
        assert f"%{op} = f32[32,32]" in user.cursor_line
        row = model.capture.row(user.row)
        assert row.unit.nth == 2 and row.status == "changed"


async def test_a_menu_hides_the_source_line_of_the_diff_below_it(model):
    async with viewing(model.path, overview=True) as user:
        assert "script.py:" in (await user.press("M", "enter", "j", "k")).splitlines()[-2]
        assert "script.py:" not in (await user.press("O")).splitlines()[-2]
        assert "script.py:" in (await user.press("escape")).splitlines()[-2]


async def test_a_lowering_in_one_pane_marks_its_sides(model):
    async with viewing(model.path, size=(80, 24), at=model.find(name="to HLO")[0].id) as user:
        assert "- module @jit_" in await user.press("tab", "g")
        assert "+ }" in await user.press("G")


async def test_one_compilation_opens_on_its_first_change(tmp_path):
    path = make_capture(tmp_path / "one.irtui", chain("text", "a\n", ("pass", "b\n")))
    async with viewing(path, overview=True) as user:
        assert user.row == 2
        assert "has no report of memory" in await user.press("M")
        assert "M: its memory" not in await user.press("O")


async def test_the_overview_follows_a_growing_capture(tmp_path):
    with Growing(tmp_path) as growing:
        for name in "one", "two":
            growing.commit(*chain("text", "a\n", unit=Unit(name)))
        async with viewing(growing.path, overview=True) as user:
            growing.commit(*chain("text", "a\n", unit=Unit("[b]three")))
            await user.wait_for("3 compilations")
            assert "[b]three" in user.screen


@pytest.fixture
def reads(monkeypatch):
    """The overview is read once for each release."""
    permits, overview = threading.Semaphore(0), menus.overview

    def slowly(*arguments):
        found = overview(*arguments)
        permits.acquire(timeout=60)
        return found

    monkeypatch.setattr(menus, "overview", slowly)
    yield permits
    permits.release(100)


def type_ahead(user, *keys):
    for key in keys:
        user.viewer.post_message(events.Key(key, key if len(key) == 1 else None))


@pytest.mark.parametrize("opener", ["/", "ctrl+p"])
@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ((*"abc", "backspace", "d"), "abd"),
        ((*"add", "ctrl+u", *"mul"), "mul"),
        ((*"ac", "left", "b", "home", "delete", "end", "d"), "bcd"),
    ],
)
async def test_keys_that_arrive_together_edit_a_line_in_order(opener, keys, text):
    async with viewing() as user:
        await user.press(opener)
        await user.wait_until(lambda: user.viewer.focused)
        type_ahead(user, *keys)
        await user.pilot.pause()
        assert user.viewer.focused.value == text


async def test_keys_that_are_typed_ahead_wait_for_their_menu(model, reads):
    async with viewing(model.path, at=1) as user:
        type_ahead(user, "O", "j", "M", "enter", "d", "d", "O", "f", *"setup", "enter")
        await user.wait_for("Reading…")
        reads.release(100)
        await user.settle()
        assert "filter: setup" in user.screen and "jit_step" not in user.screen
        await user.press("escape")
        row = model.capture.row(user.row)
        assert (row.ir, row.unit.parent.nth) == ("asm", 2)


async def test_an_overview_is_shown_although_the_capture_grew_meanwhile(tmp_path, reads):
    with Growing(tmp_path) as growing:
        growing.commit(*chain("text", "a\n", unit=Unit("one")))
        async with viewing(growing.path) as user:
            type_ahead(user, "O")
            await user.wait_for("Reading…")
            growing.commit(*chain("text", "a\n", unit=Unit("two")))
            await user.wait_until(lambda: len(list(user.viewer.passes.listing.rows())) == 2)
            reads.release()
            await user.wait_for("compilation")
            reads.release(100)
            await user.wait_for("2 compilations")


async def test_the_overview_says_why_it_cannot_be_read(model, monkeypatch):
    def fail(*_):
        raise IrtuiError("This capture is damaged.")

    monkeypatch.setattr(menus, "overview", fail)
    async with viewing(model.path, overview=True) as user:
        screen = await user.press("j")
        assert "This capture is damaged." in screen and "Reading…" not in screen


async def test_enter_goes_to_the_code_of_one_of_tvms_kernels(recorded):
    async with viewing(recorded(EXAMPLES / "tvm" / "relax_mlp.py").path) as user:
        await user.press("O", "l", "j")
        kernel = under_cursor(user).split()[1]
        await user.press("enter", ">")
        assert f"{kernel}_compute_:" in user.cursor_line
