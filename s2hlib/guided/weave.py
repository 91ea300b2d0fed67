"""A drawn motif in plain cloth: as even as a loom would make it, and sharp at any size."""

from collections.abc import Sequence

import numpy as np

from s2hlib.guided.motifs import Motif

CREAM = np.array([228, 224, 214], np.float32)
PALE = 125  # the level above which cloth takes a dark yarn


def woven(motif: Motif, rows: np.ndarray, columns: np.ndarray, zoom: float) -> np.ndarray:
    """How much of the second yarn shows at places on the cloth, `zoom` pixels to the layout's."""
    y, x = rows - np.float32(motif.origin[0]), columns - np.float32(motif.origin[1])
    cosine, sine = (float(f(motif.slant)) / motif.pitch for f in (np.cos, np.sin))
    v, u = cosine * y - sine * x, cosine * x + sine * y  # in repeats

    def within(distance: np.ndarray, reach: float) -> np.ndarray:
        return np.clip(0.5 + 0.7 * zoom * motif.pitch * (reach - distance), 0, 1)

    def off(place: np.ndarray) -> np.ndarray:
        return np.abs(place - np.rint(place))

    if motif.kind == "dots":  # in rows that are staggered
        return within(np.hypot(off(v), off(u + np.rint(v) / 2)), 0.18)
    if motif.kind == "stripes":
        return within(off(v), 0.15)
    # Each yarn is half of the cloth where it runs, so that it is solid only at a crossing.
    weft, warp = (0.42 * within(off(w), 0.055) + 0.1 * within(off(w / 2), 0.14) for w in (v, u))
    return weft + warp


def dyed(cloth: np.ndarray, colour: Sequence[int], share: np.ndarray) -> np.ndarray:
    """Cloth (H, W, 3) of some `colour` with a `share` (H, W) of cream, or if it is pale of dark."""
    ground = np.array(colour, np.float32)
    yarn = 0.25 * ground + (0.75 * CREAM if ground.mean() < PALE else 0)
    return cloth + share[..., None] * (yarn - ground)
