"""Swatches tile without a seam, and the shipped files are those that the code makes."""

import numpy as np
import pytest

from s2hlib import images
from s2hlib.data.swatches import FOLDER, PATTERNS, swatch


def has_seam(tile: np.ndarray) -> bool:
    """Whether the step from one copy to the next is clearly greater than any inside the tile."""
    for axis in (0, 1):
        steps = np.abs(tile.astype(float) - np.roll(tile, 1, axis)).mean((1 - axis, 2))
        if steps[0] > 1.1 * steps[1:].max():
            return True
    return False


@pytest.mark.parametrize("name", PATTERNS)
def test_swatch_is_seamless_and_shipped(name: str) -> None:
    tile = swatch(name)
    assert (tile.shape, tile.dtype) == ((256, 256, 3), np.uint8)
    assert tile.std((0, 1)).max() > 5
    assert not has_seam(tile)
    assert np.abs(images.read(FOLDER / f"{name}.png") - tile.astype(float)).mean() < 4


def test_a_cropped_swatch_has_a_seam() -> None:
    assert has_seam(swatch("leopard")[:210, :210])


@pytest.mark.parametrize("name", ["stripes", "gingham", "dots", "houndstooth", "tartan"])
def test_regular_patterns_repeat_a_whole_number_of_times(name: str) -> None:
    tile = swatch(name)
    assert np.array_equal(tile, np.roll(tile, (128, 128), (0, 1)))


def test_the_seed_moves_the_flowers() -> None:
    assert not np.array_equal(swatch("floral", 0), swatch("floral", 1))
