"""What each region wears: the reference's own look, a stand-in for it, or what `wear` asks for."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from s2hlib import images
from s2hlib.errors import InputError, check_range
from s2hlib.fabric import Fabric, colour, from_colour
from s2hlib.guided import bags, shoes
from s2hlib.guided.motifs import Motif
from s2hlib.guided.textures import straw
from s2hlib.guided.tones import skin_tone
from s2hlib.labels import GARMENTS, SKIN, Region, name_of, region_named
from s2hlib.reference import Reference

log = logging.getLogger("s2hlib")
CLOTH = (*GARMENTS, Region.SCARF)
SMOOTH_SKIN = 0.4  # the contrast cue of a bare limb
SHIRTS = ((226, 223, 216), (44, 42, 46))  # under a dark jacket, and under a pale one
FELTS = ((140, 134, 128), (40, 46, 66))  # a hat on dark hair, and on fair hair
LIKE_HAIR = 20  # in Lab
TIGHTS = (40, 35, 38)  # for someone who wears neither those nor trousers
LEATHERS = ((40, 32, 30), (104, 62, 40))  # for someone who has no bag or belt
Wearable = images.Source | Reference | Fabric


@dataclass(frozen=True)
class Look:
    """How one region is to be painted."""

    cue: np.ndarray  # (4,): colour and contrast, for the renderer
    fabric: Fabric | None = None  # real cloth, which takes only its shading from the renderer
    scale: float = 1.0
    shoe: shoes.Shoe | None = None  # or a photographed shoe
    wrinkles: np.ndarray | None = None  # a photographed garment's own
    bag: np.ndarray | None = None  # or a photographed bag
    motif: Motif | None = None  # what is drawn on it, which shows if the cloth is plain

    @property
    def colour(self) -> np.ndarray:
        """Its RGB (3,), in [0, 255]."""
        return np.array(self.fabric.colour) if self.fabric else 127.5 * (self.cue[:3] + 1)


def colour_named(source: Wearable) -> tuple[int, int, int] | None:
    """The RGB value of text such as `navy` or `#aa3355`, unless a file has that name."""
    if isinstance(source, str) and not Path(source).is_file():
        with suppress(ValueError):
            red, green, blue, *_ = ImageColor.getrgb(source)
            return red, green, blue
    return None


def look_from(source: Reference | Fabric, region: Region) -> Look:
    """The look that a person or a piece of cloth lends to a region."""
    if isinstance(source, Fabric):
        painted = region in (*SKIN, Region.HAIR, Region.GLASSES)
        return replace(_coloured(source.colour), fabric=None if painted else source)
    if region in SKIN:
        return _skin(source, region)
    if region == Region.SHOE and source.has(region):
        return Look(source.cues[region], shoe=_shoe_of(source))
    if region == Region.HAT and not source.has(region):
        cloth = source.fabric(region)
        return look_from(cloth if cloth and cloth.kind == "plain" else straw(), region)
    if region == Region.LEGWEAR and not (source.has(region) or source.has(Region.TROUSERS)):
        return _coloured(TIGHTS)
    woven = region in CLOTH or (region in (Region.HAT, Region.BAG) and source.has(region))
    wrinkles = source.wrinkles(region) if woven and region != Region.SCARF else None
    return Look(source.cues[region], source.fabric(region) if woven else None, wrinkles=wrinkles)


@lru_cache(1)
def _shoe_of(person: Reference) -> shoes.Shoe:
    skin = skin_tone(person, Region.ARM)
    return shoes.cut_out(person.photo, person.regions == Region.SHOE, skin)


def _hat(hat: Look, hair: Look) -> Look:
    """A stand-in for a hat, or felt if that would pass for the hair."""
    own, under = colour.to_lab(hat.colour), colour.to_lab(hair.colour)
    if np.linalg.norm(own - under) > LIKE_HAIR:
        return hat
    return look_from(from_colour(FELTS[bool(under[0] > 35)]), Region.HAT)


def _coloured(rgb: tuple[int, int, int]) -> Look:
    return Look(np.append(np.array(rgb) / 127.5 - 1, 0.3))


def _leather(region: Region, regions: np.ndarray, looks: Mapping[Region, Look]) -> Look:
    """Black or brown, whichever shows better against what lies beside a region."""
    near = regions[cv2.dilate(np.uint8(regions == region), np.ones((7, 7), np.uint8)) > 0]
    shares = np.bincount(near, minlength=len(Region))
    beside = [(shares[other], look.cue[:3]) for other, look in looks.items() if other != region]

    def lost(leather: Look) -> float:
        return sum(n * np.exp(-4 * np.linalg.norm(leather.cue[:3] - rgb)) for n, rgb in beside)

    return min(map(_coloured, LEATHERS), key=lost)


def _skin(person: Reference, region: Region) -> Look:
    contrast = person.cues[region, 3] if region == Region.FACE else SMOOTH_SKIN
    return Look(np.append(skin_tone(person, region) / 127.5 - 1, contrast))


def _shirt(regions: np.ndarray, sources: Mapping[Region, Reference | Fabric]) -> Fabric | None:
    """Plain cloth for a glimpse of top that the reference lacks, if it would match the jacket."""
    top, outer = (np.count_nonzero(regions == region) for region in (Region.TOP, Region.OUTER))
    person = sources[Region.TOP]
    if not 0 < top < 0.6 * outer or isinstance(person, Fabric) or person.has(Region.TOP):
        return None
    cloth = person.fabric(Region.TOP)
    if cloth is None or person is not sources[Region.OUTER]:
        return None
    if cloth is not person.fabric(Region.OUTER):
        return None
    return from_colour(SHIRTS[bool(np.mean(cloth.colour) > 150)])


def drawn_wishes(wear: Mapping[str, object], regions: np.ndarray) -> dict[Region, str]:
    """The regions named in `wear` that a layout has, with their keys. Others are reported."""
    found = [Region(index) for index in np.unique(regions) if index]
    named = {region_named(key): key for key in wear}
    if missing := [name_of(region) for region in named if region not in found]:
        message = (
            f"the sketch has no {' or '.join(missing)}; it has {', '.join(map(name_of, found))}"
        )
        if len(missing) == len(named):
            raise InputError(message)
        log.warning(message)
    return {region: key for region, key in named.items() if region in found}


def dress(
    regions: np.ndarray,
    sources: Mapping[Region, Reference | Fabric],
    scale: Mapping[str, float],
) -> dict[Region, Look]:
    """A look for each region of a layout, from the source that `sources` gives it."""
    looks = {
        Region(index): look_from(sources[Region(index)], Region(index))
        for index in np.unique(regions)
        if index
    }
    if (shirt := _shirt(regions, sources)) is not None:
        looks[Region.TOP] = look_from(shirt, Region.TOP)
    people = {r: s for r, s in sources.items() if r in looks and isinstance(s, Reference)}
    lacking = {region for region, person in people.items() if not person.has(region)}
    for region in sorted(lacking & {Region.BELT, Region.BAG}):
        looks[region] = _leather(region, regions, looks)
    if Region.HAT in lacking and Region.HAIR in looks:
        looks[Region.HAT] = _hat(looks[Region.HAT], looks[Region.HAIR])
    if Region.BAG in people.keys() - lacking and bags.fills(
        people[Region.BAG], regions == Region.BAG
    ):
        looks[Region.BAG] = replace(looks[Region.BAG], bag=bags.bag_of(people[Region.BAG]))
    for key, value in scale.items():
        check_range(f"scale of {key}", value, 0.1, 10.0)
        if (region := region_named(key)) in looks:  # only a bag's cloth can be scaled
            looks[region] = replace(looks[region], scale=value, bag=None)
    return looks
