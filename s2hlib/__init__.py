"""Sketch2Human: a sketch sets the shape, a photo sets the look, out comes a person."""

from typing import TYPE_CHECKING

from s2hlib.errors import InputError

if TYPE_CHECKING:
    from s2hlib.clothnet.model import ClothNet
    from s2hlib.pipeline import Sketch2Human

__all__ = ["ClothNet", "InputError", "Sketch2Human"]


def __getattr__(name: str) -> type:
    """Import torch only when a model is wanted, so that `s2h --help` is instant."""
    if name == "Sketch2Human":
        from s2hlib.pipeline import Sketch2Human

        return Sketch2Human
    if name == "ClothNet":
        from s2hlib.clothnet.model import ClothNet

        return ClothNet
    raise AttributeError(f"module 's2hlib' has no attribute {name!r}")
