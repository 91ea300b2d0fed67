"""Plain cloth: noise with the spectrum of the real weave (Galerne, Gousseau and Morel, 2011).

Copying patches of plain cloth would repeat its creases. A spectrum keeps how coarse the weave is
and which way it runs, but not where anything was. And an inverse FFT wraps around by itself.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from s2hlib.fabric import colour
from s2hlib.fabric.sample import COARSE, Sample

WINDOW = 0.02  # of the body's height: small enough to fit between folds
COARSEST = 0.0018  # the blur, in body heights, that separates the weave from creases


def grain(sample: Sample) -> np.ndarray:
    """Variation in Lab around zero, (S, S, 3), or one pixel of none if there is no room to look."""
    side = max(8, sample.length(WINDOW))
    corners = sample.corners(side)
    if len(corners) == 0:
        return np.zeros((1, 1, 3), np.float32)
    rng = np.random.default_rng(0)
    y, x = corners[rng.integers(len(corners), size=128)].T
    squares = sliding_window_view(sample.pixels, (side, side, 3))[y, x, 0]
    sigma = max(1.0, COARSEST * sample.body_height)
    fine = np.array([s - cv2.GaussianBlur(s, (0, 0), sigma) for s in colour.to_lab(squares)])
    fine = fine[np.argsort((fine**2).sum((1, 2, 3)))[:32]]  # the rest may hold seams and creases
    axis = colour.main_axis(fine)
    weave = fine @ axis

    taper = np.hanning(side + 2)[1:-1]
    spectrum = np.median(np.abs(fft.fft2(weave * taper * taper[:, None])), axis=0)
    size = 256 if sample.body_height <= 1.5 * COARSE else 512
    wrapped = np.pad(spectrum, (0, 1), mode="wrap").astype(np.float32)
    steps = np.arange(size, dtype=np.float32) * side / size
    spectrum = cv2.remap(wrapped, *np.meshgrid(steps[: size // 2 + 1], steps), cv2.INTER_LINEAR)
    noise = fft.irfft2(spectrum * fft.rfft2(rng.standard_normal((size, size), np.float32)))
    return (noise * (weave.std() / (noise.std() + 1e-9)))[..., None] * axis
