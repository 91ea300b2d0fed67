"""Generated heads, for pictures whose reference shows no face, or that have no reference."""

from functools import lru_cache

import cv2
import numpy as np
import torch

from s2hlib.guided.face import pose_of
from s2hlib.guided.tones import skin_tone
from s2hlib.labels import SKIN, Region
from s2hlib.latent import on_white
from s2hlib.reference import Reference
from s2hlib.stylegan.generator import Generator

CANDIDATES = 6
TRUNCATION = 0.75
SHARPER = 0.7  # a head is shown at about twice its size
# Skin and hair, by the seed. The generator's own heads all drift towards CCP's average.
COLOURINGS = (
    ((188, 138, 112), (74, 46, 32)),
    ((140, 92, 66), (30, 24, 24)),
    ((198, 150, 124), (164, 126, 82)),
    ((184, 136, 106), (36, 28, 26)),
    ((196, 144, 120), (122, 62, 36)),
    ((170, 118, 86), (50, 34, 28)),
    ((108, 70, 52), (26, 22, 22)),
)


@lru_cache(1)
@torch.no_grad()
def stranger(generator: Generator, seed: int, kin: Reference | None = None) -> Reference:
    """A head for this seed. Of a few, the one that fits any drawing: uncovered, and facing us.

    It takes the skin tone of `kin`, if they show any skin.
    """
    people = generator(generator.sample(CANDIDATES, TRUNCATION, seed))
    maps = people.regions.byte().cpu().numpy()

    def awkwardness(regions: np.ndarray) -> float:
        pose = pose_of(regions)
        covered = np.isin(regions, (Region.HAT, Region.GLASSES)).sum()
        return abs(pose.turn) + 5 * covered / pose.area if pose else np.inf

    best = int(np.argmin([awkwardness(regions) for regions in maps]))
    inside = cv2.erode(np.uint8(maps[best] > 0), np.ones((5, 5)))  # the rim fades into white
    head = Reference(on_white(people)[best], maps[best] * inside)
    skin, hair = np.array(COLOURINGS[seed % len(COLOURINGS)]) / 127.5
    if kin is not None and kin.shows(Region.ARM):
        skin = skin_tone(kin, Region.TORSO_SKIN) / 127.5
    tints = np.ones((len(Region), 3), np.float32)
    tints[list(SKIN)] = skin / (head.cues[Region.FACE, :3] + 1)
    tints[Region.HAIR] = hair / (head.cues[Region.HAIR, :3] + 1)
    tinted = head.photo * cv2.GaussianBlur(tints[head.regions], (0, 0), 1.5)
    tinted += SHARPER * (tinted - cv2.GaussianBlur(tinted, (0, 0), 1))
    return Reference(tinted.clip(0, 255).astype(np.uint8), head.regions)
