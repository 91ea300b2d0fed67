"""What a user may give as a pose, and the silhouette that it stands for."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from s2hlib import images
from s2hlib.clothnet.body import LIMITS, POSES, Body, framed
from s2hlib.clothnet.fitting import fit_bodies
from s2hlib.clothnet.labels import PART_COLOURS, Part
from s2hlib.errors import InputError
from s2hlib.maps import as_region_map

Pose = Body | images.Source


def silhouette(pose: Pose, changes: Mapping[str, float] | None = None) -> np.ndarray:
    """The parts (256, 128) of a `Body`, a name in `POSES`, a region map or a six-part rendering.

    `changes` set parameters of the body, which a rendering does not have.
    """
    changes = {key.replace("-", "_"): value for key, value in (changes or {}).items()}
    if unknown := [key for key in changes if key not in LIMITS]:
        raise InputError(f"{unknown[0]}: not a body parameter; choose from {', '.join(LIMITS)}")
    if isinstance(pose, str) and not Path(pose).suffix and not Path(pose).is_file():
        if pose not in POSES:
            raise InputError(f"{pose}: neither a file nor a pose; choose from {', '.join(POSES)}")
        pose = POSES[pose]
    if not isinstance(pose, Body):
        picture, name = images.read(pose, "pose"), images.describe(pose, "pose")
        if (regions := as_region_map(picture)) is not None:
            pose = fit_bodies(framed(regions)[None])[0].body
        elif changes:
            raise InputError(f"{name}: only a named pose or a region map can be reshaped")
        else:
            return framed(read_parts(picture, name))
    return replace(pose, **changes).draw()


def read_parts(picture: np.ndarray, name: str) -> np.ndarray:
    """The parts (H, W) of an upright body, rendered in any six flat colours on a seventh."""
    step = 1 + max(picture.shape) // 1024
    picture = picture[::step, ::step]
    packed = picture.astype(np.int32) @ (1 << 16, 1 << 8, 1)
    flat = ndimage.maximum_filter(packed, 3) == ndimage.minimum_filter(packed, 3)
    codes, counts = np.unique(packed[flat], return_counts=True)
    codes = codes[counts > 0.003 * (counts.sum() - counts.max(initial=0))]
    colours = codes[:, None] >> (16, 8, 0) & 255
    ours = (colours[:, None] == PART_COLOURS).all(2)
    named = len(colours) > 4 and ours.any(1).all()
    exact = np.isin(packed, codes)
    if not (named or len(colours) == len(Part)) or exact.mean() < 0.8:
        advice = "paint its head, torso, arms and legs in six flat colours, or give a region map"
        raise InputError(f"{name}: not a six-part silhouette; {advice}")
    nearest = ndimage.distance_transform_edt(~exact, None, False, True)  # for smoothed edges
    pieces = KDTree(colours).query(picture[tuple(nearest)])[1]
    return (ours.argmax(1) if named else _by_position(pieces)).astype(np.uint8)[pieces]


def _by_position(pieces: np.ndarray) -> np.ndarray:
    """The `Part` (7,) of each piece in a map (H, W), whatever the renderer calls left."""
    places = [np.argwhere(pieces == index) for index in range(len(Part))]
    rim = np.concatenate([pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]])
    background = int(np.bincount(rim).argmax())
    rest = sorted(set(range(len(Part))) - {background}, key=lambda i: places[i][:, 0].mean())
    upper, legs = rest[:4], rest[4:]
    torso = max(upper, key=lambda i: len(places[i]))
    upper.remove(torso)
    top, _ = places[torso].min(0)
    neck = top, np.median(places[torso][:, 1])
    head = min(upper, key=lambda i: np.hypot(*(places[i] - neck).T).mean())
    upper.remove(head)

    def root(index: int) -> float:
        """The column of the tenth of a limb that is nearest the neck."""
        order = np.hypot(*(places[index] - neck).T).argsort()
        return float(places[index][order[: len(order) // 10 + 1], 1].mean())

    return np.argsort([background, head, torso, *sorted(upper, key=root), *sorted(legs, key=root)])
