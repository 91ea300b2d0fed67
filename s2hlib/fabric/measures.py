"""Measurements that tell a pattern from folds, pockets and buttons."""

import cv2
import numpy as np

from s2hlib.fabric import colour
from s2hlib.fabric.sample import Sample


def spread(sample: Sample) -> float:
    """The standard deviation of the whole cloth's colour, in Lab."""
    return float(np.linalg.norm(colour.some(sample.lab[sample.clean]).std(0)))


def pattern(sample: Sample) -> float:
    """How strongly the cloth is printed, in Lab units: about 2 if plain, and 20 for leopard.

    It adds three signs that folds seldom give. Folds also leave quiet places between them, while
    a print leaves none, so each sign counts by its level in the quieter parts of the garment.
    """
    mean = sample.average
    lab = mean(sample.lab, 0.003)  # anything finer is grain
    light = np.ascontiguousarray(lab[..., 0])

    # Sharp changes of lightness.
    detail = light - mean(light, 0.016)
    sharp = mean(np.abs(detail), 0.03)

    corners = _corners(sample, detail, 0.06)

    # Changes of hue, apart from those that follow the lightness, as a shadow's do.
    local = mean(lab, 0.05)
    variance = (mean(lab * lab, 0.05) - local**2).clip(0)
    shared = mean(lab * light[..., None], 0.05) - local * local[..., :1]
    left = variance - shared**2 / (variance[..., :1] + 1)
    hue = np.sqrt((left[..., 1] + left[..., 2]).clip(0))

    signs = colour.some(cv2.merge([sharp, corners, hue])[sample.clean])
    quiet, busy = np.percentile(signs, (30, 75), axis=0)
    evenness = quiet[1] / (busy[1] + 0.05)  # above 0.72 only if motifs are spread all over
    colourful = max(quiet[2] - 3.5, 0)  # no fold changes hue this much, but a dark print does
    return float(quiet @ (1, 0.9, 0.75) * (1 + np.clip(4 * (evenness - 0.72), 0, 0.6)) + colourful)


def texture_odds(sample: Sample, strength: float) -> float:
    """The log-odds that cloth of this `pattern` strength has a print or a texture to copy.

    Dots on navy, tweed and fur are as faint as creases, but creases have no fine detail between
    them. The weights are a logistic regression on 585 model-labelled training garments.
    """
    light = np.ascontiguousarray(sample.lab[..., 0])
    fine = _corners(sample, light - sample.average(light, 0.005), 0.02)[sample.clean]
    area = 100 * sample.clean.sum() / sample.body_height**2
    signs = strength, np.percentile(fine, 20), area, np.median(light[sample.clean]) + 15
    return float(np.log(np.add(signs, 0.02)) @ (3.55, 2.24, 1.13, -1.94) - 0.94)


def _corners(sample: Sample, detail: np.ndarray, share: float) -> np.ndarray:
    """Edges (H, W) that run in two directions at once: the structure tensor's lesser eigenvalue."""
    dx, dy = (cv2.Sobel(detail, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    xx, yy, xy = cv2.split(sample.average(cv2.merge([dx * dx, dy * dy, dx * dy]), share))
    return np.sqrt((xx + yy - np.hypot(xx - yy, 2 * xy)).clip(0) / 2)


def gradients(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The slopes (H, W, 3) of Lab along x and along y."""
    return cv2.Scharr(sample.lab, -1, 1, 0), cv2.Scharr(sample.lab, -1, 0, 1)


def directions(sample: Sample, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The angle (H, W) across the edges near each pixel, and how well they agree, from 0 to 1."""
    dx, dy = gradients(sample)
    products = [cv2.transform(p, np.ones((1, 3))) for p in (dx * dx, dy * dy, dx * dy)]
    xx, yy, xy = cv2.split(sample.average(cv2.merge(products), share))
    return np.arctan2(2 * xy, xx - yy) / 2, np.hypot(2 * xy, xx - yy) / (np.abs(xx + yy) + 1)
