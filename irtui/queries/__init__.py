"""Questions about a capture, answered once for both the viewer and the commands."""
