"""Generated heads, for pictures whose reference shows no face, or that have no reference."""

import numpy as np
import torch

from s2hlib.guided.face import pose_of
from s2hlib.labels import SKIN, Region
from s2hlib.latent import on_white
from s2hlib.reference import Reference
from s2hlib.stylegan.generator import Generator

CANDIDATES = 6
TRUNCATION = 0.7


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
    head = Reference(on_white(people)[best], maps[best])
    if kin is None or not kin.shows(Region.ARM):
        return head
    tint = (kin.cues[Region.ARM, :3] + 1) / (head.cues[Region.FACE, :3] + 1)
    tinted = np.where(np.isin(head.regions, SKIN)[..., None], head.photo * tint, head.photo)
    return Reference(tinted.clip(0, 255).astype(np.uint8), head.regions)
