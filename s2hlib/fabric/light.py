"""Dividing a photo's own shading out of its cloth.

A pixel is its ink's colour times the light that falls on it. Dividing by a blurred copy would
mistake a wide dark stripe for a shadow. So we compare each pixel with its own ink instead.
"""

from dataclasses import replace

import cv2
import numpy as np

from s2hlib.fabric import colour
from s2hlib.fabric.sample import Sample

STUDY = 250  # light varies slowly, so a person this tall shows enough of it
HUED = 0.015  # hues that vary less, in logarithms, may be noise
SHADOW = 1.6  # inks of one hue whose brightness differs by less are one ink, lit and shaded
_AXES = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]], np.float32) / 3  # brightness, and two hues


def evenly_lit(sample: Sample) -> Sample:
    """The sample with float32 pixels, as it would look under even light."""
    small = sample.coarse
    step = max(1, round(small.body_height / STUDY))  # skip pixels: averaging them would mix inks
    pixels = small.pixels[::step, ::step].astype(np.float32) + 4  # black has no hue otherwise
    study = Sample(pixels, small.clean[::step, ::step], small.body_height / step)
    if study.clean.sum() < 16:
        return sample
    brightness = pixels.mean(2)
    light = np.ones_like(brightness)
    for reach in (0.12, 0.08, 0.04, 0.03):  # broad light first, so that the inks come out true
        flat = pixels / light[..., None]
        inks = colour.inks(flat[study.clean], 4)
        ink = _brightness(inks)[colour.nearest(flat, inks)]
        # Least squares for brightness = light × ink. Dark inks say little: there, keep the light.
        doubt = 0.1 * np.mean(ink[study.clean] ** 2)
        seen = study.average(brightness * ink, reach) + doubt * light
        light = seen / (study.average(ink * ink, reach) + doubt)
        light = cv2.GaussianBlur(light, (0, 0), study.length(reach) / 5)
        light = (light / np.median(light[study.clean])).clip(0.5, 2)
    return replace(sample, pixels=sample.pixels / sample.enlarge(light)[..., None])


def lit_by_hue(sample: Sample) -> Sample | None:
    """The sample without even its narrow folds, or None if its inks do not differ in hue.

    A shadow changes brightness and not hue. So the brightness that hue predicts is the ink's, and
    the rest is the light's.
    """
    small = sample.coarse
    logs = np.log(small.pixels + np.float32(4))
    both = logs @ _AXES.T
    detail = (small.average(both, 0.003) - small.average(both, 0.04))[small.clean]
    if np.median(np.linalg.norm(detail[:, 1:], axis=1)) < HUED:
        return None
    # Two inks differ along one line of hues. Across it there is only noise, which must not count.
    weights = np.linalg.lstsq(detail[:, 1:], detail[:, 0], rcond=0.2)[0]
    light = np.exp(small.average(both[..., 0] - both[..., 1:] @ weights, 0.004))
    return divided(sample, light)


def divided(sample: Sample, light: np.ndarray) -> Sample:
    """The sample without a `light` (H, W) that was measured on its coarse copy."""
    light = (light / np.median(light[sample.coarse.clean])).clip(0.4, 2.5)
    return replace(sample, pixels=sample.pixels / sample.enlarge(light)[..., None])


def _brightness(inks: np.ndarray) -> np.ndarray:
    """The brightness (K,) of each RGB ink (K, 3), shared between inks that differ only in light."""
    brightness = inks.mean(1)
    hue = inks / brightness[:, None]
    same = np.abs(hue[:, None] - hue).max(2) < 0.1
    same &= np.abs(np.log(brightness[:, None] / brightness)) < np.log(SHADOW)
    return (same @ brightness / same.sum(1)).astype(np.float32)
