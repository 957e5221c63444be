"""The one exception that users are meant to see."""


class IrtuiError(Exception):
    """A problem that the user can act on. Its message names the cause in a line or two."""
