"""Style mixing: early styles from one person, late styles from another (Section III-B)."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Cuts:
    """Sketch2Human's three cuts. Cut k takes the first k styles from the geometry code."""

    appearance: int  # all of the reference's look, at some cost in shape
    output: int  # the compromise that makes the picture
    geometry: int  # all of the drawn shape, at some cost in look


CUTS = {18: Cuts(6, 8, 10), 14: Cuts(5, 6, 7)}  # by the generator's number of styles


def cuts_for(styles: int) -> Cuts:
    """The preset for any depth. A style's number fixes its resolution, so 16 are cut like 18."""
    if styles >= 14:
        return CUTS.get(styles, CUTS[18])
    return Cuts(styles // 2 - 1, styles // 2, styles // 2 + 1)


def mix(geometry: Tensor, appearance: Tensor, cut: int | Tensor) -> Tensor:
    """Join codes (B, styles, w_dim) at a cut, or at one cut for each person, (B, 1, 1)."""
    layers = torch.arange(geometry.shape[1], device=geometry.device)[:, None]
    return torch.where(layers < cut, geometry, appearance)
