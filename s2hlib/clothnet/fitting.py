"""Fitting a body to a sketch (Section 3), so that it shows the person and not their clothes.

The body must lie inside the person, and cover their skin. Sleeves and trousers say where a limb
is, but never how thick. A skirt, or a coat below the waist, says nothing at all.
"""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from s2hlib.clothnet.body import CROWN, LIMITS, SHAPE, SOLE, SPREADS, Body, Placed, chains
from s2hlib.clothnet.labels import REGION_OF, SIZE, Part
from s2hlib.labels import HEAD, Region
from s2hlib.training import adam

ARMS, LEGS = (Part.LEFT_ARM, Part.RIGHT_ARM), (Part.LEFT_LEG, Part.RIGHT_LEG)
SLEEVED = (Region.TOP, Region.OUTER, Region.DRESS)
POINTS = 48  # that are taken from each kind of evidence
# Regions, the parts that may lie under them, how loosely in heads, and how much that counts.
SKIN = (
    ((Region.FACE, Region.GLASSES), (Part.HEAD,), -0.02, 2.0),
    ((Region.ARM,), ARMS, -0.02, 1.5),
    ((Region.LEG, Region.LEGWEAR), LEGS, -0.02, 2.0),
)
CLOTHES = (
    ((Region.SHOE,), LEGS, 0.0, 1.5),
    ((Region.TROUSERS,), (*LEGS, Part.TORSO), 0.0, 1.5),
    ((*SLEEVED, Region.TORSO_SKIN), (*ARMS, Part.TORSO), 0.04, 1.5),
)

_ARMS = {"hanging": (8, 3), "folded": (10, -85), "on hip": (32, -40), "raised": (25, 190)}
_TRIED = [(kind, kind) for kind in ("hanging", "folded", "on hip")]
_TRIED += [("hanging", "folded"), ("hanging", "raised")]
_TRIED += [("folded", "hanging"), ("raised", "hanging")]
STARTS = [Body(*_ARMS[left], *_ARMS[right]) for left, right in _TRIED]
STARTS += [Body(left_thigh=-7, left_shin=-10, right_thigh=-7, right_shin=-10)]
STARTS += [Body(left_thigh=12, left_shin=16, right_thigh=12, right_shin=16, turn=65)]


def _evidence(regions: np.ndarray) -> dict[str, np.ndarray]:
    """All that the fit sees of one person."""
    rows, columns = np.nonzero(regions)
    heads = np.nonzero(np.isin(regions, HEAD))[0]
    top = (heads if heads.size else rows).min() + 1 + 4 * (regions == Region.HAT).any()
    head = max(rows.max() + 1 - top, 8) / (SOLE - CROWN)
    y = top - CROWN * head
    x = np.median(columns[np.argsort(abs(rows - (y - 1.5 * head)))[: len(rows) // 5 + 1]]) + 0.5
    below_waist = np.arange(len(regions))[:, None] > y - 0.8 * head
    telling = regions * ~(np.isin(regions, SLEEVED) & below_waist)
    points, counts = [], []
    for kinds, *_ in (*SKIN, *CLOTHES):
        found = np.argwhere(np.isin(telling, kinds))[:, ::-1] + 0.5
        order = np.random.default_rng(0).permutation(len(found))
        points.append(np.resize(found[order], (POINTS, 2)))
        counts.append(min(1, len(found) / 150))
    inside, outside = (ndimage.distance_transform_edt(m) for m in (regions > 0, regions == 0))
    seen = {"place": (x, y, head), "points": points, "counts": counts, "depth": inside - outside}
    return {key: np.array(value, np.float32) for key, value in seen.items()}


def _discs(values: Tensor) -> tuple[Tensor, Tensor]:
    """Closely spaced discs (B, N, 3) on the sketch, and the part (N,) that each belongs to."""
    discs, parts = [], []
    for part, chain in chains(values[:, :-3]):
        count = (4 if part in (*ARMS, *LEGS) else 2) * (chain.shape[1] - 1) + 1
        discs.append(F.interpolate(chain.mT, count, mode="linear", align_corners=True).mT)
        parts += [part] * count
    place, head = F.pad(values[:, None, -3:-1], (0, 1)), values[:, None, -1:]
    return torch.cat(discs, 1) * head + place, torch.tensor(parts)


def _gaps(points: Tensor, discs: Tensor) -> Tensor:
    """How far each point (B, P, 2) lies outside the nearest of some discs (B, N, 3)."""
    with torch.no_grad():
        nearest = (torch.cdist(points, discs[..., :2]) - discs[:, None, :, 2]).argmin(2)
    chosen = discs.gather(1, nearest[..., None].expand(-1, -1, 3))
    return (points - chosen[..., :2]).norm(dim=2) - chosen[..., 2]


def misfit(values: Tensor, seen: dict[str, Tensor]) -> Tensor:
    """How badly bodies (B, 21 + 3), with their places, explain the people: (B,)."""
    head, points = seen["place"][:, 2:], seen["points"]
    is_shape = torch.tensor([name in SHAPE[:3] for name in LIMITS] + [False, False, True])
    both, parts = _discs(torch.cat([values, torch.where(is_shape, values.detach(), values)]))
    discs, fixed_shape = both.chunk(2)

    def robust(pixels: Tensor) -> Tensor:
        return (pixels.relu() / head / 0.12).square().log1p()

    grid = 2 * discs[:, :, None, :2] / torch.tensor(SIZE[::-1]) - 1
    depth = F.grid_sample(seen["depth"][:, None], grid, "bilinear", "border", False)[:, 0, :, 0]
    total = 8 * robust(discs[..., 2] + 0.7 - depth).mean(1)
    for index, (_, under, slack, weight) in enumerate((*SKIN, *CLOTHES)):
        chosen = discs if index < len(SKIN) else fixed_shape
        gaps = _gaps(points[:, index], chosen[:, torch.isin(parts, torch.tensor(under))])
        gaps = gaps - slack * head
        total = total + weight * seen["counts"][:, index] * robust(gaps).mean(1)
    for limbs, index in ((ARMS, 1), (LEGS, 3)):  # a limb ends in a hand or a shoe, if any shows
        ends = torch.stack([fixed_shape[:, parts == limb][:, -1, :2] for limb in limbs], 1)
        gaps = _gaps(ends, F.pad(points[:, index], (0, 1)))
        total = total + 0.12 * seen["counts"][:, index] * robust(gaps.clamp(max=20)).mean(1)
    return total


@torch.enable_grad()
def _descend(start: Tensor, offsets: Tensor, seen: dict[str, Tensor], steps: int) -> list[Tensor]:
    """Improve offsets from `start`, in units of the prior. Gives them, the bodies and the costs."""
    spread = torch.tensor([*SPREADS, 6, 3, 0.5])
    low, high = torch.tensor([*LIMITS.values(), *[(-1e3, 1e3)] * 3]).T
    offsets = offsets.clone().requires_grad_()
    optimizer = adam([offsets], 0.2, 0.7)
    for step in range(steps):
        values = (start + spread * offsets).clamp(low, high)
        cost = misfit(values, seen) + 0.03 * offsets.square().sum(1)
        optimizer.param_groups[0]["lr"] = 0.2 * (1 - step / steps)
        optimizer.zero_grad()
        cost.sum().backward()
        optimizer.step()
    return [offsets.detach(), values.detach(), cost.detach()]


def fit_bodies(sketches: np.ndarray, guesses: Sequence[Body] | None = None) -> list[Placed]:
    """The body in each sketch or region map (B, 256, 128).

    Gradient descent cannot fold an arm, so it tries all the `STARTS`, unless each has a guess.
    """
    found = [_evidence(regions) for regions in REGION_OF[sketches]]
    seen = {key: torch.from_numpy(np.stack([each[key] for each in found])) for key in found[0]}
    tries = [guesses] if guesses else [[body] * len(found) for body in STARTS]
    poses = torch.tensor([[astuple(body) for body in bodies] for bodies in tries]).float()
    starts = torch.cat([poses, seen["place"].expand(len(tries), -1, -1)], 2).flatten(0, 1)
    repeated = {key: torch.cat([value] * len(tries)) for key, value in seen.items()}
    offsets, _, costs = _descend(starts, torch.zeros_like(starts), repeated, 16)
    costs[len(found) :] += 0.15  # most people just stand
    best = costs.view(len(tries), -1).argmin(0) * len(found) + torch.arange(len(found))
    _, values, _ = _descend(starts[best], offsets[best], seen, 40)
    return [_placed(row) for row in values.tolist()]


def _placed(values: list[float]) -> Placed:
    low, high = np.array([*LIMITS.values()]).T  # again, for single precision may overstep them
    return Placed(Body(*np.clip(values[:-3], low, high).tolist()), *values[-3:])
