"""Random figures: what people draw, and how often."""

from dataclasses import replace
from typing import Any

import numpy as np

from s2hlib.data.mannequin.canvas import Mannequin
from s2hlib.data.mannequin.figure import (
    WAIST,
    Arm,
    Body,
    Coat,
    Figure,
    Head,
    Leg,
    Outfit,
    Pose,
    Skirt,
    Sleeve,
    Top,
    Trousers,
)
from s2hlib.data.mannequin.painting import render
from s2hlib.frame import Size

STANCES = {
    "together": Pose(),
    "apart": Pose(legs=(Leg(-0.6, 0.03, toe=-0.55), Leg(0.6, -0.03, toe=0.55))),
    "easy": Pose(legs=(Leg(-0.46, 0.04, toe=-0.4), Leg(0.4, 0, toe=0.3)), sway=0.4),
    "contrapposto": Pose(legs=(Leg(-0.68, 0.1, toe=-0.6), Leg(0.17, -0.03, toe=0.15)), sway=1),
    "relaxed": Pose(legs=(Leg(-0.3, 0.16, 0.05, -0.25), Leg(0.16, 0, toe=0.5)), sway=0.8),
    "catwalk": Pose(legs=(Leg(0.03, 0.02), Leg(0.12, -0.1, 0.35, 0.1)), sway=-0.9),
    "crossed": Pose(legs=(Leg(0.42, 0.03, toe=0.2), Leg(-0.12, 0, 0.08, -0.3)), sway=0.6),
    "walking": Pose(legs=(Leg(0.7, 0.1, toe=1), Leg(-0.85, 0.2, 0.1, 0.85)), turn=85),
}


def random_mannequin(
    rng: np.random.Generator, size: Size = (512, 256), novice: float | None = None
) -> Mannequin:
    """Draw a random figure. `novice` runs from 0, a fashion croquis, to 1, a child's drawing."""
    return render(random_figure(rng, novice), size)


def random_figure(rng: np.random.Generator, novice: float | None = None) -> Figure:
    """Describe a random figure. Unless `novice` is given, three in four are well proportioned."""
    if novice is None:
        novice = 0.0 if rng.random() < 0.75 else min(rng.uniform(0.2, 1.25), 1.0)
    if not 0 <= novice <= 1:
        raise ValueError(f"novice must lie between 0 and 1, not {novice}")
    male = rng.random() < 0.25
    heads = 1 / ((1 - novice) / rng.triangular(7, 7.8, 9.5) + novice / rng.uniform(3.6, 5.8))
    weight = rng.uniform(0.3, 1.1) if rng.random() < 0.2 else rng.uniform(-0.25, 0.25)
    body = Body(heads, rng.uniform(0.7, 1.1) if male else rng.uniform(0, 0.2), weight, novice)
    return Figure(body, _pose(rng, body), _head(rng, male, novice), _outfit(rng, male, novice))


def _pick(rng: np.random.Generator, weights: dict[Any, float]) -> Any:
    totals = np.cumsum(list(weights.values()))
    return list(weights)[int(np.searchsorted(totals, rng.random() * totals[-1]))]


def _arm(rng: np.random.Generator, novice: float) -> Arm:
    between = rng.uniform
    if rng.random() < novice:
        angle = between(20, 105)
        return Arm(angle, angle + between(-8, 8))
    angle = between(20, 55)
    choices = {
        Arm(between(4, 13), between(0, 17)): 12,  # hanging
        Arm(on_hip=True): 5,
        Arm(between(5, 18), between(-85, -20)): 1.5,  # across the body
        Arm(between(8, 25), between(30, 120)): 1,  # bent outward
        Arm(angle, angle + between(-5, 25)): 1.5,  # spread
        Arm(between(105, 150), between(165, 225)): 0.6,  # raised
    }
    return _pick(rng, choices)


def _pose(rng: np.random.Generator, body: Body) -> Pose:
    stiff = body.novice > 0.5
    turn = 0 if stiff else _pick(rng, {0: 6, rng.uniform(15, 45): 3, rng.uniform(75, 90): 1.2})
    names = ["together", "apart"] if stiff else [name for name in STANCES if name != "walking"]
    pose = STANCES[names[rng.integers(len(names))]]
    left = _arm(rng, body.novice)
    arms = left, left if rng.random() < 0.35 + 0.5 * body.novice else _arm(rng, body.novice)
    legs = pose.legs
    if turn > 60:
        standing = Leg(-0.15, 0.06, toe=1), Leg(rng.uniform(-0.3, 0.3), 0.1, 0.05, 1)
        legs = STANCES["walking"].legs if rng.random() < 0.4 else standing
        swing = rng.uniform(-15, 15)
        arms = Arm(swing, swing - _pick(rng, {10: 2, 65: 1})), Arm(swing, swing + 12)
    elif turn:
        legs = legs[0], replace(legs[1], toe=rng.uniform(0.5, 0.9))
    first, second = (
        replace(leg, foot=leg.foot + rng.normal(0, 0.06), knee=leg.knee + rng.normal(0, 0.02))
        for leg in legs
    )
    sway = pose.sway * rng.uniform(0.5, 1.2) * (1 - 0.6 * body.male) * (turn < 60)
    back = not stiff and turn < 20 and rng.random() < 0.1
    return Pose(arms, (first, second), sway, turn, back, rng.random() < 0.5)


def _head(rng: np.random.Generator, male: bool, novice: float) -> Head:
    his = {"short": 8, "bald": 2, "curly": 1, "bob": 0.5}
    hers = {"long": 7, "bob": 3, "bun": 3, "ponytail": 2, "curly": 2, "short": 1, "bald": 2}
    return Head(
        hair=_pick(rng, his if male else hers | {"pigtails": 0.5 + 5 * novice}),
        length=rng.uniform(0.1, 0.5) if male else rng.uniform(0.4, 1.4) * (1 - 0.5 * novice),
        volume=rng.uniform(-1, 1),
        parting=rng.uniform(-1, 1),
        fringe=rng.random() < 0.2,
        tilt=rng.normal(0, 4),
        features=rng.random() < 0.4 + 0.6 * novice,
        glasses=rng.random() < 0.08,
        hat=_pick(rng, {None: 85.0, "brimmed": 8, "cap": 3.5, "beanie": 3.5}),
        brim=rng.uniform(0.6, 1.05),
    )


def _top(rng: np.random.Generator, male: bool, dress: bool, waist: float) -> Top:
    between = rng.uniform
    necklines = {"round": 5, "v": 3, "collar": 1 if dress else 3.0}
    sleeves = {
        None: 1 if male else 5,
        Sleeve(between(0.35, 0.8), between(0.02, 0.08)): 3,
        Sleeve(min(between(1.3, 2.8), 2), between(0.015, 0.09)): 4.0,
    }
    hems = {waist + 0.02: 4, between(3.3, 4.0): 4, between(4.0, 4.9): 0.8}
    if not male:
        necklines |= {"square": 1, "off-shoulder": 1.3, "strapless": 2 if dress else 0.6}
        sleeves[Sleeve(between(0.45, 0.8), puff=between(0.08, 0.2))] = 1.3
        sleeves[Sleeve(between(1.6, 2), puff=between(0.1, 0.3))] = 1
        sleeves[Sleeve(between(0.8, 2), bell=between(0.12, 0.35))] = 1
        hems[between(2.35, 2.6)] = 2
    neckline, sleeve = _pick(rng, necklines), _pick(rng, sleeves)
    hem = waist if dress else _pick(rng, hems)
    return Top(
        hem=hem,
        neckline=neckline,
        depth=between(0.15, 0.4 if male else 0.85),
        sleeve=None if neckline == "strapless" else sleeve,
        loose=between(0.2, 1) if hem > waist + 0.1 else 0.0,
        buttons=rng.random() < (0.8 if neckline == "collar" else 0.1),
        folds=_pick(rng, {0: 3, 2: 2, 4: 1}),
    )


def _skirt(rng: np.random.Generator, dress: bool, novice: float) -> Skirt:
    between = rng.uniform
    hem = _pick(rng, {between(4.3, 5): 3, between(5, 6.8): 4, between(7, 8): 3 if dress else 1})
    folds = int(_pick(rng, {0: 1, rng.integers(2, 7): 3, rng.integers(7, 11): 0.6}))
    if novice > 0.5:
        return Skirt(min(hem, between(4.6, 7)), between(0.5, 1.2), folds=folds)
    cuts = {
        Skirt(hem, between(0, 0.08), folds=_pick(rng, {0: 3, 2: 1})): 3.0,
        Skirt(hem, between(0.1, 0.28) * (hem - WAIST), folds=folds): 5,
        Skirt(hem, between(0.2, 0.36) * (hem - WAIST), "ball", folds): 1.5,
    }
    if hem > 6.6:
        cuts[Skirt(hem, between(0.5, 1.1), "mermaid", folds)] = 3
    skirt = _pick(rng, cuts)
    return replace(skirt, slit=hem > 5.8 and skirt.cut == "straight" and rng.random() < 0.3)


def _outfit(rng: np.random.Generator, male: bool, novice: float) -> Outfit:
    between, chance = rng.uniform, rng.random
    kind = "trousers" if male else _pick(rng, {"dress": 5, "skirt": 2.5, "trousers": 3})
    dress = kind == "dress"
    waist = between(3.1, 3.4) if male else between(2.7, 2.95 if dress else 3.2)
    top = _top(rng, male, dress, waist)
    skirt = None if kind == "trousers" else _skirt(rng, dress, novice)
    trousers = coat = None
    if skirt is None:
        hem = _pick(rng, {between(4.3, 5.6): 2.5, between(6.5, 7.4): 2, between(7.4, 7.85): 5})
        width = _pick(rng, {0.1: 2, between(0.15, 0.3): 4, between(0.3, 0.6): 2.5})
        trousers = Trousers(hem, width, chance() < 0.3, chance() < 0.25, chance() < 0.6)
    else:
        top = replace(top, hem=min(top.hem, 3.2 if skirt.flare > 0.3 else 3.6))
    full_skirt = skirt is not None and skirt.flare > 0.45
    if chance() < (0.4 if male else 0.22) * (1 - 0.7 * novice):
        hem = _pick(rng, {between(3.1, 4.2): 3, between(4.4, 6.6): 2})
        hem = between(2.7, 3.1) if full_skirt else hem
        flare = between(0.02, 0.15) * max(hem - 3.5, 0) + (0.15 if hem > 4.2 else 0)
        coat = Coat(hem, _pick(rng, {0: 2, between(0.2, 0.55): 3}), flare, chance(),
                    Sleeve(ease=between(0.04, 0.1)), chance() < 0.75, chance() < 0.6)  # fmt: skip
        top = replace(top, loose=min(top.loose, coat.loose))
    shoes = {"laced": 6, "boots": 1} if male else {"heels": 6, "flats": 2, "boots": 2, "laced": 1}
    return Outfit(
        top, skirt, dress, trousers, waist, coat,
        shoes=_pick(rng, dict(shoes)),
        shaft=between(0.2, 0.4 if male else 0.95),
        straps=not male and chance() < 0.4,
        belt=abs(top.hem - waist) < 0.1 and chance() < 0.3,
        legwear=not male and chance() < 0.05,
        scarf=chance() < 0.03,
        bag=chance() < 0.05,
    )  # fmt: skip
