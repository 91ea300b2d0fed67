"""The lit figure under the cloth: the renderer for its form, the retoucher for its detail."""

from collections.abc import Mapping

import cv2
import numpy as np
import torch
from torch import Tensor

from s2hlib import renderer, retoucher
from s2hlib.device import constant, device_of, one_hot, to_tensor
from s2hlib.drawing import thin
from s2hlib.frame import figure_columns, used_width
from s2hlib.guided.exposure import blurred_within, thrice
from s2hlib.guided.face import FEATURES
from s2hlib.guided.head import Fitted
from s2hlib.guided.light import BARE
from s2hlib.guided.relief import dots, layers_at, lit_sides, sided, sparseness
from s2hlib.guided.wardrobe import Look
from s2hlib.labels import SKIN, STROKE_OF, Region, Stroke
from s2hlib.nets.unet import UNet
from s2hlib.retoucher import BLACK

# The most that the retoucher may change a logarithm of brightness. Skin shows every blotch, and a
# real shoe has its own detail.
_LIMITS = dict.fromkeys(SKIN, 0.12) | {Region.TORSO_SKIN: 0.05, Region.SHOE: 0.2, Region.HAIR: 0.5}
LIMITS = np.array([_LIMITS.get(region, 0.75) for region in Region], np.float32)
GLINT = np.float32(0.4)  # and the most that it may add to any. More would be piping
# By a cloth's level, how firm a drawn fold has to be to show; see `retoucher.relief`.
FIRMNESS = ((30, 110, 220), (0.75, 0.27, 0.16))
DAYLIGHT = (0.8, -0.2)  # see `renderer.lighting`. Darker rims would make cushions of the limbs
PANEL = 1800  # pixels; a larger piece of a garment may well lie in the shade
CALM = 0.05  # off each contrast cue: in photos, part of the contrast is grain and blotches


@torch.no_grad()
def smooth_figure(
    network: UNet, regions: np.ndarray, looks: Mapping[Region, Look], fitted: Fitted | None
) -> Tensor:
    """The renderer's figure (1, 3, H, W), with grey for each fabric."""
    photo, known = np.zeros((*regions.shape, 3), np.uint8), np.zeros(regions.shape, bool)
    if fitted:
        photo, known = fitted.box.paste(fitted.face.picture), fitted.known
    device = device_of(network)
    labels, cues, given = (
        torch.as_tensor(array, device=device)[None]
        for array in (regions, _cues(looks), np.float32(known[None]))
    )
    face, lamp = to_tensor(photo, device), constant(DAYLIGHT, device)
    masks, used = one_hot(labels, len(Region)), used_width(regions, 4)
    return renderer.render(network, masks, cues, 0 * given, face, given, lamp, used=used)


@torch.no_grad()
def retouched(
    network: UNet,
    smooth: Tensor,
    regions: np.ndarray,
    lines: np.ndarray,
    hems: np.ndarray,
    looks: Mapping[Region, Look],
    seed: int,
) -> np.ndarray:
    """A `smooth_figure` with the retoucher's detail: float (H, W, 3) in [0, 255]."""
    picture = np.ascontiguousarray(smooth[0].permute(1, 2, 0).cpu().numpy()) - BLACK
    here = figure_columns(regions)
    figure, grey = regions[:, here].copy(), smooth[..., here].mean(1, True)
    steps = _steps(figure, lines[:, here], hems[:, here], looks, smooth.device)
    logs = _detail(network, grey, _cues(looks), figure, steps, seed)
    picture[:, here] *= thrice(np.exp(_evened(logs, figure, lines[:, here])))
    return (127.5 * (picture + BLACK + 1)).clip(0, 255)


def _steps(
    regions: np.ndarray,
    lines: np.ndarray,
    hems: np.ndarray,
    looks: Mapping[Region, Look],
    device: torch.device,
) -> Tensor:
    """Hems and drawn folds as the retoucher takes them.

    On skin a line would cast a stain, so only the upright ones count, which part two legs.
    """
    firmness = np.full(len(Region), FIRMNESS[1][1], np.float32)
    for region, look in looks.items():
        if cloth := look.fabric:  # a pattern hides a fold as black does
            firmness[region] = np.interp(np.mean(cloth.colour) * (cloth.kind == "plain"), *FIRMNESS)
    legs = regions == Region.LEG
    fused = cv2.erode(np.uint8(regions > 0), np.ones((15, 11), np.uint8)) > 0  # beyond a touch
    creased, shown = thin(lines | hems), (legs & fused) | ~BARE[regions]
    points, _, _, stride, _ = sided(creased)
    ink, sides = (
        dots(points, 2 * stride, regions.shape),
        lit_sides(creased, layers_at(hems, regions)),
    )
    firm = firmness[regions] * sparseness(creased) * shown
    maps = ink[None], sides * firm * np.where(legs, np.square(sides[1] ** 2), 1)
    return retoucher.relief(*(torch.as_tensor(each, device=device)[None] for each in maps))


def _detail(
    network: UNet,
    grey: Tensor,
    cues: np.ndarray,
    regions: np.ndarray,
    steps: Tensor,
    seed: int,
) -> np.ndarray:
    """The retoucher's logarithms of brightness (H, W) for a smooth figure."""
    contrast = torch.as_tensor(cues[regions, 3] - np.float32(CALM) * (regions > 0))
    masks = one_hot(torch.as_tensor(regions, device=grey.device)[None], len(Region))
    hints = retoucher.hints(grey, masks, contrast.to(grey)[None, None], steps)
    learned = retoucher.retouch(network, hints, torch.Generator().manual_seed(seed))
    known = ~np.isin(regions, (Region.BACKGROUND, *FEATURES))  # it has seen no faces
    logs = learned[0, 0].log().cpu().numpy()
    grit = (logs - cv2.medianBlur(logs, 3)) * (regions != Region.HAIR)  # critics like too much
    logs = _local(logs - 0.75 * grit, known)
    limits = LIMITS.take(regions)
    limits = np.where(logs > 0, np.minimum(limits, GLINT), limits)
    return limits * np.tanh(logs / limits)


def _evened(logs: np.ndarray, regions: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """A cuff, a lapel or a pocket is of the same cloth as the rest, and gets no tone of its own."""
    edges = cv2.morphologyEx(regions, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    free = (STROKE_OF.take(regions) == Stroke.GARMENT) & ~lines
    _, panels = cv2.connectedComponents((free & ~edges).view(np.uint8), connectivity=4)
    areas = np.bincount(panels.ravel())
    cut = (areas < PANEL) & (
        np.bincount(panels[cv2.dilate(np.uint8(lines), None) > 0], None, len(areas)) > 0
    )
    tones = cut * np.bincount(panels.ravel(), logs.ravel()) / (areas + 1)
    return logs - 0.8 * blurred_within(np.float32(tones).take(panels), panels > 0, 3) * free


def _local(logs: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A light's detail within a mask. Step after lit step would leave one side of a body dark."""
    return mask * (logs - 0.65 * blurred_within(logs, mask, 25))


def _cues(looks: Mapping[Region, Look]) -> np.ndarray:
    """Each region's colour and contrast, (18, 4)."""
    cues = np.zeros((len(Region), 4), np.float32)
    cues[Region.BACKGROUND] = 1, 1, 1, -1.53  # white, and as flat as `colour_cues` can report
    for region, look in looks.items():
        cues[region] = look.cue
        if look.fabric:  # dark cloth shines, so keep the tone. Pale cloth would get no folds.
            cues[region, :3] = np.clip(np.mean(look.fabric.colour) / 127.5 - 1, -0.4, 0)
        if look.fabric or region in (Region.BAG, Region.SHOE):
            cues[region, 3] = renderer.PLAIN
    return cues
