"""How a surface answers to light, and how film answers to the surface."""

import cv2
import numpy as np

from s2hlib.fabric import Fabric
from s2hlib.ink import strongest

SHEEN = 35.0  # grey levels that all cloth reflects, which is why folds show in black
TOE = 0.4  # of a shadow is kept where it loses that sheen, or dark cloth would get black stains
WHITEST = 230  # white cloth has to show against white paper, and needs room for highlights
FLARE = ((0, 45), (15, 0))  # by its level, what is added to black cloth, to make room for shadows
KNEE = 228  # the level above which highlights are squeezed
CRISP, FAINT = 0.6, 0.05  # the share that is added to fine detail, and how little is noise
# By a cloth's level, how strongly light shows. Dark cloth shines, so its highlights count most.
CONTRAST = ((20, 110, 235), (1.25, 1.05, 0.95))
MATTE = ((30, 120, 235), (1.0, 0.8, 0.8))
# By a dye's brightest channel, the extra depth of form that makes up for squeezed highlights.
PASTEL = ((190, 235), (0, 0.4))
SHADOWED = ((40, 110), (0.6, 1))  # by its level, how deep its shaded side is, short of black
BUSY = 1.3  # the contrast under a pattern, which hides folds
# And how much its folds light each other up, which keeps deep shadows off pale cloth.
BOUNCE = ((50, 140, 240), (0.1, 1.0, 4.0))
# And how dark a chink is, into which little light bounces.
CHINKS = ((120, 235), (1.0, 0.65))


def blurred_within(logs: np.ndarray, mask: np.ndarray, reach: int) -> np.ndarray:
    """The broad part of a light (H, W), from the pixels under a mask alone."""
    weight, box = mask.astype(np.float32), (reach, reach)
    total, share = (cv2.blur(cv2.blur(x, box), box) for x in (logs * weight, weight))
    return total / (share + 1e-6)


def crisp(logs: np.ndarray) -> np.ndarray:
    """A light's logarithms (H, W) with harder edges. Faint detail is partly noise, and is left."""
    detail = logs - cv2.GaussianBlur(logs, (0, 0), 1.3)
    return logs + CRISP * detail * detail**2 / (detail**2 + FAINT**2)


def on_cloth(folds: np.ndarray, form: np.ndarray, fabric: Fabric) -> np.ndarray:
    """Two lights' logarithms (H, W) as they show in a fabric's red, green and blue, (H, W, 3).

    Light bounces about in `folds`, and is dyed at each bounce. So white has no deep shadows there,
    and pink has shadows of a deeper pink, not of grey. The body's broad `form` keeps its depth.
    """
    tone = float(np.mean(fabric.colour))
    bounces = np.interp(0.6 * np.array(fabric.colour) + 0.4 * tone, *BOUNCE).tolist()
    pastel = min(np.ptp(fabric.colour) / 30, 1) * np.interp(max(fabric.colour), *PASTEL)
    form = np.maximum(form, float(np.interp(tone, *SHADOWED)) * form) * (1 + float(pastel))
    lit, shade = form + np.maximum(folds, 0), np.minimum(folds, 0)
    logs = cv2.merge([lit - np.log(1 - bounce * shade) / bounce for bounce in bounces])
    logs *= float(np.interp(tone, *CONTRAST)) if fabric.kind == "plain" else BUSY
    return np.minimum(logs, float(np.interp(tone, *MATTE)) * logs)


def in_chinks(logs: np.ndarray, fabric: Fabric) -> np.ndarray:
    """The logarithms of the light along seams and pleats, as they show on a fabric."""
    return logs * float(np.interp(np.mean(fabric.colour), *CHINKS))


def flare(fabric: Fabric) -> np.float32:
    """The grey levels that a plain fabric gains. At 0, black cloth could show no fold."""
    return np.float32(np.interp(np.mean(fabric.colour), *FLARE) * (fabric.kind == "plain"))


def exposed(pixels: np.ndarray, light: np.ndarray) -> np.ndarray:
    """Colours (H, W, 3) in [0, 255] under a light that is usually 1.

    Highlights roll off, as on film. All channels do so together, or tan would turn yellow.
    """
    if pixels.max() > WHITEST:
        pixels = pixels * thrice(WHITEST / np.maximum(strongest(pixels), np.float32(WHITEST)))
    lit = pixels * light
    lit = np.maximum(lit + SHEEN / 2 * (light**2 - 1), TOE * lit)
    peaks = strongest(lit)
    peak = peaks[bright := peaks > KNEE][:, None]
    kept = (KNEE + (252 - KNEE) * np.tanh((peak - KNEE) / (252 - KNEE))) / peak
    paler = (1 - kept) * kept * peak  # light that has no room turns a colour towards white
    lit[bright] = lit[bright] * kept**2 + paler
    return lit


def thrice(plane: np.ndarray) -> np.ndarray:
    """A map (H, W) in three channels, which NumPy multiplies far faster than it broadcasts."""
    return cv2.merge([plane] * 3)
