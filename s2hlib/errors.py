"""The one exception that means "fix your input"."""


class InputError(ValueError):
    """A file or setting cannot be used. The message names it and gives the cause."""
