"""The lit figure under the cloth: the renderer for its form, the retoucher for its detail."""

from collections.abc import Mapping

import cv2
import numpy as np
import torch
from torch import Tensor

from s2hlib import renderer, retoucher
from s2hlib.device import device_of, one_hot, to_tensor
from s2hlib.drawing import thin
from s2hlib.guided.face import FEATURES
from s2hlib.guided.folds import folds
from s2hlib.guided.hands import fingers
from s2hlib.guided.head import Fitted
from s2hlib.guided.wardrobe import Look
from s2hlib.labels import SKIN, STROKE_OF, Region, Stroke
from s2hlib.nets.unet import UNet
from s2hlib.retoucher import BLACK
from s2hlib.statistics import paint
from s2hlib.strokes import borders

LIT = (-0.75, -0.66)  # down and across: a drawn line is a step whose upper or left side is lit
SEAM = 0.32  # the share of light that is lost in the line itself, which is finer than nets paint
RIM = 0.26  # at an outline, where a body turns away from us
OVERHANG = 0.18  # and on skin just under a hem


@torch.no_grad()
def shade(
    networks: tuple[UNet, UNet],
    regions: np.ndarray,
    lines: np.ndarray,
    looks: Mapping[Region, Look],
    fitted: Fitted | None,
    seed: int,
) -> np.ndarray:
    """Run renderer and retoucher, with grey for each fabric: float (H, W, 3) in [0, 255]."""
    photo, known = np.zeros((*regions.shape, 3), np.uint8), np.zeros(regions.shape, bool)
    if fitted:
        photo, known = fitted.box.paste(fitted.face.picture), fitted.known
    device, colours = device_of(networks[0]), _cues(looks)
    labels, cues, given = (
        torch.as_tensor(array, device=device)[None]
        for array in (regions, colours, np.float32(known[None]))
    )
    masks = one_hot(labels, len(Region))
    smooth = renderer.render(networks[0], masks, cues, 0 * given, to_tensor(photo, device), given)
    picture = np.ascontiguousarray(smooth[0].permute(1, 2, 0).cpu().numpy()) - BLACK

    # Half of the frame is empty. The retoucher's levels need a width that halves four times.
    left, right = np.flatnonzero(regions.any(0))[[0, -1]] // 16 * 16
    here = slice(left, right + 16)
    masks, grey = masks[..., here], smooth[..., here].mean(1, True)
    picture[:, here] *= _detail(
        networks[1], grey, masks, cues, regions[:, here].copy(), lines[:, here], seed
    )[..., None]
    if (limbs := np.isin(regions, (Region.ARM, Region.LEG))).any():  # shading must not shift a tone
        wanted = colours[regions[limbs], :3].mean(0) - BLACK
        picture[limbs | (regions == Region.TORSO_SKIN)] *= wanted / picture[limbs].mean(0)
    return (127.5 * (picture + BLACK + 1)).clip(0, 255)


def _detail(
    network: UNet,
    grey: Tensor,
    masks: Tensor,
    cues: Tensor,
    regions: np.ndarray,
    lines: np.ndarray,
    seed: int,
) -> np.ndarray:
    """Brightness factors (H, W) for a smooth figure: the retoucher's, and those made by rule."""
    cloth, face = STROKE_OF[regions] == Stroke.GARMENT, np.isin(regions, FEATURES)
    hems = borders(torch.as_tensor(regions)[None])[0].numpy()
    hems &= cv2.erode(cloth.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    lines = (hems | lines & ~face).astype(np.float32)
    ink, bright = (
        torch.as_tensor(x, device=grey.device)[None] for x in (lines[None], lit_sides(lines))
    )
    hints = retoucher.hints(grey, masks, paint(cues[..., 3:], masks), retoucher.relief(ink, bright))
    learned = retoucher.retouch(network, hints, torch.Generator().manual_seed(seed))

    gain = _local(learned[0, 0].cpu().numpy(), (regions > 0) & ~face)  # it has seen no faces
    skin = np.isin(regions, SKIN)
    gain = np.where(skin, gain**0.35, gain)  # skin shows every blotch
    seams = cv2.GaussianBlur(thin(lines > 0).astype(np.float32), (0, 0), 0.6)
    gain *= 1 - SEAM * seams * (cloth + 0.5 * skin)
    gain *= np.where(skin & ~face, _rounded(skin, regions > 0), 1)
    gain *= np.where(cloth, _rounded(regions > 0, regions > 0), 1)
    return gain * folds(regions, seed) * fingers(regions, lines)


def _rounded(mask: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Brightness factors for a mask: dim where it turns away, and under what hangs over it."""
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    above = np.roll(person & ~mask, 4, 0).astype(np.float32)
    turning = np.exp(-cv2.GaussianBlur(depth, (0, 0), 1.5) / 5)
    return (1.06 - RIM * turning) * (1 - OVERHANG * cv2.GaussianBlur(above, (0, 0), 2.5))


def lit_sides(lines: np.ndarray) -> np.ndarray:
    """Directions (2, H, W), down and across, that cross the nearest line towards the light."""
    smooth = cv2.GaussianBlur(lines, (0, 0), 1)
    down, across = cv2.Sobel(smooth, -1, 0, 1), cv2.Sobel(smooth, -1, 1, 0)
    # A line's two slopes cancel when averaged, so average their doubled angles.
    sine, cosine = (cv2.blur(x, (11, 11)) for x in (2 * down * across, across**2 - down**2))
    angle = np.arctan2(sine, cosine) / 2
    normal = np.stack([np.sin(angle), np.cos(angle)])
    return normal * np.sign(LIT[0] * normal[0] + LIT[1] * normal[1])


def _local(gain: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A gain's detail within a mask. Step after lit step would leave one side of a body dark."""
    logs, weight = np.log(gain) * mask, mask.astype(np.float32)
    total, share = (cv2.blur(cv2.blur(x, (25, 25)), (25, 25)) for x in (logs, weight))
    return np.exp(logs - 0.7 * weight * total / (share + 1e-6))


def _cues(looks: Mapping[Region, Look]) -> np.ndarray:
    """Each region's colour and contrast, (18, 4)."""
    cues = np.zeros((len(Region), 4), np.float32)
    cues[Region.BACKGROUND] = 1, 1, 1, -1.53  # white, and as flat as `colour_cues` can report
    for region, look in looks.items():
        cues[region] = look.cue
        if look.fabric:  # dark cloth shines and pale cloth casts shadows, so keep the tone
            cues[region, :3] = np.clip(np.mean(look.fabric.colour) / 127.5 - 1, -0.4, 0.4)
            cues[region, 3] = renderer.PLAIN
    return cues
