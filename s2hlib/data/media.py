"""Simulated drawings in pencil, ink and wash. Maps are (B, H, W), 512 pixels tall.

Each gives *shades*: how dark the page is, from 0 to 1. Strokes are these, thinned to an even pen.
"""

import torch
from torch import Tensor
from torchvision.transforms.functional import gaussian_blur

from s2hlib.data.doodles import doodles
from s2hlib.labels import Region
from s2hlib.strokes import borders, grow, inner, patches, seamless, simulate
from s2hlib.warps import chance, smooth_noise, uniform, warp, wobble


def imagined(regions: Tensor, lines: Tensor) -> Tensor:
    """Shades of region maps, with some of their inner `lines`. Three in ten are filled in."""
    roughness = uniform(regions, 0, 1) ** 2
    ink = simulate(regions, lines, roughness, 0 * roughness) > 0
    ink |= doodles(regions, 0.15 + 0.25 * roughness) | (inner(lines, regions) & chance(lines, 0.4))
    drawn, fills = _penned(ink), filled(regions) * chance(regions, 0.3)
    reserved = (fills > 0.7) & (grow(regions == 0, 1) == 0) & chance(regions, 0.6)
    return torch.where(reserved, fills * ~ink, torch.maximum(drawn, fills))  # white lines in black


def traced(grey: Tensor, regions: Tensor) -> Tensor:
    """Shades of photos in [0, 1], which bring real faces, fingers and collars."""
    logs = (grey + 0.15).log()
    ridges = (_blurred(logs, 2.0) - _blurred(logs, 0.9)) * uniform(regions, 8, 25)
    detail = (ridges - uniform(regions, 0.1, 0.4)).clamp(0, 1)
    darkness = 1 - _blurred(grey, 1.5)
    wash = darkness * uniform(regions, 0.2, 0.8) * chance(regions, 0.25)
    inked = (darkness > uniform(regions, 0.6, 0.85)) & chance(regions, 0.3)
    inside = torch.maximum(torch.maximum(detail, wash), inked) * (regions > 0)
    return torch.maximum(inside, _penned(borders(seamless(regions))))


def _penned(ink: Tensor) -> Tensor:
    """Lines in a pen of any width, or in a grainy pencil that goes over them twice."""
    soft = _blurred(ink.float(), 1.1)
    pressure = 1 + uniform(ink, 0, 0.35) * smooth_noise(ink, 24)
    line = (4 * (soft * pressure - uniform(ink, 0.05, 0.44))).clamp(0, 1)
    again = warp(line[:, None], wobble(ink, 28, uniform(ink, 0.5, 3)))[:, 0]
    grain = (0.8 + 0.25 * smooth_noise(ink, 2)) * pressure
    pencil = grain * torch.maximum(line, again * uniform(ink, 0, 0.8))
    return torch.where(chance(ink, 0.5), pencil, line).clamp(0, 1)


def filled(regions: Tensor) -> Tensor:
    """A flat tone on some regions, and sometimes solid shadows on the clothes."""
    draws = torch.rand(2, len(regions), len(Region), device=regions.device)
    tones = (draws[0] < 0.4) * (2 * draws[1]).clamp(max=1)
    tones[:, [Region.BACKGROUND, Region.FACE]] = 0
    fills = tones.gather(1, regions.flatten(1).long()).view_as(regions)
    shadows = patches(regions, 90, 0.4) & (regions >= Region.TOP) & chance(regions, 0.4)
    return torch.maximum(fills, shadows)


def _blurred(maps: Tensor, sigma: float) -> Tensor:
    return gaussian_blur(maps, [2 * round(2.5 * sigma) + 1] * 2, [sigma] * 2)
