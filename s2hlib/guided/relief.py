"""Light that follows from the drawing itself: round forms, creases, and one layer over another.

Light is given as the logarithm (H, W) of a brightness factor, so that its parts add up. Lengths
are in pixels of the layout, and directions are given down and then across.
"""

from itertools import product

import cv2
import numpy as np

from s2hlib.drawing import thin
from s2hlib.edges import doubled_slopes
from s2hlib.ink import points_of
from s2hlib.labels import Region

LIT = (-0.55, -0.83)  # towards the light
# Innermost first. Each casts a shadow on those before it.
_LAYERS = (
    "LEG LEGWEAR TORSO_SKIN SHOE TROUSERS SKIRT DRESS TOP BELT OUTER SCARF BAG ARM FACE GLASSES "
    "HAIR HAT BACKGROUND"
)
LAYER = np.array([_LAYERS.split().index(region.name) for region in Region], np.uint8)
# A fold's edge in cross-section, as smudges: each one's offset to the light, blur and brightness.
FOLD = ((0.9, 0.6, 0.2), (-0.5, 0.6, -0.5), (-1.8, 1.0, -0.2))
PAIRED = 0.0175  # the slope of ink, across a line, that tells of another beside it
CROWDED = (0.085, 0.17)  # shares of ink between which folds fade into a pattern
_SQUARE = np.ones((3, 3), np.uint8)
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
    normal = np.stack(cv2.polarToCart(np.ones_like(sine), cv2.phase(cosine, sine) / 2)[::-1])
    return normal * np.sign(LIT[0] * normal[0] + LIT[1] * normal[1])


def lit_sides(lines: np.ndarray) -> np.ndarray:
    """Directions (2, H, W) to each line's bright side: the light's, unless another line is close.

    Two lines side by side are the rims of one fold, which is dark between them. Each stretch of
    line between junctions takes one side, or its shadow would jump across it. The pen's width has
    no say, so that the retoucher and the rules agree.
    """
    middle = thin(lines > 0) > 0
    ink = middle.astype(np.float32)
    normal, crowd = normals(ink), cv2.GaussianBlur(ink, (0, 0), 4.5)
    towards = cv2.Sobel(crowd, -1, 0, 1) * normal[0] + cv2.Sobel(crowd, -1, 1, 0) * normal[1]
    junctions = cv2.dilate(np.uint8(middle & (cv2.blur(ink, (5, 5)) > 0.3)), _SQUARE)
    stretches = cv2.connectedComponents(np.uint8(middle & (junctions == 0)))[1]
    votes = np.bincount(stretches[middle], towards[middle] - PAIRED, 1)
    sides = np.where(votes > 0, np.float32(-1), np.float32(1))
    sides[0] = 0
    turned = cv2.GaussianBlur(sides.take(stretches), (0, 0), 1.5) < 0
    return normal * np.where(turned, np.float32(-1), np.float32(1))


def sparseness(lines: np.ndarray) -> np.ndarray:
    """A weight (H, W) that falls where thin `lines` crowd, since hatching is no heap of folds."""
    crowd = cv2.blur(cv2.blur(np.float32(lines), (21, 21)), (21, 21))
    return ((CROWDED[1] - crowd) / (CROWDED[1] - CROWDED[0])).clip(0.3, 1)


def creases(lines: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """Thin `lines` as the hard edges of folds: a lit lip, and a shadow beside it."""
    near, normal, depth = traced(lines, anchors)
    light = np.zeros(lines.shape, np.float32)
    for offset, blur, amount in FOLD:
        points = near + offset * normal * depth.clip(0.5, 1)
        light += cv2.GaussianBlur(dots(points, amount * depth, lines.shape), (0, 0), blur)
    return 0.35 * np.tanh(light / 0.35)


def traced(lines: np.ndarray, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points (2, N) along thin `lines`, the way (2, N) to their lit side, and their depth (N,).

    A fold dies away towards a free end, and not towards one that meets the mask `anchors`.
    """
    y, x = points_of(lines)
    ink = lines.astype(np.float32)
    normal = lit_sides(ink)[:, y, x]
    # Where a line goes on both ways, the ink nearby is centred on it.
    near, wide = (_centres(ink, y, x, reach) for reach in (5, 17))
    lopsided = np.abs((wide[0] - y) * normal[1] - (wide[1] - x) * normal[0]) / 5.6
    held = 8 * cv2.blur(np.float32(anchors), (13, 13))[y, x]
    depth = np.clip(1.1 - lopsided + held, 0.1, 1) / np.abs(normal).max(0)  # per unit of length
    depth *= sparseness(lines)[y, x]
    return near + [[0.5], [-0.5]], normal, depth  # see `edges.RETRACE`


def dots(points: np.ndarray, weights: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """A map with weights (N,) added at points (2, N), each shared among its four nearest pixels."""
    found, corner = np.zeros(size[0] * size[1]), np.floor(points).astype(int)
    for step in ((0, 0), (0, 1), (1, 0), (1, 1)):
        pixel = corner + np.reshape(step, (2, 1))
        share = (1 - np.abs(points - pixel)).prod(0)
        np.add.at(found, np.ravel_multi_index(tuple(pixel), size, "clip"), weights * share)
    return found.reshape(size).astype(np.float32)


def _centres(ink: np.ndarray, y: np.ndarray, x: np.ndarray, reach: int) -> np.ndarray:
    """The mean row and the mean column of the ink around each of some points."""
    rows, columns = np.indices(ink.shape, np.float32)
    maps = (cv2.blur(cv2.blur(ink * w, (reach,) * 2), (reach,) * 2) for w in (1, rows, columns))
    total, *sums = (each[y, x] for each in maps)
    return np.stack(sums) / total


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
