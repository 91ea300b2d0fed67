"""Reading the sequence of colours along a line across some stripes, and finding its repeat."""

import cv2
import numpy as np

from s2hlib.fabric import colour
from s2hlib.fabric.sample import Sample

BAND = 0.01  # the line's width in body heights: over this much, a stripe on a body is straight


def best_cycle(
    sample: Sample, angles: np.ndarray, merit: np.ndarray, slack: float = 0.15
) -> tuple[float, np.ndarray]:
    """Read across the stripes in several places, and return the best score and cycle (M, 3).

    `angles` and `merit` are maps on the coarse sample. A good cycle repeats, and holds all of the
    cloth's colours: two pinstripes within a wide band repeat well, but are not the pattern.
    Its tones may differ from the cloth's by `slack` standard deviations at no cost.
    """
    small = sample.coarse
    window = (small.length(0.06),) * 2
    merit = (merit * small.clean).astype(np.float32)
    merit = cv2.blur(merit, window, borderType=cv2.BORDER_CONSTANT) * small.clean
    zoom = sample.body_height / small.body_height
    tones = _tones(small.pixels[small.clean])
    found = [(0.0, tones[:1].astype(np.float32))]
    for _ in range(10):
        _, most, _, (x, y) = cv2.minMaxLoc(merit)
        if most <= 0:
            break
        cv2.circle(merit, (x, y), small.length(0.02), 0, -1)
        profile = _profile(sample, y * zoom, x * zoom, float(angles[y, x]))
        if len(profile) < 10:
            continue
        # Uneven stripes never repeat, so the whole line competes too, with a middling score.
        # Fewer than four changes of tone are only blocks of colour.
        for likeness, cycle in (_repeat(profile), (0.32 * (_crossings(profile) >= 4), profile)):
            unlike = np.abs(_tones(cycle) - tones).mean() / (tones.std(0).mean() + 1)
            found.append((likeness - max(0, unlike - slack), cycle))
    return max(found, key=lambda item: item[0])


def _tones(pixels: np.ndarray) -> np.ndarray:
    """A summary (16, 3) of how RGB pixels (N, 3) are distributed: quantiles of each channel."""
    ranked = np.sort(colour.some(pixels), axis=0)
    return ranked[((np.arange(16) + 0.5) / 16 * len(ranked)).astype(int)]


def deviation(cycle: np.ndarray) -> float:
    """How far RGB colours (M, 3) stray from their mean, in Lab."""
    return float(np.linalg.norm(colour.to_lab(cycle).std(0)))


def _profile(sample: Sample, y: float, x: float, angle: float) -> np.ndarray:
    """The colours (N, 3) along the longest clean run of a line through (y, x)."""
    length, width = sample.length(0.4), sample.length(BAND)
    across, along = np.array([[np.cos(angle), np.sin(angle)], [np.sin(angle), -np.cos(angle)]])
    origin = (x, y) - across * (length // 2) - along * (width // 2)
    move = np.column_stack([along, across, origin])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
    band = cv2.warpAffine(sample.pixels, move, (width, length), flags=flags).astype(np.float32)
    clean = cv2.warpAffine(sample.clean.view(np.uint8), move, (width, length), flags=flags) > 0
    usable = clean.any(1)
    edges = np.flatnonzero(np.diff(usable, prepend=False, append=False)).reshape(-1, 2)
    start, stop = max(edges.tolist(), key=lambda run: run[1] - run[0], default=(0, 0))
    band[~clean] = np.nan
    middle = clean[start:stop].sum(1) // 2  # sorting puts the NaNs last
    return np.sort(band[start:stop], axis=1)[np.arange(stop - start), middle]


def _repeat(profile: np.ndarray) -> tuple[float, np.ndarray]:
    """How well a profile (N, 3) repeats, up to 1, and a stretch of whole cycles (M, 3)."""
    count = len(profile)
    centred = profile - profile.mean(0)
    products = sum(np.correlate(c, c, "full")[count - 1 :] for c in centred.T)
    energy = np.cumsum((centred**2).sum(1))
    head, tail = energy[::-1], energy[-1] - np.r_[0, energy[:-1]]
    likeness = (2 * products / (head + tail + 1e-3))[: round(0.6 * count)]
    peaks = 1 + np.flatnonzero(np.diff(np.sign(np.diff(likeness))) < 0)
    peaks = peaks[np.minimum.accumulate(likeness)[peaks] < 0]  # a true repeat follows a mismatch
    if len(peaks) == 0:
        return 0.0, profile
    lag = peaks[np.argmax(likeness[peaks] >= likeness[peaks].max() - 0.15)]
    # Take the cycle that is most like the next one, where the cloth lay flattest.
    misfit = ((profile[lag:] - profile[:-lag]) ** 2).sum(1)
    span = min(lag, len(misfit))
    power = (centred[lag:] ** 2 + centred[:-lag] ** 2).sum(1)
    start = np.argmax(np.convolve(power - 2 * misfit, np.ones(span), "valid"))
    cycle = profile[start : start + lag].copy()
    fade = np.linspace(1, 0, min(span, max(2, lag // 8)) + 2)[1:-1, None]  # hides the join
    cycle[: len(fade)] += fade * (profile[start + lag :][: len(fade)] - cycle[: len(fade)])
    return float(likeness[lag]) * min(1, count / (2.2 * lag)), cycle


def _crossings(profile: np.ndarray) -> int:
    """How often a profile (N, 3) passes from clearly light to clearly dark, or back."""
    tone = profile.mean(1) - profile.mean()
    return int(np.count_nonzero(np.diff(tone[np.abs(tone) > 0.5 * tone.std()] > 0)))
