"""Picking one person out of a region map that may show several, or nobody fit to use."""

from itertools import pairwise

import cv2
import numpy as np

from s2hlib.errors import InputError, NoPersonError
from s2hlib.labels import GARMENTS, HEAD, SKIN, Region

BYSTANDER = 0.2  # a figure with less than this share of the largest one's area is background


def figures(regions: np.ndarray) -> np.ndarray:
    """Number the figures (H, W) from 1, each with whatever nearly touches it.

    People who touch have a face each, and are cut apart between those.
    """
    reach = np.ones((max(3, len(regions) // 50),) * 2, np.uint8)
    count, pieces = cv2.connectedComponents(cv2.dilate((regions > 0).astype(np.uint8), reach))
    pieces *= regions > 0
    largest = pieces == 1 + np.bincount(pieces.ravel(), minlength=2)[1:].argmax()
    faces = (largest & np.isin(regions, (Region.FACE, Region.GLASSES))).astype(np.uint8)
    _, _, stats, centres = cv2.connectedComponentsWithStats(faces)
    areas = stats[1:, cv2.CC_STAT_AREA]
    columns = np.sort(centres[1:, 0][areas > 0.3 * areas.max(initial=0)]).astype(int)
    size = max(areas.max(initial=0) ** 0.5, 0.06 * cv2.boundingRect(largest.view(np.uint8))[3])
    for left, right in pairwise(columns):
        if right - left > 1.3 * size:  # any nearer, and these are pieces of one face
            pieces[_right_of((left + right) // 2, regions * largest)] = count
            count += 1
    return pieces


def _right_of(column: int, regions: np.ndarray) -> np.ndarray:
    """The part of a figure to the right of a column. What is mostly on one side stays whole."""
    right = (regions > 0) & (np.arange(regions.shape[1]) >= column)
    for region in np.unique(regions)[1:]:
        _, parts = cv2.connectedComponents((regions == region).astype(np.uint8))
        share = (np.bincount(parts.ravel(), right.ravel()) / np.bincount(parts.ravel()))[parts]
        right = np.where((parts > 0) & (abs(share - 0.5) > 0.15), share > 0.5, right)
    return right


def most_prominent(regions: np.ndarray, name: str) -> tuple[np.ndarray, int]:
    """The regions of the largest figure, if it is a dressed person, and how many people show."""
    pieces = figures(regions)
    areas = np.bincount(pieces.ravel(), minlength=2)[1:]
    large = 1 + np.flatnonzero(areas > BYSTANDER * areas.max())
    person = regions * (pieces == 1 + areas.argmax())
    if not _is_dressed(person):
        raise NoPersonError(f"{name}: no person found; use a photo that shows a dressed person")
    return person, sum(_is_dressed(regions * (pieces == piece)) for piece in large)


def _is_dressed(regions: np.ndarray) -> bool:
    counts = np.bincount(regions.ravel(), minlength=len(Region))
    total = counts[1:].sum()
    dressed = counts[list(GARMENTS)].sum() > 0.1 * total
    bare = counts[[*SKIN, Region.HAIR]].sum() > 0.01 * total
    return bool(dressed and bare and total > 0.002 * regions.size)


def check_photographed(picture: np.ndarray, regions: np.ndarray, name: str) -> None:
    """Refuse a figure whose skin, clothes and backdrop are all one colour: that of the paper."""
    picture, regions = picture[::3, ::3], regions[::3, ::3]
    parts = (picture[np.isin(regions, kinds)] for kinds in (SKIN, GARMENTS, Region.BACKGROUND))
    colours = [np.median(pixels, 0) for pixels in parts if len(pixels)]
    if np.ptp(colours, axis=0).max() < 6:
        raise NoPersonError(f"{name}: no person found, only a line drawing; use a photo")


def check_upright(regions: np.ndarray, name: str) -> None:
    """Refuse a figure whose head is beside its clothes, or below them."""
    head, clothes = (np.argwhere(np.isin(regions[::3, ::3], kinds)) for kinds in (HEAD, GARMENTS))
    if len(head) > 0.02 * len(clothes) > 0:
        down, across = np.median(clothes, 0) - np.median(head, 0)
        if down < 0.5 * abs(across):
            raise InputError(f"{name}: the person is sideways or upside down; turn the photo")
