"""Doodles lie where people put them, and come as often as they are asked for."""

import torch

from s2hlib.data.doodles import doodles
from s2hlib.data.mannequin import Figure, Head, render
from s2hlib.device import seeded
from s2hlib.labels import Region


def test_doodles_cover_hat_hair_and_dress_and_spare_the_face():
    regions = torch.as_tensor(render(Figure(head=Head(hat="toque"))).regions).expand(2, -1, -1)
    with seeded(0):
        never, always = doodles(regions, torch.tensor([0.0, 1.0]).view(2, 1, 1))
    marked = set(regions[0][always].tolist())
    assert not never.any() and {Region.HAT, Region.HAIR, Region.DRESS} <= marked
    assert marked.isdisjoint({Region.BACKGROUND, Region.FACE})
