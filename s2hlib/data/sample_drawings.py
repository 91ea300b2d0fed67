"""The sample drawings that ship with the library.

`python -m s2hlib.data.sample_drawings` makes them again.
"""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from s2hlib import images
from s2hlib.data.mannequin import (
    STANCES,
    Arm,
    Body,
    Coat,
    Figure,
    Head,
    Mannequin,
    Outfit,
    Skirt,
    Sleeve,
    Top,
    Trousers,
    render,
)
from s2hlib.frame import Size, resize
from s2hlib.labels import STROKE_COLOURS, STROKE_OF, Region

FOLDER = Path(__file__).parents[1] / "assets" / "drawings"
SIZE = (1024, 512)
GRAPHITE = (56, 56, 56)

# Back to front: the border between two regions takes the colour of the later one. Hair and arms
# come twice, since each lies behind some neighbours and in front of others.
_LAYERS = np.array([
    Region.BACKGROUND, Region.HAIR, Region.TORSO_SKIN, Region.LEG, Region.LEGWEAR, Region.ARM,
    Region.SHOE, Region.TROUSERS, Region.SKIRT, Region.TOP, Region.DRESS, Region.OUTER,
    Region.BELT, Region.SCARF, Region.BAG, Region.ARM, Region.FACE, Region.HAIR, Region.GLASSES,
    Region.HAT,
], np.uint8)  # fmt: skip

_ON_HIP, _HANGING, _EASY = Arm(on_hip=True), Arm(9, 13), Arm(12, 22)
_MAN = Body(male=1.0)

SAMPLES = {
    "dress": Figure(
        pose=replace(STANCES["relaxed"], arms=(_EASY, _ON_HIP)),
        head=Head("long", length=1.05, volume=0.7, tilt=-4),
        outfit=Outfit(Top(neckline="v", depth=0.65, sleeve=Sleeve(0.5, bell=0.07), folds=2),
                      Skirt(5.5, 0.7, folds=5), straps=True),
    ),
    "gown": Figure(
        Body(heads=8),
        replace(STANCES["contrapposto"], arms=(_ON_HIP, Arm(13, 17))),
        Head("bun", parting=-0.5, tilt=3),
        Outfit(Top(neckline="strapless", depth=0.6), Skirt(8.1, 1.0, "mermaid", folds=5)),
    ),
    "skirt": Figure(
        pose=replace(STANCES["crossed"], arms=(Arm(13, 20), Arm(14, 24)), mirrored=True),
        head=Head("bob", volume=0.6, tilt=4),
        outfit=Outfit(Top(depth=0.35, sleeve=Sleeve(0.65, puff=0.11), buttons=True),
                      Skirt(4.95, 0.4, folds=7), dress=False),
    ),
    "trousers": Figure(
        pose=replace(STANCES["contrapposto"], arms=(_HANGING, _ON_HIP), mirrored=True),
        head=Head("long", length=0.8, parting=-0.6, tilt=-3),
        outfit=Outfit(Top(neckline="v", depth=0.55, sleeve=Sleeve(1.9, puff=0.09), folds=2), None,
                      trousers=Trousers(7.55, 0.32, crease=True)),
    ),
    "coat": Figure(
        pose=replace(STANCES["easy"], arms=(Arm(14, 13), Arm(15, 17))),
        head=Head("bob", length=1.4, volume=0.4, parting=-0.5),
        outfit=Outfit(Top(depth=0.25), None, trousers=Trousers(7.3, 0.1),
                      coat=Coat(5.6, 0.42, 0.33, 0.3, Sleeve(ease=0.045)), shoes="boots",
                      shaft=0.3, straps=True),
    ),
    "shorts": Figure(
        pose=replace(STANCES["contrapposto"], arms=(_ON_HIP, Arm(14, 16)), turn=15),
        head=Head("ponytail", length=1.1, tilt=3),
        outfit=Outfit(Top(sleeve=Sleeve(0.5, 0.035), folds=2), None,
                      trousers=Trousers(4.55, 0.25, cuffs=True), shoes="laced"),
    ),
    "suit": Figure(
        _MAN,
        replace(STANCES["apart"], arms=(Arm(9, 4), Arm(10, 7)), sway=0.2),
        Head("short", volume=1, parting=0.8),
        Outfit(Top(3.2, depth=0.2), None, waistline=3.2, shoes="laced",
               trousers=Trousers(7.6, 0.18, crease=True), coat=Coat(4.0, loose=0.4)),
    ),
    "hat": Figure(
        pose=replace(STANCES["catwalk"], arms=(_ON_HIP, Arm(15, 26))),
        head=Head("long", volume=1, tilt=-6, hat="brimmed", brim=0.95),
        outfit=Outfit(Top(neckline="v", depth=0.5), Skirt(6.4, 0.8, folds=6),
                      belt=True, straps=True),
    ),
    "pencil-dress": Figure(
        pose=replace(STANCES["crossed"], arms=(_ON_HIP, _ON_HIP)),
        head=Head("bob", length=1.3, volume=0.8, parting=0.7, tilt=-3),
        outfit=Outfit(Top(depth=0.5, sleeve=Sleeve(0.4), folds=2),
                      Skirt(5.7, 0.75, "ball", folds=6)),
    ),
    "pencil-trousers": Figure(
        pose=replace(STANCES["contrapposto"], arms=(Arm(11, 16), _ON_HIP), sway=0.8),
        head=Head("long", length=0.9, volume=0.4, tilt=3),
        outfit=Outfit(Top(neckline="collar", sleeve=Sleeve(1.55, 0.04), buttons=True), None,
                      trousers=Trousers(7.1, 0.17, cuffs=True)),
    ),
}  # fmt: skip


def _depth(regions: np.ndarray) -> np.ndarray:
    """Each pixel's place (H, W) in `_LAYERS`."""
    places = [np.flatnonzero(region == _LAYERS) for region in Region]
    behind, in_front = (np.array([p[end] for p in places], np.uint8) for end in (0, -1))
    # An arm comes out from under its sleeve, but a hand rests on top of the hip.
    hips = np.isin(regions, (Region.DRESS, Region.SKIRT, Region.TROUSERS)).astype(np.float32)
    hips[: round(0.37 * len(regions))] = 0
    on_hip = cv2.blur(hips, (max(1, len(regions) // 24),) * 2) > 0.2
    _, top, _, height = cv2.boundingRect((regions == Region.FACE).astype(np.uint8))
    above_eyes = np.arange(len(regions))[:, None] < top + 0.4 * height
    forward = np.where(regions == Region.HAIR, above_eyes, on_hip)
    return np.where(forward, in_front[regions], behind[regions])


def draw(
    mannequin: Mannequin, pencil: bool = False, size: Size | None = None, seed: int = 0
) -> np.ndarray:
    """A mannequin as a drawing on white: RGB uint8 (H, W, 3), by default at its own size.

    Strokes take the paper's colours, or dark grey with `pencil`. They are smoothest when the
    mannequin is rendered larger than `size`. The `seed` sets how the hand wobbles.
    """
    regions, lines = mannequin
    height, width = regions.shape
    pen = max(2, round(height / 290))
    nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (pen, pen))
    border = cv2.dilate(regions, nib) != cv2.erode(regions, nib)
    nearest = cv2.dilate(_depth(regions), nib)
    if pen > 4:  # inner lines look better a little lighter than outlines
        lines = cv2.erode(lines.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    owner = np.where(border, _LAYERS[nearest], regions * lines)
    picture = STROKE_COLOURS[STROKE_OF[owner]]
    if pencil:
        picture[owner > 0] = GRAPHITE

    noise = np.random.default_rng(seed).normal(0, height / 1900, (36, 18, 2)).astype(np.float32)
    grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    wobbled = grid + resize(noise, (height, width))
    picture = cv2.remap(picture, wobbled, None, cv2.INTER_LINEAR, borderValue=(255, 255, 255))
    return resize(picture, size) if size else picture


def sample_drawing(name: str) -> np.ndarray:
    """One of `SAMPLES`, as it ships: RGB uint8 (1024, 512, 3)."""
    mannequin = render(SAMPLES[name], (3 * SIZE[0], 3 * SIZE[1]))
    return draw(mannequin, name.startswith("pencil"), SIZE, seed=list(SAMPLES).index(name))


def main(folder: Path = FOLDER) -> None:
    """Write every sample drawing."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in SAMPLES:
        picture = Image.fromarray(sample_drawing(name))
        images.save(picture.quantize(128, Image.Quantize.MAXCOVERAGE), folder / f"{name}.png")


if __name__ == "__main__":
    main()
