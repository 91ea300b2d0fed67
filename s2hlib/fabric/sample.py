"""A piece of cloth in a picture: which of its pixels to trust, and how patterned they are.

Lengths are given as shares of the body's height, so that they mean the same in any photo.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from s2hlib.fabric import colour
from s2hlib.frame import resize

COARSE = 800  # the body height at which cloth is studied: a pixel is about 2 mm
BORDER = 0.008  # how far a parser's mask commonly strays
FEWEST = 100  # clean pixels: fewer show a colour, but no pattern


@dataclass(frozen=True, eq=False)
class Sample:
    pixels: np.ndarray  # RGB (H, W, 3) in 0 to 255
    clean: np.ndarray  # bool (H, W): the pixels that are surely this cloth
    body_height: float

    def length(self, share: float) -> int:
        """A share of the body's height, in pixels."""
        return max(1, round(share * self.body_height))

    def reduced(self, body_height: float) -> "Sample":
        """The same sample on a person who is at most `body_height` pixels tall."""
        zoom = body_height / self.body_height
        if zoom >= 1:
            return self
        height, width = (max(1, round(side * zoom)) for side in self.clean.shape)
        clean = resize(self.clean.astype(np.uint8) * 255, (height, width)) > 250
        return Sample(resize(self.pixels, (height, width)), clean, body_height)

    @cached_property
    def coarse(self) -> "Sample":
        """The copy on which decisions are made, so that they cost the same for a huge photo."""
        return self.reduced(COARSE)

    @cached_property
    def lab(self) -> np.ndarray:
        """The pixels in Lab, (H, W, 3)."""
        return colour.to_lab(self.pixels)

    def enlarge(self, coarse: np.ndarray) -> np.ndarray:
        """A map made on `coarse`, as float32 at this sample's size."""
        return cv2.resize(coarse.astype(np.float32), self.clean.shape[::-1])

    def average(self, values: np.ndarray, share: float) -> np.ndarray:
        """Each pixel's mean of `values` (H, W) or (H, W, 3), over the clean part of a square."""
        window = (self.length(share) | 1,) * 2
        weight = self.clean.astype(np.float32)
        weight = weight if values.ndim == 2 else cv2.merge([weight] * 3)
        return cv2.blur(values * weight, window) / (cv2.blur(weight, window) + 1e-6)

    def corners(self, side: int) -> np.ndarray:
        """The top left corners (N, 2), as y and x, of all clean squares `side` pixels wide."""
        square, clean = np.ones((side, side), np.uint8), self.clean.astype(np.uint8)
        fits = cv2.erode(clean, square, anchor=(0, 0), borderValue=0)
        return np.argwhere(fits)


def inside(photo: np.ndarray, mask: np.ndarray, body_height: float) -> Sample:
    """A garment's bounding box, with the mask's doubtful border left out."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    padded = np.pad(mask[box], 1).astype(np.uint8)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, 3)[1:-1, 1:-1]
    border = min(BORDER * body_height, 0.4 * depth.max())  # a narrow strip keeps its middle
    return Sample(photo[box], depth > border, body_height)


def without_strays(sample: Sample) -> Sample:
    """Leave out colours that occur in few places: a hand, a strap, a logo.

    A print's own colours, however little area they cover, turn up all over the garment.
    """
    small = sample.coarse
    labels = colour.nearest(small.lab, colour.inks(small.lab[small.clean], 8))
    stray = np.zeros_like(small.clean)
    for label in np.unique(labels):
        nearby = small.average((labels == label).astype(np.float32), 0.12) > 0.005
        if nearby[small.clean].mean() < 0.4:
            stray |= labels == label
    # Also places whose mean colour is far outside the usual range: hair, fur trim, deep folds.
    means = small.average(small.lab, 0.025)
    low, middle, high = np.percentile(colour.some(means[small.clean]), (20, 50, 80), axis=0)
    stray |= np.linalg.norm(means - middle, axis=2) > 1.3 * np.linalg.norm(high - low) + 3
    # Specks are the print's own. Around anything larger, leave a margin for its blurred edge.
    solid = cv2.morphologyEx(stray.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    clean = sample.clean & (sample.enlarge(cv2.dilate(solid, np.ones((7, 7)))) == 0)
    return replace(sample, clean=clean) if clean.sum() > 0.5 * sample.clean.sum() else sample
