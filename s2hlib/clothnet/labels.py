"""ClothNet's two label sets. Left and right are the picture's. Append only: files store them.

A *sketch*, in this paper, is no line drawing but a map with one `Label` for each pixel.
A *silhouette* is a map with one `Part` of the naked body for each pixel.
"""

from enum import IntEnum

import numpy as np

from s2hlib.labels import REGION_COLOURS, Region

SIZE = (256, 128)  # of sketches, silhouettes and pictures: the middle half of the paper's square


class Feature(IntEnum):
    """The facial features, numbered on from the regions."""

    LIPS = 18
    NOSE = 19
    LEFT_EYE = 20
    RIGHT_EYE = 21


class Part(IntEnum):
    """The six parts of a body (Section 5.2), and the background."""

    BACKGROUND = 0
    HEAD = 1
    TORSO = 2
    LEFT_ARM = 3
    RIGHT_ARM = 4
    LEFT_LEG = 5
    RIGHT_LEG = 6


Label = Region | Feature
LABELS: tuple[Label, ...] = (*Region, *Feature)
NAMES = tuple(label.name.lower().replace("_", "-") for label in LABELS)

# `REGION_OF[sketch]` is a region map.
REGION_OF = np.array([*Region, *[Region.FACE] * len(Feature)], np.uint8)
# What each label and each part becomes in a mirror.
MIRRORED_LABELS = (*LABELS[:-2], Feature.RIGHT_EYE, Feature.LEFT_EYE)
MIRRORED_PARTS = (*list(Part)[:3], Part.RIGHT_ARM, Part.LEFT_ARM, Part.RIGHT_LEG, Part.LEFT_LEG)

LABEL_COLOURS = np.vstack(
    [REGION_COLOURS, np.array([(230, 60, 90), (190, 190, 190), (20, 20, 20), (50, 30, 30)], "u1")]
)
PART_COLOURS = np.array(
    [(255, 255, 255), (250, 200, 120), (120, 140, 170), (220, 90, 60), (240, 150, 190),
     (60, 140, 90), (160, 210, 110)],
    np.uint8,
)  # fmt: skip
