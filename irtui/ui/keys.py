"""Every key, once. The dispatcher, the footer, the help and the command palette all read this."""

from typing import NamedTuple


class Key(NamedTuple):
    keys: str  # as they are typed, separated by spaces
    help: str
    # The attribute of the viewer that handles it ("pane" is the one in focus), and its method.
    action: str
    arguments: tuple[object, ...] = ()
    footer: str = ""


SECTIONS = {
    "Move": [
        Key("j down", "Down: the next pass, or the next line", "pane.move", (1,), "j/k move"),
        Key("k up", "Up", "pane.move", (-1,)),
        Key("J ]", "Next pass, from either pane", "passes.step", (1,)),
        Key("K [", "Previous pass", "passes.step", (-1,)),
        Key("n", "Next hunk, or next match", "diff.jump", (1,), "n/p hunk"),
        Key("p N", "Previous hunk, or previous match", "diff.jump", (-1,)),
        Key("tab", "Switch between the list and the diff", "viewer.switch_pane", (), "tab pane"),
        Key("ctrl+d pagedown", "Half a page down", "pane.page", (1,)),
        Key("ctrl+u pageup", "Half a page up", "pane.page", (-1,)),
        Key("g home", "To the top", "pane.move", (-(10**9),)),
        Key("G end", "To the bottom", "pane.move", (10**9,)),
        Key("h left", "Fold in the list; scroll left in the diff", "pane.sideways", (-1,)),
        Key("l right", "Unfold in the list; scroll right in the diff", "pane.sideways", (1,)),
        Key("enter space", "Open or close a fold; from a pass, go to its diff", "pane.activate"),
        Key(":", "Go to a row by its id", "questions.go_to_id"),
        Key("backspace ctrl+o", "Back to where you were before a jump", "questions.back"),
    ],
    "List": [
        Key("a", "Show or hide no-ops", "passes.toggle_no_ops", (), "a no-ops"),
        Key("i", "Show or hide the units of libraries", "passes.toggle_internal"),
        Key("f", "Filter by pass, function or unit", "questions.filter", (), "f filter"),
        Key("s", "Sort by order, size of change, or time", "passes.cycle_sort"),
        Key("v", "Mark a row, to see the combined diff up to another", "passes.toggle_mark"),
        Key("F", "Stay on the function under the cursor", "viewer.toggle_stay"),
    ],
    "Diff": [
        Key("/", "Search the diff", "questions.search", (), "/ search"),
        Key("u", "Two panes, or unified", "diff.toggle_unified"),
        Key("z", "Fold or unfold all unchanged lines", "diff.toggle_folds"),
        Key("w", "Wrap changed lines, all lines, or none", "diff.cycle_wrap"),
        Key("r", "Raw diff: count renamed values as changes", "viewer.toggle_raw", (), "r raw"),
        Key("m", "Show or hide metadata and locations", "viewer.toggle_metadata", (), "m metadata"),
        Key("<", "The before, full-screen", "viewer.show_side", (False,)),
        Key(">", "The after, full-screen", "viewer.show_side", (True,)),
        Key("L", "Hide or show the list", "viewer.toggle_list"),
    ],
    "Ask": [
        Key("&", "Grep: list the passes that add or remove a line", "questions.grep", (), "& grep"),
        Key(
            "b",
            "Blame: mark each line with the pass that made it",
            "questions.toggle_blame",
            (),
            "b blame",
        ),
        Key("o", "Go to the pass that made this line", "questions.go_to_origin"),
        Key("d", "From a fusion to its kernel, and back", "questions.go_to_kernel"),
        Key("R", "List the passes that made remarks", "passes.toggle_remarks"),
        Key("t", "Sizes and times", "questions.stats"),
        Key("c", "Compare with another capture", "sharing.compare"),
        Key("B", "Bisect: find the pass that breaks a result", "sharing.bisect"),
        Key("I", "This row's full message, and the capture's blind spots", "viewer.show_notes"),
    ],
    "Take away": [
        Key("y", "Copy the hunk", "sharing.copy_hunk"),
        Key("Y", "Copy the side under the cursor", "sharing.copy_side"),
        Key("S", "Save that side, or the diff", "sharing.save"),
        Key("e", "Open that side in $EDITOR", "sharing.edit"),
        Key("x", "Export a reproducer", "sharing.export"),
    ],
    "Viewer": [
        Key("escape", "Leave the search, filter, range or full screen", "viewer.cancel"),
        Key("T", "Light or dark theme", "viewer.toggle_theme"),
        Key("ctrl+p", "Command palette", "viewer.action_command_palette"),
        Key("?", "Help", "viewer.show_help", (), "? help"),
        Key("q ctrl+c", "Quit", "viewer.exit", (), "q quit"),
    ],
}
KEYS = [key for section in SECTIONS.values() for key in section]
BY_NAME = {name: key for key in KEYS for name in key.keys.split()}
