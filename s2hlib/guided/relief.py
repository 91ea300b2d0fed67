"""Light that follows from the drawing itself: round forms, creases, and one layer over another.

Light is given as the logarithm (H, W) of a brightness factor, so that its parts add up. Lengths
are in pixels of the layout, and directions are given down and then across.
"""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from s2hlib.drawing import thin
from s2hlib.edges import doubled_slopes
from s2hlib.guided.curves import MIDDLE, along, strides, trace
from s2hlib.guided.outlines import beside
from s2hlib.labels import Region

LIT = (-0.55, -0.83)  # towards the light
# Innermost first. Each casts a shadow on those before it.
_LAYERS = (
    "LEG LEGWEAR TORSO_SKIN SHOE TROUSERS SKIRT DRESS TOP BELT OUTER SCARF BAG ARM FACE GLASSES "
    "HAIR HAT BACKGROUND"
)
LAYER = np.array([_LAYERS.split().index(region.name) for region in Region], np.uint8)
# A cross-section, as smudges: each one's offset to the light, blur and brightness.
Section = tuple[tuple[float, float, float], ...]
FOLD = ((0.9, 0.6, 0.2), (-0.5, 0.6, -0.5), (-1.8, 1.0, -0.2))  # of a fold's edge
TAPER = 9  # the length over which a fold dies away
CROWDED = (0.085, 0.17)  # shares of ink between which folds fade into a pattern
_NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.float32)


def inflated(stiffness: np.ndarray) -> np.ndarray:
    """The height (H, W) of a balloon that is held down where `stiffness` (H, W) is high.

    Its square u solves ∇²u = stiffness · u - 2, so a strip with stiff sides becomes a half tube.
    Jacobi's iteration comes near it on coarse grids first, since news travels a cell at a step.
    """
    height, width = stiffness.shape
    u = np.zeros((1, 1), np.float32)
    for cell, steps in ((8, 80), (4, 40), (2, 20), (1, 8)):
        size = -(-width // cell), -(-height // cell)
        share = 1 / (4 + cell**2 * cv2.resize(stiffness, size, interpolation=cv2.INTER_AREA))
        u = cv2.resize(u, size)
        for _ in range(steps):
            u = cv2.filter2D(u, -1, _NEIGHBOURS, None, (1, 1), 2 * cell**2, cv2.BORDER_CONSTANT)
            u *= share
    return np.sqrt(u)


def roundness(stiffness: np.ndarray, gloss: np.ndarray | float) -> np.ndarray:
    """Lambert's law on the `inflated` figure in a bright room, and a highlight of some `gloss`."""
    height = cv2.GaussianBlur(inflated(stiffness), (0, 0), 1.2)
    down, across = cv2.Sobel(height, -1, 0, 1) / 8, cv2.Sobel(height, -1, 1, 0) / 8
    facing = (1 - 0.25 * (LIT[0] * down + LIT[1] * across)) / np.sqrt(1 + down**2 + across**2)
    mirrored = np.exp(-6 * ((down + 0.5 * LIT[0]) ** 2 + (across + 0.5 * LIT[1]) ** 2))
    return np.log(0.5 + 0.5 * facing.clip(0)) + gloss * mirrored


def normals(lines: np.ndarray) -> np.ndarray:
    """Directions (2, H, W) that cross the nearest line towards the light."""
    sine, cosine = (
        cv2.blur(x, (11, 11)) for x in doubled_slopes(cv2.GaussianBlur(lines, (0, 0), 1))
    )
    angle = np.arctan2(sine, cosine) / 2
    normal = np.stack([np.sin(angle), np.cos(angle)])
    return normal * np.sign(LIT[0] * normal[0] + LIT[1] * normal[1])


def lit_sides(lines: np.ndarray, layers: np.ndarray | None = None) -> np.ndarray:
    """Directions (2, H, W) to the bright side of the nearest line, for a few pixels around it."""
    points, normal, *_ = sided(lines, layers)
    down, across = (cv2.GaussianBlur(dots(points, n, lines.shape), (0, 0), 1.5) for n in normal)
    length = np.sqrt(down**2 + across**2)  # cv2.magnitude's last bit depends on memory alignment
    return np.stack([down, across]) / (length + 1e-5)


class Sided(NamedTuple):
    """Points along lines."""

    points: np.ndarray  # (2, N)
    normal: np.ndarray  # (2, N): the way to the lit side
    ending: np.ndarray  # (N,): 1 at a curve's end, and 0 well within it
    stride: np.ndarray  # (N,): the length of line that each stands for
    curves: list[tuple[np.ndarray, np.ndarray]]  # each one whole, with its normals: both (n, 2)


def sided(lines: np.ndarray, layers: np.ndarray | None = None) -> Sided:
    """The curves in `lines`, and the lit side of each.

    That side is the light's. A curve keeps one side, or its shadow would jump. But a line between
    two `layers` (H, W), numbered outwards from 1, is lit on the outer one.
    """
    found = _sided((lines > 0).tobytes(), lines.shape)
    if layers is None:
        return found
    lit, shaded = (along(layers, (found.points + way * found.normal).T) for way in (2.5, -2.5))
    return found._replace(normal=np.where((lit > 0) & (lit < shaded), -found.normal, found.normal))


@lru_cache(1)  # the retoucher and three rules ask about the same lines
def _sided(lines: bytes, size: tuple[int, ...]) -> Sided:
    middle, rows = thin(np.frombuffer(lines, bool).reshape(size)), [np.zeros((0, 6))]
    curves = []
    for curve in trace(middle):
        normal, steps = beside(curve, closed=False), np.arange(len(curve))
        normal *= 1 if (normal @ LIT).sum() > 0 else -1
        ending = (1 - np.minimum(steps, steps[::-1]) / TAPER).clip(0)
        rows.append(np.column_stack([curve + MIDDLE, normal, ending, strides(curve)]))
        curves.append((curve, normal))
    table, inked = np.concatenate(rows), cv2.dilate(middle, np.ones((5, 5), np.uint8))
    table = table[along(inked, table[:, :2]) > 0].T  # a curve jumps gaps, and its shadow does not
    table.flags.writeable = False
    return Sided(table[:2], table[2:4], table[4], table[5], curves)


def sparseness(lines: np.ndarray) -> np.ndarray:
    """A weight (H, W) that falls where thin `lines` crowd, since hatching is no heap of folds."""
    crowd = cv2.blur(cv2.blur(np.float32(lines), (21, 21)), (21, 21))
    return ((CROWDED[1] - crowd) / (CROWDED[1] - CROWDED[0])).clip(0.3, 1)


def creases(lines: np.ndarray, anchors: np.ndarray, layers: np.ndarray | None = None) -> np.ndarray:
    """Thin `lines` as the hard edges of folds: a lit lip, and a shadow beside it."""
    near, normal, depth = traced(lines, anchors, layers)
    light = smudged(near, normal * depth.clip(0.5, 1), depth, FOLD, lines.shape)
    return 0.35 * np.tanh(light / 0.35)


def smudged(
    points: np.ndarray,
    normal: np.ndarray,
    depth: np.ndarray,
    section: Section,
    size: tuple[int, ...],
) -> np.ndarray:
    """The light (*size) of a cross-section that is drawn along `points` (2, N)."""
    light = np.zeros(size, np.float32)
    for offset, blur, amount in section:
        light += cv2.GaussianBlur(
            dots(points + offset * normal, amount * depth, size), (0, 0), blur
        )
    return light


def traced(
    lines: np.ndarray, anchors: np.ndarray, layers: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points and directions of `sided`, and the depth (N,) of the fold at each.

    A fold dies away towards a free end, and not towards one that meets the mask `anchors`.
    """
    points, normal, ending, stride, _ = sided(lines, layers)
    held = 8 * along(cv2.blur(np.float32(anchors), (13, 13)), points.T)
    depth = np.minimum(1.1 - ending**2 + held, 1) * along(sparseness(lines), points.T)
    return points, normal, depth * stride


def dots(points: np.ndarray, weights: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """A map with weights (N,) added at points (2, N), each shared among its four nearest pixels."""
    corner = np.floor(points)
    (down, across), steps = points - corner, np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
    shares = np.stack([1 - down, down])[steps[0]] * np.stack([1 - across, across])[steps[1]]
    pixels = np.ravel_multi_index(
        tuple(corner.astype(int)[:, None] + steps[..., None]), size, "clip"
    )
    found = np.bincount(pixels.ravel(), (shares * weights).ravel(), size[0] * size[1])
    return found.reshape(size).astype(np.float32)


def layers_at(hems: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """The layers on either side of some `hems` (H, W), for `sided`. Elsewhere they are 0."""
    return (
        (LAYER.take(regions) + 1)
        * (regions > 0)
        * cv2.dilate(np.uint8(hems), np.ones((7, 7), np.uint8))
    )


def overlaps(regions: np.ndarray) -> np.ndarray:
    """The shadows of a chin on a neck, a lapel on a shirt, and a hem on whatever lies under it."""
    layer, bare = LAYER[regions] * (regions > 0), np.isin(regions, (Region.ARM, Region.TORSO_SKIN))

    def beyond(down: float, across: float) -> tuple[np.ndarray, np.ndarray]:
        """The layer so far up and to the left, and whether it counts: a shoulder has no seam."""
        other, also = (np.roll(x, (round(down), round(across)), (0, 1)) for x in (layer, bare))
        return other, (other > 0) & ~(bare & also)

    under, counts = beyond(-2, -2)
    light = np.float32(0.15) * (counts & ~bare & (under < layer))  # the lit lip of the upper layer
    for reach, (down, across) in product((1, 2, 4, 7), ((1, 0), (0.8, 0.8), (0, 0.7), (0.3, -0.4))):
        over, counts = beyond(reach * down, reach * across)
        light -= np.float32(0.056) * (counts & (over > layer))
    return cv2.GaussianBlur(light, (0, 0), 0.8)


def overhangs(regions: np.ndarray) -> np.ndarray:
    """The long, soft shade of what stands well out: a hem over thighs, a brim behind a head."""

    def below(over: np.ndarray, length: int) -> np.ndarray:
        """How much of `over` lies in the `length` rows above each pixel. Near rows count most."""
        ramp = np.linspace(0, 2 / length, length, dtype=np.float32)[:, None]
        return cv2.blur(cv2.filter2D(np.float32(over), -1, ramp, anchor=(0, length - 1)), (7, 3))

    legs, hat = np.isin(regions, (Region.LEG, Region.LEGWEAR)), regions == Region.HAT
    light = -0.3 * legs * below(np.isin(regions, (Region.SKIRT, Region.DRESS, Region.OUTER)), 56)
    if hat.any() and (head := np.isin(regions, (Region.HAIR, Region.FACE))).any():
        near = cv2.GaussianBlur(below(head, 16), (0, 0), 9, sigmaY=2)
        light -= 0.8 * hat * np.tanh(4 * near)
    return light.astype(np.float32)
