"""Bare skin, held to its owner's tone and to the range of light that skin has in photos."""

from collections.abc import Mapping

import cv2
import numpy as np

from s2hlib.frame import figure_columns
from s2hlib.guided.exposure import blurred_within
from s2hlib.guided.wardrobe import Look
from s2hlib.labels import Region

BLUSH = (0.84, 1.06, 1.17)  # red light travels furthest under skin, so its shadows are warm
SHINE = (-0.14, 0.02, 0.16)  # a highlight has the colour of the sky
RUDDY = (0.03, -0.075, -0.055)
FILL = 0.3  # the share of broad light that legs and necks lose, or they look airbrushed
# By the skin's level, how much is added to its highlights: they show most on dark skin.
LUSTRE = ((70, 150), (0.35, 0.0))


def toned(
    painted: np.ndarray,
    light: np.ndarray,
    regions: np.ndarray,
    looks: Mapping[Region, Look],
    bones: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """A figure (H, W, 3) and its light's logarithms (H, W), changed on the limbs and the torso.

    Skin is ruddy where `bones` (H, W) lie close under it, and paler where it shines.
    """
    painted, light, here = painted.copy(), light.copy(), figure_columns(regions)
    picture, logs, regions = painted[:, here], light[:, here], regions[:, here]
    levels = np.log(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) + 20) + logs
    gains = np.zeros((*regions.shape, 4), np.float32)
    for skin in (Region.ARM, Region.LEG, Region.TORSO_SKIN):
        if not (part := regions == skin).any():
            continue
        tone = looks[skin].colour
        broad = blurred_within(levels, part, 3)[part] - np.median(levels[part])
        lustre, fill = np.interp(tone.mean(), *LUSTRE), FILL * (skin != Region.ARM)
        logs[part] += (lustre * (broad > 0) - fill) * broad
        picture[part] *= np.exp(np.outer(broad.clip(0, 0.3), SHINE))
        if bones is not None and skin != Region.TORSO_SKIN:
            picture[part] *= np.exp(np.outer(bones[:, here][part], RUDDY))
        lit = np.median(picture[part] * np.exp(np.outer(logs[part], BLUSH)), 0)
        gains[part] = *(tone + 1) / (lit + 1), 1
    bare = gains[..., 3] > 0
    near = cv2.blur(gains, (15, 15))[bare]  # or a bare shoulder would show a seam
    picture[bare] *= near[:, :3] / near[:, 3:]
    return painted, light
