"""Exceptions that mean "fix your input"."""

from numbers import Integral, Real


class InputError(ValueError):
    """A file or setting cannot be used. The message names it and gives the cause."""


class NoPersonError(InputError):
    """A picture that had to show a person does not."""


def check_range(name: str, value: object, low: float, high: float) -> None:
    """Refuse a setting outside [low, high]. If the limits are whole numbers, so must it be."""
    whole = isinstance(low, int)
    if not (isinstance(value, Integral if whole else Real) and low <= float(value) <= high):  # type: ignore[arg-type]
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} {value}: must be {kind} from {low} to {high}")
