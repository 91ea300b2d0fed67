"""Detail that is made at the picture's own size: seams, pleats, dents, fingers and bags."""

import cv2
import numpy as np
import pytest

from s2hlib.data.mannequin import render
from s2hlib.data.sample_drawings import SAMPLES
from s2hlib.fabric import from_colour
from s2hlib.guided import bags, relief, seams
from s2hlib.guided.dents import dents
from s2hlib.guided.hands import fingers
from s2hlib.guided.outlines import coverage
from s2hlib.guided.pleats import banks, pleated
from s2hlib.guided.shoes import polished
from s2hlib.guided.textures import Box
from s2hlib.guided.wardrobe import dress
from s2hlib.labels import Region
from s2hlib.reference import Reference
from s2hlib.samples import DRAWINGS


def whole(regions, zoom):
    return Box(0, 0, (len(regions) * zoom, regions.shape[1] * zoom), zoom)


def finish(regions, region, zoom):
    mask, box = regions == region, whole(regions, zoom)
    return seams.finished(seams.edge_kinds(regions), mask, coverage(mask, box), box, 0)


@pytest.fixture
def separates():
    regions = np.zeros((160, 100), np.uint8)
    regions[10:70, 10:90], regions[70:150, 10:90] = Region.TOP, Region.SKIRT
    return regions


@pytest.mark.parametrize("zoom", [2, 4])
def test_a_top_is_stitched_above_its_edge_and_shades_the_skirt(separates, zoom):
    top, skirt = (
        finish(separates, region, zoom)[:, 30 * zoom : 70 * zoom].mean(1)
        for region in (Region.TOP, Region.SKIRT)
    )
    assert top[: 70 * zoom].argmin() / zoom == pytest.approx(70 - seams.HEM, abs=1)
    assert skirt[70 * zoom] < -0.4 < skirt[73 * zoom] < -0.05 < skirt[95 * zoom]


def test_a_skirt_is_hemmed_below_and_not_at_its_sides(separates):
    light = finish(separates, Region.SKIRT, 2)
    assert light[285:295, 60:140].mean(1).min() < -0.08
    assert np.abs(light[200:240]).max() < 0.01


def test_an_arm_lies_under_its_sleeve_and_over_the_skirt(separates):
    separates[70:130, 40:54] = Region.ARM
    tucked, over, hemmed, _ = np.moveaxis(seams.edge_kinds(separates), 2, 0)
    assert tucked[70, 47] and hemmed[69, 47]
    assert over[129, 47] and tucked[130, 47] and not hemmed[130, 47]


@pytest.mark.parametrize("zoom", [2, 8])
def test_a_pleat_turns_from_light_to_shade_within_four_pixels(zoom):
    lines = np.zeros((80, 40), bool)
    lines[5:75, 20] = True
    both = banks(lines, lines < 0, lines)
    row = pleated(whole(lines, zoom).enlarged(both, cv2.INTER_CUBIC), zoom)[40 * zoom]
    assert row.min() < -0.25 and 0 < row.argmin() - row.argmax() <= 4
    assert not banks(lines, lines, ~lines).any()


def test_a_line_keeps_one_lit_side_past_a_short_neighbour():
    lines = np.zeros((160, 60), np.float32)
    lines[5:155, 32] = lines[70:95, 26] = 1
    assert len(set(np.sign(relief.lit_sides(lines)[1, 10:150, 32]))) == 1


def test_hatching_is_fainter_than_a_fold():
    alone, hatched = np.zeros((2, 120, 120), bool)
    alone[:, 60] = hatched[::10] = hatched[:, ::10] = True
    one, many = (relief.creases(lines, lines < 0)[65, 55:65].min() for lines in (alone, hatched))
    assert one < 1.8 * many < 0


def test_folds_run_from_a_dent_and_not_from_a_hand():
    regions = np.zeros((240, 120), np.uint8)
    regions[10:230, 30:90] = Region.TROUSERS
    assert not dents(regions, 0).any()
    notch = np.hypot(*(np.indices(regions.shape) - [[[100]], [[27]]])) < 7
    light = dents(np.where(notch, 0, regions), 0)
    assert np.ptp(light[90:135, 35:60]) > 0.1 and not light[:70].any()
    notch = np.roll(notch, 25, 1)
    assert not dents(np.where(notch, np.uint8(Region.ARM), regions), 0).any()


def test_finer_fingers_are_the_same_fingers():
    regions = np.zeros((120, 90), np.uint8)
    regions[:, 50:], regions[20:90, 10:30] = Region.TOP, Region.ARM
    small, large = (fingers(regions, regions < 0, zoom) for zoom in (1, 2))
    reduced = cv2.resize(large, small.shape[::-1], interpolation=cv2.INTER_AREA)
    assert np.corrcoef(small[regions == Region.ARM], reduced[regions == Region.ARM])[0, 1] > 0.9


def carrying(side):
    """Someone on a green street, with a bag that is red above and blue below."""
    regions = render(SAMPLES["dress"]).regions.copy()
    regions[300 : 300 + side, 10 : 10 + side] = regions[200:300, 20:24] = Region.BAG
    photo = np.full((*regions.shape, 3), (0, 255, 0), np.uint8)
    photo[302 : 298 + side, 12 : 8 + side] = 0, 0, 200
    photo[302 : 300 + side // 2, 12 : 8 + side] = 200, 0, 0
    return Reference(photo, regions)


def test_a_bag_is_not_enlarged_to_cover_another_shape():
    wide, tall = np.zeros((2, 512, 256), bool)
    wide[300:350, 20:90], tall[200:375, 20:40] = True, True
    assert wide.sum() == tall.sum() and bags.fills(carrying(60), wide)
    assert not bags.fills(carrying(60), tall)


def test_a_drawn_strap_does_not_count_towards_a_bags_size():
    drawn = np.zeros((512, 256), bool)
    drawn[300:350, 20:90] = drawn[150:300, 50:55] = True
    assert bags.fills(carrying(60), drawn)
    red, _, blue = bags.carried(bags.bag_of(carrying(60)), drawn, whole(drawn, 1)).T
    assert red[30, 305] > 150 and blue[30, 345] > 150


def test_a_dull_black_shoe_gets_a_highlight_and_a_shiny_one_none():
    mask = np.zeros((512, 60), bool)
    mask[460:500, 20:40] = True
    dull = np.full((512, 60, 3), 15, np.float32)
    shiny = np.where(np.arange(60)[:, None] % 8 == 0, 150, dull)
    lit = polished(dull, mask, 1)[mask]
    assert lit.max() > 60 and np.median(lit) < 30
    assert np.array_equal(polished(shiny, mask, 1), shiny)


def test_a_bag_keeps_its_design_and_leaves_the_street_behind():
    drawn = np.zeros((512, 256), bool)
    drawn[100:170, 100:150] = True
    red, green, blue = bags.carried(bags.bag_of(carrying(60)), drawn, whole(drawn, 1)).T
    assert red[100:150, 105:130].min() > 150 and blue[100:150, 140:165].min() > 150
    assert green.max() < 5


@pytest.mark.parametrize(
    ("side", "scale", "kept"), [(60, {}, True), (24, {}, False), (60, {"bag": 2}, False)]
)
def test_a_bag_lends_only_its_cloth_if_it_is_small_or_scaled(side, scale, kept):
    drawn = carrying(70).regions
    looks = dress(drawn, dict.fromkeys(Region, carrying(side)), scale)
    assert (looks[Region.BAG].bag is not None) == kept


@pytest.mark.parametrize(("hair", "own"), [((28, 24, 22), False), ((200, 170, 110), True)])
def test_a_borrowed_hat_does_not_pass_for_the_hair_that_is_worn(hair, own):
    frock = render(SAMPLES["dress"]).regions
    person = Reference(np.full((*frock.shape, 3), 22, np.uint8), frock)
    sources = dict.fromkeys(Region, person) | {Region.HAIR: from_colour(hair)}
    hat = dress(render(SAMPLES["hat"]).regions, sources, {})[Region.HAT].colour
    assert (hat.max() < 30) == own and np.abs(hat - hair).max() > 60


def test_black_cloth_has_room_for_shadows(model):
    layout = model.layout(DRAWINGS["gown"])
    picture = model.guided.paint(
        layout, None, {Region.DRESS: from_colour((0, 0, 0))}, {}, (512, 256), 0
    )
    shade, usual = np.quantile(picture[layout.regions == Region.DRESS], (0.1, 0.5))
    assert 3 < shade < usual - 5 < 20
