"""What each parent passes on at each cut: the measurements behind `mixing.CUTS`."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from s2hlib import images, metrics
from s2hlib.device import one_hot
from s2hlib.labels import GARMENTS, Region
from s2hlib.latent import on_white
from s2hlib.pipeline import TRUNCATION, Sketch2Human
from s2hlib.sheets import sheet
from s2hlib.statistics import colour_cues, donors, present, with_stand_ins
from s2hlib.strokes import borders
from s2hlib.stylegan.generator import Generator, Person
from s2hlib.stylegan.mixing import mix

PAIRS = 32


def texture_errors(child: Person, parent: Person) -> list[float]:
    """For each garment, how far its contrast cue is from that of the parent's matching garment.

    Contrast is the logarithm of fine detail: it tells a print from plain cloth, not from another.
    """
    # Borders count as backdrop, or the edge between two garments would pass for a print.
    own, other = (one_hot(p.regions * ~borders(p.regions), len(Region)) for p in (child, parent))
    wanted = with_stand_ins(colour_cues(parent.picture, other), other)
    gaps = (colour_cues(child.picture, own) - wanted)[..., 3].abs()
    matched = present(own) & (donors(other) >= 0)
    return gaps[:, list(GARMENTS)][matched[:, list(GARMENTS)]].tolist()


def likeness(child: Person, parent: Person) -> dict[str, float]:
    """How close people are to their parents: mean mIoU, and median colour and texture errors."""
    ours, theirs = (zip(on_white(p), p.regions.cpu().numpy(), strict=True) for p in (child, parent))
    shapes = []
    colours: list[float] = []
    for own, other in zip(ours, theirs, strict=True):
        shapes.append(metrics.mean_iou(own[1], other[1], list(Region)[1:]))
        colours += metrics.colour_errors(*own, *other).values()
    return {
        "shape": float(np.mean(shapes)),
        "colour": float(np.median(colours or [np.nan])),
        "texture": float(np.median(texture_errors(child, parent) or [np.nan])),
    }


@torch.no_grad()
def inheritance(generator: Generator, geometry: Tensor, appearance: Tensor) -> list[dict[str, Any]]:
    """For every cut, the mixed people's `likeness` to their geometry and appearance parents."""
    parents = {"geometry": generator(geometry), "appearance": generator(appearance)}
    rows = []
    for cut in range(generator.config.styles + 1):
        child = generator(mix(geometry, appearance, cut))
        rows.append({"cut": cut} | {name: likeness(child, p) for name, p in parents.items()})
    return rows


def evaluate(model: Sketch2Human, sheets: Path) -> dict[str, Any]:
    """`inheritance` over pairs of samples, and the mixing grid of the first six."""
    generator = model.latent.generator
    geometry, appearance = generator.sample(2 * PAIRS, TRUNCATION, seed=0).chunk(2)
    cuts = range(generator.config.styles + 1)
    columns = [on_white(generator(mix(geometry[:6], appearance[:6], cut))) for cut in cuts]
    images.save(sheet(np.stack(columns, 1)), sheets / "mixing-grid.png")
    return {"pairs": PAIRS, "seed": 0, "cuts": inheritance(generator, geometry, appearance)}
