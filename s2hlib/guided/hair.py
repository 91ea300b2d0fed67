"""Hair: strands that fall from a parting, and wisps that stray from its outline."""

import cv2
import numpy as np

from s2hlib.guided.textures import Box

CROWN = 26  # pixels of layout from the top of the hair down to where it hangs straight
PARTING = 14  # at 0, strands would be meridians. More, and they leave the middle line at a slant


def strands(head: np.ndarray, box: Box, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Noise (*box.size) that runs along the hair on a `head`: of locks, and of single hairs."""
    rows, columns = np.nonzero(head)
    y, x = box.grid()
    y, x = y - float(rows.min()), x - float(columns[rows < rows.min() + CROWN].mean())
    fallen = np.clip((y + 1) / CROWN, 0.03, 1)
    across = (x + np.copysign(PARTING, x)) / np.sqrt(fallen * (2 - fallen))  # same along a strand
    along = y + 0.6 * np.abs(x)
    noise = np.random.default_rng(seed).standard_normal((64, 64), np.float32)

    def read(width: float, length: float, drift: np.ndarray | float = 0) -> np.ndarray:
        u, v = (across + drift) / width, along / length
        return cv2.remap(noise, u, v, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)

    wave, fine = 1.8 * read(9, 14), max(0.55, 1.2 / box.zoom)
    crossing = read(fine, 11, wave + 0.12 * along + 99) + read(1.3 * fine, 16, wave - 0.08 * along)
    return read(3, 26, wave), 0.7 * crossing


def wisps(cover: np.ndarray, hairs: np.ndarray, zoom: float) -> np.ndarray:
    """How much of each pixel is hair, when the brightest `hairs` reach beyond the `cover`."""
    near = cv2.GaussianBlur(cover, (0, 0), 1.2 * zoom, sigmaY=2 * zoom)
    near *= cv2.Sobel(near, -1, 0, 1) < 0.4 / zoom  # over the crown, a stray hair would be a halo
    return np.maximum(cover, (near * (0.8 + 1.1 * hairs) - 0.1).clip(0, 0.8))
