"""Dressed mannequins with their bodies. Street photos have hardly any raised or spread arms."""

from dataclasses import replace

import numpy as np

from s2hlib.clothnet.annotate import annotate
from s2hlib.clothnet.body import LIMITS, Body
from s2hlib.clothnet.fitting import fit_bodies
from s2hlib.data.mannequin import Arm, Figure, random_figure, render
from s2hlib.data.mannequin.anatomy import Anatomy


def body_of(figure: Figure) -> Body:
    """The body that stands as an unmirrored mannequin does."""
    anatomy = Anatomy(figure.body, figure.pose)
    values = {"turn": figure.pose.turn, "weight": figure.body.weight, "shoulders": figure.body.male}
    for name, side in (("left", -1), ("right", 1)):
        limbs = {("arm", "forearm"): anatomy.arms[side], ("thigh", "shin"): anatomy.legs[side]}
        for bones, limb in limbs.items():
            for bone, (x, y) in zip(bones, np.diff(limb.centre[::30], axis=0), strict=True):
                values[f"{name}_{bone}"] = (np.degrees(np.arctan2(side * x, y)) + 130) % 360 - 130
        values[f"{name}_foot"] = side * figure.pose.legs[side > 0].toe
    return Body(**{key: float(np.clip(value, *LIMITS[key])) for key, value in values.items()})


def posed_figure(seed: int) -> Figure:
    """A random mannequin of natural proportions. Half of all arms point anywhere."""
    rng = np.random.default_rng(seed)
    figure = random_figure(rng, novice=0.0)

    def moved(arm: Arm) -> Arm:
        upper = rng.triangular(0, 15, 160)
        return arm if rng.random() < 0.5 else Arm(upper, min(upper + rng.uniform(-80, 130), 225))

    arms = moved(figure.pose.arms[0]), moved(figure.pose.arms[1])
    pose = replace(figure.pose, mirrored=False, back=False)
    pose = pose if pose.turn > 60 else replace(pose, arms=arms)
    body = replace(figure.body, heads=rng.uniform(7.3, 7.9), weight=rng.triangular(-0.3, 0, 1.2))
    head = replace(figure.head, hair="long") if figure.head.hair == "bald" else figure.head
    return replace(figure, pose=pose, body=body, head=head)


def dressed_figures(seeds: range) -> tuple[np.ndarray, np.ndarray]:
    """Sketches and silhouettes, each (N, 256, 128)."""
    figures = [posed_figure(seed) for seed in seeds]
    sketches = np.array([annotate(render(figure).regions) for figure in figures])
    bodies = fit_bodies(sketches, [body_of(figure) for figure in figures])
    return sketches, np.stack([body.draw() for body in bodies])
