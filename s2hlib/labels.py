"""The label sets, their colours, and the conversions between them.

A *region map* holds one `Region` per pixel. A *semantic sketch* holds one `Stroke` per pixel.
Both are uint8 arrays (H, W). The numbers and colours are stored in users' files: append only.
"""

from enum import IntEnum

import numpy as np

from s2hlib.errors import InputError


class Region(IntEnum):
    """What a pixel of a person shows. Finer than the paper: a top and trousers differ."""

    BACKGROUND = 0
    HAT = 1
    HAIR = 2
    GLASSES = 3
    FACE = 4
    TORSO_SKIN = 5
    ARM = 6
    LEG = 7
    SHOE = 8
    TOP = 9
    OUTER = 10
    DRESS = 11
    SKIRT = 12
    TROUSERS = 13
    LEGWEAR = 14
    BELT = 15
    SCARF = 16
    BAG = 17


class Stroke(IntEnum):
    """Sketch2Human's nine labels, between blank paper and a plain, unlabelled stroke."""

    PAPER = 0
    HAT = 1
    HAIR = 2
    HAND = 3  # the whole bare arm
    GLASSES = 4
    GARMENT = 5
    TORSO_SKIN = 6
    FACE = 7
    FOOT = 8  # the whole bare leg
    SHOE = 9
    PLAIN = 10


def _palette(colours: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(colours), np.uint8).reshape(-1, 3)


STROKE_COLOURS = _palette(
    "FFFFFF 800000 008000 808000 000080 800080 008080 808080 400000 C00000 000000"
)
REGION_COLOURS = _palette(
    "FFFFFF 800000 008000 000080 808080 008080 808000 400000 C00000 "
    "E69F00 0072B2 800080 CC79A7 56B4E9 5D4FA2 F0E442 2ECC9A A0622D"
)

SKIN = (Region.FACE, Region.TORSO_SKIN, Region.ARM, Region.LEG)
GARMENTS = (Region.TOP, Region.OUTER, Region.DRESS, Region.SKIRT, Region.TROUSERS)
HEAD = (Region.HAT, Region.HAIR, Region.GLASSES, Region.FACE)

_STROKES = {
    Region.BACKGROUND: Stroke.PAPER,
    Region.HAT: Stroke.HAT,
    Region.HAIR: Stroke.HAIR,
    Region.GLASSES: Stroke.GLASSES,
    Region.FACE: Stroke.FACE,
    Region.TORSO_SKIN: Stroke.TORSO_SKIN,
    Region.ARM: Stroke.HAND,
    Region.LEG: Stroke.FOOT,
    Region.SHOE: Stroke.SHOE,
}
# `STROKE_OF[regions]` turns a region map into the paper's parsing map.
STROKE_OF = np.array([_STROKES.get(region, Stroke.GARMENT) for region in Region], np.uint8)

# Where a region that the reference lacks takes its look from, best choice first.
STAND_INS: dict[Region, tuple[Region, ...]] = {
    Region.HAT: (Region.OUTER, Region.TROUSERS, Region.SKIRT, Region.DRESS, Region.TOP),
    Region.FACE: (Region.TORSO_SKIN, Region.ARM, Region.LEG),
    Region.TORSO_SKIN: (Region.FACE, Region.ARM, Region.LEG),
    Region.ARM: (Region.FACE, Region.TORSO_SKIN, Region.LEG),
    Region.LEG: (Region.ARM, Region.FACE, Region.TORSO_SKIN),
    Region.TOP: (Region.DRESS, Region.OUTER, Region.SKIRT, Region.TROUSERS),
    Region.OUTER: (Region.DRESS, Region.TOP, Region.TROUSERS, Region.SKIRT),
    Region.DRESS: (Region.TOP, Region.OUTER, Region.SKIRT, Region.TROUSERS),
    Region.SKIRT: (Region.DRESS, Region.TROUSERS, Region.OUTER, Region.TOP),
    Region.TROUSERS: (Region.SKIRT, Region.DRESS, Region.OUTER, Region.TOP),
    Region.LEGWEAR: (Region.TROUSERS, Region.LEG, Region.SHOE),
    Region.BELT: (Region.SHOE, Region.BAG),
    Region.SCARF: (Region.TOP, Region.DRESS, Region.OUTER),
    Region.BAG: (Region.SHOE, Region.BELT),
}


def is_coloured(strokes: np.ndarray) -> np.ndarray:
    """Where a sketch (H, W) has a stroke that carries a label."""
    return (strokes != Stroke.PAPER) & (strokes != Stroke.PLAIN)


def name_of(label: Region | Stroke) -> str:
    """The name that users see and type: `torso-skin`."""
    return label.name.lower().replace("_", "-")


def region_named(name: str) -> Region:
    """The inverse of `name_of`, for any region of a person."""
    regions = {name_of(region): region for region in Region if region}
    if str(name).lower() not in regions:
        raise InputError(f"{name}: unknown region; choose from {', '.join(regions)}")
    return regions[name.lower()]
