"""Stripes: read their colours along one line across them, and rule them again, straight."""

import cv2
import numpy as np

from s2hlib.fabric.sample import Sample

TILT = np.radians(22)  # stripes this near to level or upright were meant to be so
BAND = 0.03  # in body heights: over this length, a stripe on a body is still straight
TILE = 0.3


def stripes(sample: Sample, bold: bool) -> np.ndarray | None:
    """A float32 RGB tile, or None if the cloth is not striped.

    Pleats are parallel too, so stripes must either repeat exactly or be `bold` in contrast.
    """
    angles, coherence = _directions(sample.coarse)
    clean = sample.coarse.clean
    overall = np.mean((coherence * np.exp(2j * angles))[clean])
    if np.median(coherence[clean]) < 0.6 or abs(overall) < 0.35:
        return None
    angle = float(np.angle(overall) / 2)
    # Read them where they run straightest, and most nearly in the common direction.
    quality = (coherence * np.cos(2 * (angles - angle)) * clean).astype(np.float32)
    quality = cv2.blur(quality, (sample.coarse.length(0.08),) * 2, borderType=cv2.BORDER_CONSTANT)
    zoom = sample.body_height / sample.coarse.body_height
    found = []
    for _ in range(4):
        y, x = np.unravel_index(np.argmax(quality * clean), clean.shape)
        profile = _profile(sample, y * zoom, x * zoom, float(angles[y, x]))
        found.append((*_repeat(profile), profile))
        cv2.circle(quality, (int(x), int(y)), sample.coarse.length(0.03), 0, -1)
    likeness, cycle, _ = max(found, key=lambda item: item[0])
    if likeness < (0.45 if bold else 0.75):
        cycle = max((profile for *_, profile in found), key=len)
        if not bold or _crossings(cycle) < 4:  # fewer is a block of colour or an open front
            return None
    return _ruled(cycle, angle, sample.length(TILE))


def _directions(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The structure tensor: the angle (H, W) across the local edges, and their agreement, 0 to 1."""
    dx, dy = (cv2.Scharr(sample.lab, -1, *order) for order in ((1, 0), (0, 1)))
    products = [cv2.transform(p, np.ones((1, 3))) for p in (dx * dx, dy * dy, dx * dy)]
    xx, yy, xy = cv2.split(sample.average(cv2.merge(products), 0.06))
    return np.arctan2(2 * xy, xx - yy) / 2, np.hypot(2 * xy, xx - yy) / (xx + yy + 1)


def _profile(sample: Sample, y: float, x: float, angle: float) -> np.ndarray:
    """The colours (N, 3) along the longest clean run of a line through (y, x)."""
    length, width = sample.length(0.4), sample.length(BAND)
    across, along = np.array([[np.cos(angle), np.sin(angle)], [np.sin(angle), -np.cos(angle)]])
    origin = (x, y) - across * (length // 2) - along * (width // 2)
    move = np.column_stack([along, across, origin])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
    band = cv2.warpAffine(sample.pixels.astype(np.float32), move, (width, length), flags=flags)
    clean = cv2.warpAffine(sample.clean.astype(np.uint8), move, (width, length), flags=flags) > 0
    usable = clean.sum(1) >= max(1, 0.5 * clean.sum(1).max())
    edges = np.flatnonzero(np.diff(usable, prepend=False, append=False)).reshape(-1, 2)
    start, stop = max(edges.tolist(), key=lambda run: run[1] - run[0], default=(0, 0))
    band[~clean] = np.nan
    middle = clean[start:stop].sum(1) // 2  # sorting puts the NaNs last
    return np.sort(band[start:stop], axis=1)[np.arange(stop - start), middle]


def _repeat(profile: np.ndarray) -> tuple[float, np.ndarray]:
    """How well a profile (N, 3) repeats, up to 1, and a stretch of whole cycles (M, 3)."""
    count = len(profile)
    if count < 10:
        return 0.0, profile
    centred = profile - profile.mean(0)
    products = sum(np.correlate(c, c, "full")[count - 1 :] for c in centred.T)
    energy = np.cumsum((centred**2).sum(1))
    head, tail = energy[::-1], energy[-1] - np.r_[0, energy[:-1]]
    likeness = (2 * products / (head + tail + 1e-3))[: round(0.6 * count)]
    peaks = 1 + np.flatnonzero(np.diff(np.sign(np.diff(likeness))) < 0)
    peaks = peaks[np.minimum.accumulate(likeness)[peaks] < 0]  # a true repeat follows a mismatch
    if len(peaks) == 0:
        return 0.0, profile
    lag = peaks[np.argmax(likeness[peaks] >= likeness[peaks].max() - 0.05)]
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
    if len(profile) < 10:
        return 0
    tone = profile.mean(1) - profile.mean()
    return int(np.count_nonzero(np.diff(tone[np.abs(tone) > 0.5 * tone.std()] > 0)))


def _ruled(cycle: np.ndarray, angle: float, least: int) -> np.ndarray:
    """A tile, at least `least` pixels a side, with a whole number of cycles along each side."""
    upright = round(angle / (np.pi / 2)) * np.pi / 2
    angle = upright if abs(angle - upright) < TILT else angle
    phases = []
    for slope in (np.sin(angle), np.cos(angle)):
        cycles = np.ceil(least * round(abs(slope), 6) / len(cycle))
        size = round(cycles * len(cycle) / abs(slope)) if cycles else least
        phases.append(np.arange(size, dtype=np.float32) * np.sign(slope) * cycles / size)
    where = ((phases[0][:, None] + phases[1]) % 1 * len(cycle)).astype(np.float32)
    rows = np.zeros_like(where)
    return cv2.remap(cycle[None], where, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
