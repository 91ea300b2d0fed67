"""Seamless fabric swatches. `python -m s2hlib.data.swatches` makes the shipped ones again.

Every pattern is a function of position that repeats across the tile, so copies join unseen.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from s2hlib import images
from s2hlib.frame import resize

FOLDER = Path(__file__).parents[1] / "assets" / "swatches"
SIDE = 256
FINE = 2 * SIDE  # patterns are drawn this large, then averaged down

Colour = tuple[int, int, int]
CREAM, NAVY, RED, BLACK = (244, 240, 230), (28, 42, 84), (186, 36, 48), (26, 24, 26)


def _grid() -> np.ndarray:
    """Pixel coordinates y, x as (2, FINE, FINE)."""
    return np.indices((FINE, FINE))


def _blend(under: Colour | np.ndarray, over: Colour | np.ndarray, share: np.ndarray) -> np.ndarray:
    """Colours (H, W, 3) that show `over` where `share` (H, W) is 1."""
    return np.asarray(under) + np.subtract(over, under) * share[..., None]


def _noise(rng: np.random.Generator, sigma: float | tuple[float, float]) -> np.ndarray:
    """Smooth, repeating noise (FINE, FINE) with a standard deviation of one."""
    noise = gaussian_filter(rng.normal(size=(FINE, FINE)), sigma, mode="wrap")
    return noise / noise.std()


def _twill(thread: int) -> np.ndarray:
    """Where the warp lies over the weft: two over, two under, shifted by one in each row."""
    y, x = _grid() // thread
    return (x + y) % 4 < 2


def _motifs(rng: np.random.Generator, count: int, jitter: float) -> tuple[np.ndarray, ...]:
    """Scatter motifs in `count` staggered rows, an even number.

    For each pixel: the nearest motif's number, and the distance and angle from it.
    """
    row, column = np.indices((count, count)).reshape(2, -1)
    centres = np.array([row + 0.5, column + 0.5 * (row % 2) + 0.25]).T
    centres = (centres + rng.uniform(-jitter, jitter, centres.shape)) * FINE / count % FINE
    pixels = _grid().transpose(1, 2, 0)
    distance, nearest = KDTree(centres, boxsize=FINE).query(pixels)
    offset = (pixels - centres[nearest] + FINE / 2) % FINE - FINE / 2
    return nearest, distance, np.arctan2(offset[..., 0], offset[..., 1])


def _stripes(rng: np.random.Generator) -> np.ndarray:
    return _blend(CREAM, NAVY, (_grid()[0] + 44) % 64 < 24)


def _gingham(rng: np.random.Generator) -> np.ndarray:
    return _blend(CREAM, RED, ((_grid() + 16) % 64 < 32).mean(0))


def _tartan(rng: np.random.Generator) -> np.ndarray:
    green, gold = (24, 84, 56), (232, 190, 70)
    colours = np.array([RED, NAVY, RED, green, BLACK, green, gold])
    half = np.repeat(colours, [40, 16, 6, 34, 12, 17, 3], axis=0)
    threads = np.tile(np.vstack([half, half[::-1]]), (2, 1))  # the sett, mirrored and repeated
    return _blend(threads[:, None], threads[None], _twill(2))


def _dots(rng: np.random.Generator) -> np.ndarray:
    return _blend(NAVY, CREAM, _motifs(rng, 8, 0)[1] < 13)


def _denim(rng: np.random.Generator) -> np.ndarray:
    slubs = 0.07 * _noise(rng, (14, 0.8)) + 0.06 * _noise(rng, 1) + 0.015 * _noise(rng, 20)
    return _blend((34, 58, 104), (150, 176, 208), (0.17 + 0.22 * _twill(2) + slubs).clip(0, 1))


def _floral(rng: np.random.Generator) -> np.ndarray:
    nearest, distance, angle = _motifs(rng, 8, 0.25)
    angle += rng.uniform(0, np.pi, 64)[nearest]
    cloth = _blend((22, 48, 52), (92, 142, 96), distance < 22 * (1 - np.abs(np.sin(angle))) ** 0.8)
    nearest, distance, angle = _motifs(rng, 4, 0.15)
    angle += rng.uniform(0, np.pi, 16)[nearest]
    distance /= rng.uniform(32, 46, 16)[nearest]
    petals = np.array([(238, 140, 150), CREAM, (226, 92, 84)])[nearest % 3]
    petals = _blend(petals, (170, 50, 80), (0.65 - distance).clip(0))
    cloth = _blend(cloth, petals, distance < 0.5 + 0.5 * np.abs(np.cos(2.5 * angle)) ** 0.6)
    return _blend(cloth, (244, 200, 80), distance < 0.2)


def _houndstooth(rng: np.random.Generator) -> np.ndarray:
    """Dark and light bands, crossed in a twill, make the teeth by themselves."""
    y, x = _grid() + 16
    return _blend(CREAM, BLACK, np.where((x + y) % 32 < 16, x, y) % 64 < 32)


def _leopard(rng: np.random.Generator) -> np.ndarray:
    nearest, distance, angle = _motifs(rng, 8, 0.2)
    distance = (distance + 2.2 * _noise(rng, 6)) / rng.uniform(17, 25, 64)[nearest]
    gaps = np.cos(3 * angle + rng.uniform(0, 2 * np.pi, 64)[nearest]) + 0.3 * _noise(rng, 8)
    fur = _blend((208, 160, 96), (232, 200, 148), (0.5 + 0.2 * _noise(rng, 30)).clip(0, 1))
    fur = _blend(fur, (164, 104, 50), distance < 0.75)
    return _blend(fur, (38, 26, 20), ((distance - 0.78) / 0.27) ** 2 < 0.62 - 0.7 * gaps)


PATTERNS: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
    "stripes": _stripes,
    "gingham": _gingham,
    "tartan": _tartan,
    "dots": _dots,
    "denim": _denim,
    "floral": _floral,
    "houndstooth": _houndstooth,
    "leopard": _leopard,
}


def swatch(name: str, seed: int = 0) -> np.ndarray:
    """One of `PATTERNS` as RGB uint8 (256, 256, 3). The seed moves the irregular ones."""
    fine = PATTERNS[name](np.random.default_rng(seed))
    return resize(np.rint(fine).astype(np.uint8), (SIDE, SIDE))


def main(folder: Path = FOLDER) -> None:
    """Write every swatch."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in PATTERNS:
        picture = Image.fromarray(swatch(name))
        images.save(picture.quantize(64, Image.Quantize.MAXCOVERAGE), folder / f"{name}.png")


if __name__ == "__main__":
    main()
