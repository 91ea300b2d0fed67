"""Corners that a soft pen or a traced mask has rounded off.

Where one form passes behind another, their outlines meet in a point. A gap with a round end looks
punched out, and the figure looks melted. Points are complex numbers, across and i times down, in
pixels of the layout.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.guided.curves import along
from s2hlib.labels import GARMENTS, HEAD, Region

ARC = 6  # how far a rounded corner reaches each way along an outline
FLANK = 7  # and the stretch beyond that, which says where the outline was heading
SHARP = 0.9  # radians: the least turn that makes a corner
LONGEST = 22  # from the start of a gap's round end to its new point
CORE = 9  # a gap that would reach the middle of this much arm is the crook of an elbow
CRUMB = 2  # pixels; so few vanish when the outline is smoothed
ROUND = (*HEAD, Region.BAG)  # their gaps may really be round


def sharpened(regions: np.ndarray) -> np.ndarray:
    """A layout (H, W) whose gaps end in points, and whose hems end in corners."""
    result, arms = regions.copy(), cv2.erode(np.uint8(regions == Region.ARM), np.ones((CORE, CORE)))
    inside = cv2.erode(np.uint8(regions > 0), np.ones((5, 5)))
    for outline in cv2.findContours(np.uint8(regions > 0), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        labels = regions[outline[:, 0, 1], outline[:, 0, 0]]
        ring = ndimage.gaussian_filter1d(outline[:, 0] @ (1, 1j), 1.2, mode="wrap")
        for marks, gap in _corners(ring):
            (before, start, apex, stop, after), flanks = ring[marks], labels[marks[[0, -1]]]
            tip, kinds = _meeting(start, start - before, stop, stop - after), set(labels[marks])
            if tip is None or not kinds.isdisjoint(ROUND):
                continue
            tip = _short_of_paper(inside, apex, tip) if gap else tip
            pixels = _within(start, tip, stop, regions.shape)
            under = regions[*pixels.T]
            if gap:  # a hem that lies across its end stays whole, and so does a forearm
                cut = np.isin(under, flanks) & ~arms[*pixels.T].any()
                result[*pixels[cut].T] = Region.BACKGROUND
            elif kinds == {flanks[0]} <= {*GARMENTS} and _is_hem(start, apex, stop, tip):
                result[*pixels[under == Region.BACKGROUND].T] = flanks[0]
    return unsevered(result, regions)


def unsevered(carved: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """Undo each cut that has parted something from the body, such as a thin finger."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(carved)
    areas = stats[:, cv2.CC_STAT_AREA] * (np.arange(len(stats)) > 0)
    if not (loose := (areas > CRUMB) & (areas < areas.max())).any():
        return carved
    undone = ndimage.binary_propagation(loose[pieces], np.ones((3, 3)), carved != regions)
    return np.where(undone, regions, carved)


def _short_of_paper(inside: np.ndarray, apex: complex, tip: complex) -> complex:
    """A gap's new tip, at most a third of the way through. Knees that touch stay together."""
    ray = apex + np.arange(ARC, 3 * abs(tip - apex)) * np.exp(1j * np.angle(tip - apex))
    beyond = ray[along(inside, np.column_stack([ray.imag, ray.real])) == 0]
    return apex + (beyond[0] - apex) / 3 if beyond.size else tip


def _is_hem(start: complex, apex: complex, stop: complex, tip: complex) -> bool:
    """Whether a corner points downwards, as a shoulder does not, and lacks little of its tip."""
    return (2 * apex - start - stop).imag > 0 and abs(tip - apex) < ARC


def _corners(ring: np.ndarray) -> Iterator[tuple[np.ndarray, bool]]:
    """Each corner's apex, with the ends of its flanks (5,), and whether it is the end of a gap."""
    steps = np.roll(ring, -1) - ring
    turns = np.angle(steps * np.roll(steps, 1).conj())
    bends = ndimage.gaussian_filter1d(turns, 0.7 * ARC, mode="wrap")
    peaks = np.abs(bends) == ndimage.maximum_filter1d(np.abs(bends), 3 * ARC + 1, mode="wrap")
    arc = min(ARC, len(ring) // 7)
    reach = min(arc + FLANK, len(ring) // 4)
    for index in np.flatnonzero(peaks & (np.abs(bends) > SHARP / (2 * ARC)) & (reach > 3)):
        yield (index + np.array([-reach, -arc, 0, arc, reach])) % len(ring), bends[index] > 0


def _meeting(start: complex, into: complex, stop: complex, back: complex) -> complex | None:
    """Where two flanks would meet. Those that run side by side close in over a short way."""
    into, back = np.exp(1j * np.angle([into, back]))
    sine = (into.conjugate() * back).imag + 1e-9
    reaches = [((stop - start).conjugate() * way).imag / sine for way in (back, into)]
    if 0 < min(reaches) <= max(reaches) < LONGEST:
        return start + reaches[0] * into
    return (start + stop + LONGEST * (into + back)) / 2 if abs(into - back) < 0.8 else None


def _within(a: complex, b: complex, c: complex, size: tuple[int, ...]) -> np.ndarray:
    """The rows and columns (N, 2) of the pixels inside a triangle."""
    corners = np.array([(p.real, p.imag) for p in (a, b, c)], np.float32)
    left, top, width, height = cv2.boundingRect(corners)
    y, x = np.indices((height, width)).reshape(2, -1) + [[top], [left]]
    points = x + 1j * y
    sides = [((points - p) * (q - p).conjugate()).imag > 0 for p, q in ((a, b), (b, c), (c, a))]
    pixels = np.column_stack([y, x])[(sides[0] == sides[1]) & (sides[1] == sides[2])]
    return pixels[((pixels >= 0) & (pixels < size)).all(1)]
