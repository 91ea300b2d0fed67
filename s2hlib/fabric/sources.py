"""Making a fabric from a garment in a photo, from a swatch, or from a colour."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from s2hlib import images
from s2hlib.fabric import colour
from s2hlib.fabric.bands import bands
from s2hlib.fabric.checks import checks
from s2hlib.fabric.cloth import Fabric, Kind
from s2hlib.fabric.grain import grain
from s2hlib.fabric.light import evenly_lit, lit_by_hue
from s2hlib.fabric.measures import pattern, spread, texture_odds
from s2hlib.fabric.plaid import plaid
from s2hlib.fabric.quilt import quilt
from s2hlib.fabric.sample import FEWEST, Sample, inside, without_strays
from s2hlib.fabric.stripes import stripes
from s2hlib.fabric.texture import texture

SHARPEST = 4000  # the largest body height whose detail is kept
FAINT = 4.0  # cloth that varies less than this in Lab has no pattern worth seeking
PRINTED = 10.0  # on CCP, the `pattern` strength that best parts prints from creased plain cloth
ROOM = 0.007  # in square body heights: a smaller scrap is mostly collar, tie and buttons


def from_colour(rgb: tuple[int, int, int]) -> Fabric:
    """Cloth of one colour, with no grain."""
    red, green, blue = (int(value) for value in rgb)
    return Fabric(np.array([[[red, green, blue]]], np.uint8), SHARPEST, (red, green, blue), "plain")


def from_photo(photo: np.ndarray, mask: np.ndarray, body_height: float) -> Fabric:
    """The cloth under `mask` (H, W) in a photo (H, W, 3) of a person `body_height` pixels tall.

    A mask too small to show a pattern gives its plain colour, and an empty one gives grey.
    """
    mask = mask.astype(bool, copy=False)
    if not mask.any():
        return from_colour((128, 128, 128))
    median = colour.median(photo[mask])
    sample = inside(photo, mask, body_height).reduced(SHARPEST)
    if sample.coarse.clean.sum() < FEWEST:
        return from_colour(_rgb(median))
    strength = pattern(sample.coarse)
    odds = texture_odds(sample.coarse, strength)
    if spread(sample.coarse) < FAINT and odds < 0:
        return _plain(sample, median)
    scrap = sample.clean.sum() < ROOM * sample.body_height**2
    for kind, tile in _attempts(sample, median, strength, odds, scrap):
        if tile is not None:
            return _finished(tile, kind, sample, median)
    return _plain(sample, median, roughest=1.0 if scrap else np.inf)


def _attempts(
    sample: Sample, median: np.ndarray, strength: float, odds: float, scrap: bool
) -> Iterator[tuple[Kind, np.ndarray | None]]:
    """A garment read as one pattern after another, the most regular first. None is a misfit."""
    bold = strength > PRINTED
    even = evenly_lit(without_strays(sample) if bold else sample)
    # A colour found in one band only is still a stripe.
    yield "stripes", stripes(replace(even, clean=sample.clean), bold)
    if hued := None if bold else lit_by_hue(sample):
        yield "stripes", stripes(hued, bold, faintest=2.5)
    # A weak pattern must repeat closely to count, since creases can line up by chance.
    if strength > PRINTED / 3:
        yield "checks", checks(even, 0.75)
    if strength > 1.3 * PRINTED or (odds > 1 and not bold):
        yield "checks", plaid(even)
    if strength > PRINTED / 2:
        yield "checks", checks(even, 0.6)
    if hued:
        yield "checks", checks(hued, 0.6)
    yield "stripes", bands(sample)
    if bold and not scrap:
        yield "print", quilt(even, median)
    if odds > (3 if scrap else 0):
        yield "print", texture(sample, median, odds)


def from_swatch(picture: images.Source, span: float = 0.2) -> Fabric:
    """The cloth that fills a picture, whose shorter side stands for `span` body heights."""
    pixels = images.read(picture, "swatch")
    median = colour.median(pixels)
    whole = np.ones(pixels.shape[:2], bool)
    sample = Sample(pixels, whole, min(whole.shape) / span).reduced(SHARPEST)
    if min(whole.shape) < 8 or (pixels == pixels[0, 0]).all():
        return from_colour(_rgb(median))
    even = evenly_lit(sample)
    patterned = pattern(even.coarse) > PRINTED / 4 or spread(even.coarse) > 2 * FAINT  # no folds
    if patterned and (tile := stripes(even, bold=True)) is not None:
        return _finished(tile, "stripes", sample, median)
    if patterned and (tile := checks(even, 0.75)) is not None:
        return _finished(tile, "checks", sample, median)
    if _seamless(sample.pixels):
        return _finished(sample.pixels, "print", sample, median)
    if (tile := bands(sample)) is not None:
        return _finished(tile, "stripes", sample, median)
    if patterned and (tile := plaid(even)) is not None:
        return _finished(tile, "checks", sample, median)
    if patterned and (tile := quilt(even, median)) is not None:
        return _finished(tile, "print", sample, median)
    return _plain(sample, median)


def _seamless(pixels: np.ndarray) -> bool:
    """Whether opposite edges differ hardly more than neighbouring rows and columns do."""
    for lines in (pixels, pixels.swapaxes(0, 1)):
        steps = np.abs(np.diff(lines.astype(np.int16), axis=0, append=lines[:1])).mean((1, 2))
        if steps[-1] > 1.2 * np.percentile(steps[:-1], 90):
            return False
    return True


def _plain(sample: Sample, median: np.ndarray, roughest: float = np.inf) -> Fabric:
    """The median colour with the sample's grain, whose deviation in Lab is at most `roughest`."""
    weave, median = grain(sample), colour.occurring(median, sample.pixels[sample.clean])
    weave *= min(1, roughest / (np.linalg.norm(colour.some(weave).std(0)) + 1e-6))
    tile = colour.to_rgb(median + weave)
    return Fabric(tile, sample.body_height, _rgb(median), "plain")


def _finished(tile: np.ndarray, kind: Kind, sample: Sample, median: np.ndarray) -> Fabric:
    return Fabric(colour.matched(tile, median), sample.body_height, _rgb(median), kind)


def _rgb(lab: np.ndarray) -> tuple[int, int, int]:
    red, green, blue = colour.to_rgb(lab).tolist()
    return red, green, blue
