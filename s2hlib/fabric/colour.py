"""Lab colour, in which distance is visible difference (CIE76), and matching a median in it."""

import cv2
import numpy as np


def to_lab(rgb: np.ndarray) -> np.ndarray:
    """RGB (..., 3) in 0 to 255, as float32 Lab with lightness in 0 to 100."""
    unit = np.clip(rgb.astype(np.float32) / 255, 0, 1)
    return cv2.cvtColor(unit.reshape(1, -1, 3), cv2.COLOR_RGB2Lab).reshape(rgb.shape)


def to_rgb(lab: np.ndarray) -> np.ndarray:
    """Lab (..., 3) as RGB uint8."""
    unit = cv2.cvtColor(lab.astype(np.float32).reshape(1, -1, 3), cv2.COLOR_Lab2RGB)
    return cv2.convertScaleAbs(unit, alpha=255).reshape(lab.shape)


def some(pixels: np.ndarray, count: int = 10_000) -> np.ndarray:
    """At most `count` of the pixels (..., 3), as (N, 3). A regular pick could beat with stripes."""
    flat = pixels.reshape(-1, 3)
    if len(flat) <= count:
        return flat
    return flat[np.random.default_rng(0).integers(len(flat), size=count)]


def median(pixels: np.ndarray) -> np.ndarray:
    """The median Lab colour (3,) of RGB pixels (..., 3)."""
    return np.median(to_lab(some(pixels, 30_000)), axis=0)


def occurring(lab: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """A Lab colour if some of the RGB pixels (N, 3) have it, or else their commonest.

    The median of red and blue panels is a purple that nobody wore.
    """
    colours = to_lab(some(pixels, 1500))
    if (np.linalg.norm(colours - lab, axis=1) < 15).mean() > 0.1:
        return lab
    labels = nearest(colours, inks(colours, 4))
    return np.median(colours[labels == np.bincount(labels).argmax()], axis=0)


def main_axis(colours: np.ndarray) -> np.ndarray:
    """The unit direction (3,) in which colours (..., 3) vary most."""
    return np.linalg.eigh(np.cov(some(colours).T))[1][:, -1].astype(np.float32)


def inks(colours: np.ndarray, count: int) -> np.ndarray:
    """The main colours (at most `count`, 3) among many (..., 3), by k-means."""
    colours = some(colours, 1500)
    order = np.argsort(colours @ main_axis(colours))
    centres = np.array([colours[part].mean(0) for part in np.array_split(order, count)])
    for _ in range(6):
        labels = nearest(colours, centres)
        centres = np.array([colours[labels == label].mean(0) for label in np.unique(labels)])
    return centres


def nearest(colours: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For colours (..., 3), the index (...) of the closest of the centres (K, 3)."""
    scores = colours.reshape(-1, 3) @ centres.T - (centres**2).sum(1) / 2
    return scores.argmax(1).reshape(colours.shape[:-1])


def matched(tile: np.ndarray, target: np.ndarray) -> np.ndarray:
    """An RGB tile (H, W, 3) as uint8, with its median moved to the Lab colour `target`.

    Only tones near the median move, so correcting a navy ground does not tint white flowers.
    """
    lab = _rebalanced(to_lab(tile), target[0])
    middle = np.median(some(lab), 0)
    move, away = target - middle, np.abs(lab - middle)
    reach = max(30, 2 * abs(move[0]))  # at least twice the move: tones keep their order
    lab[..., 0] += move[0] * np.maximum(1 - away[..., 0] / reach, 0)
    # A median may fall between two inks. Its hue is then neither's, and must tint neither.
    lab[..., 1:] += move[1:].clip(-8, 8) * np.maximum(1 - away.max(2, keepdims=True) / 16, 0)
    return to_rgb(lab)


def _rebalanced(lab: np.ndarray, lightness: float) -> np.ndarray:
    """Spread the light or the dark ink by up to two pixels, until the median is near `lightness`.

    In an even two-tone print the median leaps from one ink to the other when their shares change
    by a few percent. That calls for slightly wider stripes, not for other colours.
    """

    def error(colours: np.ndarray) -> float:
        return float(lightness - np.median(some(colours)[:, 0]))

    sign = np.sign(error(lab))
    for step in range(12):
        if sign * error(lab) < (6 if step else 12):  # so small a gap is light, not the other ink
            break
        beside = np.roll(lab, 1 if step % 4 < 2 else -1, axis=step % 2)
        spreads = sign * (beside[..., :1] - lab[..., :1]) > 0
        lab = lab + (beside - lab) * spreads * np.float32(0.5)
    return lab
