"""The course's two widgets. Each is one line in a notebook: `explorer()` or `drawing_pad()`."""

from s2hlib.pipeline import Sketch2Human
from s2hlib.widgets.layers import Explorer
from s2hlib.widgets.pad import DrawingPad

__all__ = ["DrawingPad", "Explorer", "drawing_pad", "explorer"]


def explorer(model: Sketch2Human | None = None) -> Explorer:
    """Mix two people's codes layer by layer, and see what each passes on."""
    return Explorer(model or Sketch2Human.load())


def drawing_pad(model: Sketch2Human | None = None) -> DrawingPad:
    """Draw a figure, and see it dressed after every stroke."""
    return DrawingPad(model or Sketch2Human.load())
