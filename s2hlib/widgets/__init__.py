"""The course's widgets. Each is one line in a notebook, such as `explorer()`."""

from s2hlib.clothnet.model import ClothNet
from s2hlib.pipeline import Sketch2Human
from s2hlib.tuning.file import TunedSource
from s2hlib.widgets.layers import Explorer
from s2hlib.widgets.pad import DrawingPad
from s2hlib.widgets.room import FittingRoom

__all__ = ["DrawingPad", "Explorer", "FittingRoom", "drawing_pad", "explorer", "fitting_room"]


def explorer(model: Sketch2Human | None = None, tuned: TunedSource | None = None) -> Explorer:
    """Mix two people's codes layer by layer, and see what each passes on."""
    return Explorer(model or Sketch2Human.load(), tuned)


def drawing_pad(model: Sketch2Human | None = None) -> DrawingPad:
    """Draw a figure, and see it dressed after every stroke."""
    return DrawingPad(model or Sketch2Human.load())


def fitting_room(model: ClothNet | None = None) -> FittingRoom:
    """Pose and reshape a body, and let ClothNet dress it in colours of your choice."""
    return FittingRoom(model or ClothNet.load())
