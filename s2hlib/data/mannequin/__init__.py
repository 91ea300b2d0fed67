"""Procedural fashion mannequins: region maps with the inner strokes that a designer would add.

Street photos are mostly coats and bags, while people draw dresses, bare limbs and posed figures.
Mannequins fill that gap. `Figure` describes one, `render` draws it, and `random_mannequin` does
both:

    mini = render(Figure(outfit=Outfit(skirt=Skirt(hem=4.6))))
"""

from s2hlib.data.mannequin.canvas import Mannequin
from s2hlib.data.mannequin.figure import (
    Arm,
    Body,
    Coat,
    Figure,
    Head,
    Leg,
    Outfit,
    Pose,
    Skirt,
    Sleeve,
    Top,
    Trousers,
)
from s2hlib.data.mannequin.painting import render
from s2hlib.data.mannequin.sampling import STANCES, random_figure, random_mannequin

__all__ = [
    "STANCES", "Arm", "Body", "Coat", "Figure", "Head", "Leg", "Mannequin", "Outfit", "Pose",
    "Skirt", "Sleeve", "Top", "Trousers", "random_figure", "random_mannequin", "render",
]  # fmt: skip
