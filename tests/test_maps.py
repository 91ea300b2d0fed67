"""Region maps are taken at their word. Filled drawings, in the same colours, are not."""

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from s2hlib import InputError, images
from s2hlib.data.mannequin import render
from s2hlib.data.sample_drawings import SAMPLES
from s2hlib.labels import REGION_COLOURS, STROKE_COLOURS, STROKE_OF, Region, Stroke
from s2hlib.maps import as_region_map, region_image
from s2hlib.sketching import RANK
from s2hlib.strokes import borders, stroke_labels

SEPARATES = render(SAMPLES["trousers"]).regions
JUMPSUIT = np.where(STROKE_OF[SEPARATES] == Stroke.GARMENT, np.uint8(Region.DRESS), SEPARATES)
WAIST = (cv2.dilate((SEPARATES == Region.TOP).view("u1"), np.ones((9, 1))) > 0) & (
    SEPARATES > Region.TOP
)
WAIST &= np.cumsum(WAIST, 0) <= 3


def agreement(model, source, regions):
    found = np.asarray(model.layout(source).image())
    return (found == regions)[(found > 0) | (regions > 0)].mean()


@pytest.mark.parametrize("paper", [255, 0])
def test_a_filled_drawing_gives_the_person_that_its_outline_does(model, paper):
    maps = torch.as_tensor(JUMPSUIT)[None]
    outline = STROKE_COLOURS[(borders(maps) * stroke_labels(maps, RANK))[0]]
    filled = STROKE_COLOURS[STROKE_OF[SEPARATES]]
    filled[SEPARATES == 0] = paper
    outline[WAIST], filled[WAIST] = STROKE_COLOURS[Stroke.GARMENT], 0
    wanted = np.asarray(model.layout(outline).image())
    assert Region.TROUSERS in wanted
    assert agreement(model, filled, wanted) > 0.85


@pytest.mark.parametrize("kind", ["as written", "edited", "with only the palette"])
def test_a_map_of_a_dress_alone_is_taken_at_its_word(model, kind, tmp_path):
    """Read as a drawing, this dress with a gap at the waist would have trousers."""
    regions = JUMPSUIT * ~WAIST
    image = region_image(regions)
    if kind == "with only the palette":
        image = images.paletted(regions, REGION_COLOURS)
    (image.convert("RGB") if kind == "edited" else image).save(tmp_path / "map.png")
    assert agreement(model, tmp_path / "map.png", regions) > 0.97
    assert agreement(model, REGION_COLOURS[regions], regions) < 0.7


def test_other_garments_show_a_map_without_any_mark(model):
    assert agreement(model, REGION_COLOURS[SEPARATES], SEPARATES) > 0.97


def test_soft_edges_make_no_regions_of_their_own():
    soft = region_image(JUMPSUIT).convert("RGB").resize((700, 1400), Image.Resampling.BILINEAR)
    assert set(np.unique(as_region_map(np.array(soft)))) == set(np.unique(JUMPSUIT))


def test_a_silhouette_in_one_of_the_colours_is_no_map():
    grey = np.where(SEPARATES > 0, np.uint8(Region.FACE), 0)
    assert as_region_map(REGION_COLOURS[grey]) is None


def test_unknown_colours_and_bare_numbers_are_refused(model):
    edited = np.array(region_image(SEPARATES).convert("RGB"))
    edited[SEPARATES == Region.TOP] = 0, 255, 0
    with pytest.raises(InputError, match="#00FF00 is no region's colour"):
        model.layout(edited)
    with pytest.raises(InputError, match="label numbers"):
        model.layout(SEPARATES)
