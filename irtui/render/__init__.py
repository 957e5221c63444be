"""How diffs and rows look, for the viewer and for commands alike. Nothing here needs Textual."""
