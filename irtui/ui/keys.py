"""Every key, once. The dispatcher, the help and the command palette all read this."""

from typing import NamedTuple

from irtui.render.layout import Mode

_MENU_ACTIONS = (
    "panes.active.",
    "panes.switch",
    "menus.",
    "source_lines.",
    "passes.toggle_internal",
    "questions.filter",
    "questions.search",
    "cancel",
    "toggle_theme",
    "show_",
    "action_command_palette",
)


class Key(NamedTuple):
    keys: str  # as they are typed, separated by spaces
    help: str
    action: str  # the method that handles it, as a path of attributes from the viewer
    arguments: tuple[object, ...] = ()

    @property
    def is_in_palette(self) -> bool:
        """Moving the cursor is no use in the command palette, and neither is opening it."""
        return not self.action.startswith(("panes.active.", "action_command_palette"))

    @property
    def works_in_menu(self) -> bool:
        """Any other key closes the menu, and acts on the panes below it."""
        return self.action.startswith(_MENU_ACTIONS)

    @property
    def leads_elsewhere(self) -> bool:
        """The keys after it are meant for the menu or the place that it opens."""
        return self.action.startswith(("menus.", "source_lines.", "levels."))


SECTIONS = {
    "Move": [
        Key("j down", "Down: the next pass, or the next line", "panes.active.move", (1,)),
        Key("k up", "Up", "panes.active.move", (-1,)),
        Key("J ]", "Next pass, from either pane", "passes.step", (1,)),
        Key("K [", "Previous pass", "passes.step", (-1,)),
        Key("n", "Next hunk, or next match", "diff.jump", (1,)),
        Key("p N", "Previous hunk, or previous match", "diff.jump", (-1,)),
        Key("tab", "Switch between the list and the diff", "panes.switch"),
        Key("ctrl+d pagedown", "Half a page down", "panes.active.page", (1,)),
        Key("ctrl+u pageup", "Half a page up", "panes.active.page", (-1,)),
        Key("g home", "To the top", "panes.active.move_to_top"),
        Key("G end", "To the bottom", "panes.active.move_to_bottom"),
        Key("h left", "Fold in the list; scroll left in the diff", "panes.active.sideways", (-1,)),
        Key(
            "l right", "Unfold in the list; scroll right in the diff", "panes.active.sideways", (1,)
        ),
        Key(
            "enter space",
            "Open or close a fold; from a pass, go to its diff",
            "panes.active.activate",
        ),
        Key(":", "Go to a row by its id", "jumps.to_id"),
        Key("backspace ctrl+o", "Back to where you were before a jump", "jumps.back"),
    ],
    "List": [
        Key("O", "Overview: what was compiled, and why again", "menus.show_overview"),
        Key("@", "Find a function by a few of its letters", "picker.open"),
        Key("F", "List by function, or as everything ran", "selection.toggle_order"),
        Key("a", "Show or hide no-ops; in a grep, rows of equal count", "passes.toggle_no_ops"),
        Key("i", "Show or hide the units of libraries", "passes.toggle_internal"),
        Key("f", "Filter by pass, function or unit", "questions.filter"),
        Key("s", "Sort by order, size of change, or time", "passes.cycle_sort"),
        Key("v", "Mark a row, to see the combined diff up to another", "passes.toggle_mark"),
    ],
    "Diff": [
        Key("/", "Search the diff", "questions.search"),
        Key("u", "Two panes, or unified", "diff.toggle_unified"),
        Key("z", "Open or close all folds: unchanged lines and repeats", "diff.toggle_folds"),
        Key("w", "Shorten long changed lines, wrap all lines, or wrap none", "diff.cycle_wrap"),
        Key("r", "Raw text: mangled names, and renamed values as changes", "selection.toggle_raw"),
        Key("m", "Show or hide metadata and bookkeeping", "selection.toggle_metadata"),
        Key("<", "The before, full-screen", "panes.toggle_side", (Mode.BEFORE,)),
        Key(">", "The after, full-screen", "panes.toggle_side", (Mode.AFTER,)),
        Key("L", "Hide or show the list", "panes.toggle_list"),
    ],
    "Ask": [
        Key("&", "Grep: list the passes that add or remove a line", "questions.grep"),
        Key("b", "Blame: mark each line with the pass that made it", "blaming.toggle"),
        Key("o", "Go to the pass that made this line", "jumps.to_origin"),
        Key("R", "List the passes that made remarks", "passes.toggle_remarks"),
        Key("t", "Sizes and times", "questions.stats"),
        Key("M", "Memory: the buffers that are alive at the peak", "menus.show_memory"),
        Key("I", "This row's full message, and the capture's blind spots", "show_information"),
    ],
    "Levels": [
        Key("d", "Down a level: an op's function, its code, and back", "levels.down"),
        Key("D", "Up a level", "levels.up"),
        Key("X", "List each function with its ops and its code", "levels.list_all"),
        Key("U", "Your source lines, and what each became", "source_lines.open"),
    ],
    "Run again": [
        Key("ctrl+r", "Record the target again, and come back here", "repeating.record_again"),
        Key(
            "=", "A row's own diff, or what differs from the run before", "selection.toggle_earlier"
        ),
        Key("c", "Compare with another capture", "programs.compare"),
        Key("B", "Bisect: find the pass that breaks a result", "programs.bisect"),
    ],
    "Take away": [
        Key("y", "Copy the hunk", "sharing.copy_hunk"),
        Key("Y", "Copy the side under the cursor", "sharing.copy_side"),
        Key("S", "Save that side, or the diff", "sharing.save"),
        Key("e", "Open that side in $EDITOR", "programs.edit"),
        Key("x", "Export a reproducer", "sharing.export"),
    ],
    "Viewer": [
        Key("escape", "Leave the search, filter, range or full screen", "cancel"),
        Key("T", "Light or dark theme", "toggle_theme"),
        Key("ctrl+p", "Command palette", "action_command_palette"),
        Key("?", "Help", "show_help"),
        Key("q ctrl+c", "Quit", "exit"),
    ],
}
KEYS = [key for section in SECTIONS.values() for key in section]
BY_NAME = {name: key for key in KEYS for name in key.keys.split()}
