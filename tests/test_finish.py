"""The last touches of a guided picture: edges, skin, hair, shoes and the colour of highlights."""

import colorsys

import cv2
import numpy as np
import pytest

from s2hlib.data.mannequin import render
from s2hlib.data.sample_drawings import SAMPLES
from s2hlib.fabric import from_colour
from s2hlib.guided.exposure import crisp, exposed, on_cloth
from s2hlib.guided.face import Face
from s2hlib.guided.hair import strands, wisps
from s2hlib.guided.hands import fingers
from s2hlib.guided.head import fit
from s2hlib.guided.light import hems
from s2hlib.guided.outlines import coverage
from s2hlib.guided.partings import between_legs, under_arms, without_stains
from s2hlib.guided.proportions import plausible
from s2hlib.guided.relief import overhangs
from s2hlib.guided.skin import anatomy
from s2hlib.guided.textures import Box
from s2hlib.guided.wardrobe import dress
from s2hlib.labels import REGION_COLOURS, Region, Stroke
from s2hlib.layout import bare_legged, with_straps
from s2hlib.reference import Reference
from s2hlib.samples import DRAWINGS


@pytest.mark.parametrize("zoom", [1, 2, 5])
def test_an_outline_keeps_its_area_and_its_place_and_loses_its_stairs(zoom):
    y, x = np.indices((80, 80)) - 39.5
    ring = (np.hypot(y, x) < 32) & (np.hypot(y, x) > 12)
    cover = coverage(ring, Box(0, 0, (80 * zoom,) * 2, zoom))
    y, x = (np.indices(cover.shape) + 0.5) / zoom - 40
    assert cover.sum() / zoom**2 == pytest.approx(ring.sum(), rel=0.03)
    assert np.abs([(cover * y).sum(), (cover * x).sum()]).max() < 0.1 * cover.sum()
    radii = np.hypot(y, x)[(abs(cover - 0.5) < 0.15) & (np.hypot(y, x) > 20)]
    assert radii.std() < 0.2  # a staircase's is 0.29


@pytest.mark.parametrize("colour, light", [((210, 180, 140), 1.5), ((255, 255, 240), 1)])
def test_a_highlight_keeps_its_hue(colour, light):
    lit = exposed(np.float32([[colour]]), np.float32(light))[0, 0]
    (hue, saturation, _), (wanted, *_) = (colorsys.rgb_to_hsv(*c) for c in (lit, colour))
    assert hue == pytest.approx(wanted, abs=0.005) and saturation > 0.04


def test_black_on_black_shows_its_hem(model):
    regions = render(SAMPLES["coat"]).regions
    wear = dict.fromkeys(("outer", "top", "trousers"), "#141414")
    grey = np.asarray(model.generate(REGION_COLOURS[regions], wear=wear, size=512).convert("L"))
    coat, legs = (
        cv2.dilate(np.uint8(regions == r), np.ones((3, 3))) for r in (Region.OUTER, Region.TROUSERS)
    )
    steps = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5)))
    assert np.median(steps[coat & legs > 0]) > 25


def test_knees_are_marked_on_bare_legs_only():
    bare, clothed = (render(SAMPLES[name]).regions for name in ("shorts", "trousers"))
    lit, plain = (anatomy(regions, regions < 0) for regions in (bare, clothed))
    legs = np.flatnonzero(bare.any(1))
    for side in (np.s_[:128], np.s_[128:]):
        darkest = (lit * (bare == Region.LEG))[:, side].min(1)
        assert darkest.min() < -0.1
        assert (darkest.argmin() - legs[0]) / len(legs) == pytest.approx(0.73, abs=0.04)
    assert not plain[clothed != Region.TORSO_SKIN].any() and plain.any()


def test_a_navel_shows_above_a_high_waistband():
    regions = render(SAMPLES["trousers"]).regions
    midriff = np.zeros(regions.shape, bool)
    midriff[170:200, 95:160] = True
    regions[midriff & (regions > 0)] = Region.TORSO_SKIN
    light = anatomy(regions, regions < 0)[170:200, 115:140]
    assert light.min() < -0.3 and 18 < light.min(1).argmin() < 27


def test_wisps_stray_a_little_way_from_the_hair():
    mask, box = np.zeros((60, 60), bool), Box(0, 0, (120, 120), 2)
    mask[10:50, 20:40] = True
    cover = coverage(mask, box)
    stray = wisps(cover, strands(mask, box, 0)[1], box.zoom) - cover
    away = cv2.distanceTransform(np.uint8(cover < 0.5), cv2.DIST_L2, 3)
    assert stray.min() == 0 and stray[away > 1].max() > 0.2 and not stray[away > 8].any()
    assert not stray[:18, 46:74].any()  # no halo over the crown


def test_hair_runs_down_the_back_of_a_head_and_not_round_it():
    head = np.hypot(*(np.indices((80, 80)) - 40)) < 30
    crown = strands(head, Box(0, 0, (320, 320), 4), 0)[0][80:140, 140:180]
    down, across = (np.abs(np.diff(crown, axis=axis)).mean() for axis in (0, 1))
    assert across > 3 * down


def test_a_stalk_of_a_neck_is_widened_for_a_real_face():
    regions = np.zeros((512, 256), np.uint8)
    regions[125:490, 90:166], regions[100:125, 125:131] = Region.DRESS, Region.TORSO_SKIN
    cv2.circle(regions, (128, 64), 34, Region.HAIR, -1)
    cv2.ellipse(regions, (128, 76), (21, 32), 0, 0, 360, Region.FACE, -1)
    fitted = fit(Face.cut_from(REGION_COLOURS[regions], regions), regions)
    assert 22 < np.count_nonzero(fitted.regions[114]) < 34


def test_a_shirt_that_the_reference_lacks_stands_out_from_the_coat():
    gown, coat = (render(SAMPLES[name]).regions for name in ("gown", "coat"))
    person = Reference(np.full((*gown.shape, 3), 50, np.uint8), gown)
    looks = dress(coat, dict.fromkeys(Region, person), {})
    assert max(looks[Region.OUTER].fabric.colour) < 60 < 200 < min(looks[Region.TOP].fabric.colour)
    blouse = dress(render(SAMPLES["trousers"]).regions, dict.fromkeys(Region, person), {})
    assert max(blouse[Region.TOP].fabric.colour) < 60


def test_a_fold_is_shallow_in_white_and_deeper_pink_in_pink():
    fold, level = np.full((1, 1), -0.6, np.float32), np.zeros((1, 1), np.float32)
    white, grey, pink = (
        on_cloth(fold, level, from_colour(colour))[0, 0]
        for colour in ((250, 250, 250), (90, 90, 90), (250, 170, 190))
    )
    assert grey[0] < -0.5 and -0.3 < white[0] < -0.15
    assert pink[1] < pink[0] - 0.04
    assert on_cloth(level, fold, from_colour((250, 250, 250)))[0, 0, 0] < -0.5  # form stays deep


def test_an_edge_hardens_and_noise_does_not():
    edge = cv2.GaussianBlur(np.float32(np.indices((40, 40))[1] >= 20) / 2, (0, 0), 1)
    noise = 0.01 * np.random.default_rng(0).standard_normal((40, 40), np.float32)
    assert np.diff(crisp(edge)).max() > 1.05 * np.diff(edge).max()
    assert crisp(noise).std() < 1.08 * noise.std()


@pytest.mark.parametrize("cloth, dark", [(40, False), (220, True)])
def test_a_bag_that_the_reference_lacks_stands_out_from_the_dress(cloth, dark):
    gown = render(SAMPLES["gown"]).regions
    person, drawn = Reference(np.full((*gown.shape, 3), cloth, np.uint8), gown), gown.copy()
    drawn[260:300, 115:140] = Region.BAG
    assert (dress(drawn, dict.fromkeys(Region, person), {})[Region.BAG].cue[0] < -0.5) == dark


def test_drawn_tights_are_not_painted_as_skin():
    frock = render(SAMPLES["dress"]).regions
    person = Reference(np.full((*frock.shape, 3), (220, 170, 140), np.uint8), frock)
    drawn = np.where(frock == Region.LEG, np.uint8(Region.LEGWEAR), frock)
    assert dress(drawn, dict.fromkeys(Region, person), {})[Region.LEGWEAR].cue[:3].max() < -0.5


def test_only_a_coloured_drawing_has_tights():
    belief = np.zeros((len(Region), 30, 15), np.float32)
    belief[Region.LEG], belief[Region.LEGWEAR] = 0.3, 0.7
    for colour, found in ((Stroke.PLAIN, Region.LEG), (Stroke.GARMENT, Region.LEGWEAR)):
        assert (bare_legged(belief, np.full((60, 30), colour, np.uint8)).argmax(0) == found).all()


def test_a_strap_crosses_the_foot_and_a_shoe_stays_as_drawn():
    regions, strokes = np.zeros((2, 80, 40), np.uint8)
    regions[:60, 10:30], regions[60:, 10:30] = Region.LEG, Region.SHOE
    strokes[[40, 41, 59], 11:29] = Stroke.SHOE
    added = with_straps(regions, strokes) != regions
    assert added[40:43, 10:30].all() and added.sum() == 60


def test_a_raised_arm_has_its_fingers_at_the_top():
    regions = np.zeros((120, 60), np.uint8)
    regions[10:90, 10:22], regions[90:, 5:55] = Region.ARM, Region.TOP
    light = fingers(regions, regions < 0)
    assert light[10:20].min() < -0.2 and not light[40:].any()


def test_a_skirt_shades_the_thighs_and_not_the_shins():
    regions = np.full((160, 40), Region.LEG, np.uint8)
    regions[:60] = Region.SKIRT
    light = overhangs(regions)[:, 20]
    assert light[62] < light[80] < -0.05 and abs(light[:60]).max() + abs(light[125:]).max() < 1e-6


def test_knees_that_touch_are_parted():
    regions = np.zeros((400, 120), np.uint8)
    regions[:220, 40:80], regions[220:, 45:75] = Region.DRESS, Region.LEG
    regions[220:260, 56:59] = regions[285:, 56:59] = 0
    rows, columns = np.nonzero(between_legs(regions, regions < 0))
    assert rows.tolist() == list(range(260, 285)) and set(columns) <= {56, 57, 58}


def test_straps_do_not_make_a_leg_count_as_a_stick(model):
    strapped = model.layout(DRAWINGS["hat"])
    assert np.array_equal(plausible(strapped, 0).regions, strapped.regions)


def test_both_thumbs_are_on_the_side_of_the_body():
    regions = np.zeros((120, 140), np.uint8)
    regions[:, 30:110], regions[20:90, 10:30], regions[20:90, 110:130] = (
        Region.TOP,
        *[Region.ARM] * 2,
    )
    light = fingers(regions, regions < 0)
    assert light == pytest.approx(light[:, ::-1], abs=0.02)
    assert 20 < light[78, :30].argmin() < 26 and light[78].min() < -0.4  # the gap beside a thumb


def test_a_sleeve_is_parted_from_the_body_unless_that_is_drawn():
    regions = np.zeros((400, 200), np.uint8)
    regions[:60, 85:115], regions[60:230, 50:150], regions[230:, 70:130] = 4, Region.TOP, 13
    regions[200:230, 50:66] = regions[200:230, 134:150] = Region.ARM
    lines = regions < 0
    rows, columns = np.nonzero(under_arms(regions, lines))
    assert (rows.min(), rows.max()) == (112, 199) and set(abs(columns - 99.5) // 10) <= {2, 3}
    assert (columns < 100).mean() == 0.5
    lines[100:215, 72] = True
    assert np.nonzero(under_arms(regions, lines))[1].min() > 100


def test_a_short_line_on_a_knee_is_dropped_and_one_between_two_legs_is_kept():
    regions, lines = np.zeros((200, 80), np.uint8), np.zeros((200, 80), bool)
    regions[:40, 10:70], regions[40:, 10:70], regions[120:, 38:42] = Region.SKIRT, Region.LEG, 0
    lines[10:30, 25] = lines[90:118, 40] = True
    stained = lines.copy()
    stained[70:90, 25] = True
    assert np.array_equal(without_stains(regions, stained), lines)


def test_a_thin_arm_does_not_turn_ashen():
    regions = render(SAMPLES["dress"]).regions
    photo = np.where(regions[..., None] > 0, np.uint8([130, 80, 50]), np.uint8(255))
    person = Reference(cv2.blur(photo, (3, 3)), regions)
    assert 127.5 * (person.colours[Region.ARM] + 1) == pytest.approx([130, 80, 50], abs=1)
    assert 127.5 * (person.cues[Region.ARM, 2] + 1) > 65  # the mean has taken in the backdrop


@pytest.mark.parametrize("tone", [(96, 60, 42), (226, 184, 160)])
def test_painted_arms_have_the_references_tone(model, tone):
    layout = model.layout(DRAWINGS["gown"])
    person = Reference(np.full((512, 256, 3), tone, np.uint8), layout.regions)
    picture = model.guided.paint(layout, person, {}, {}, (512, 256), 0)
    assert np.median(picture[layout.regions == Region.ARM], 0) == pytest.approx(tone, abs=8)


def test_only_like_colours_need_a_hem():
    regions = np.repeat(np.uint8([Region.TOP, Region.SKIRT]), 400).reshape(40, 20)
    for skirt, needed in (((24, 22, 28), True), ((170, 40, 40), False)):
        cloths = {Region.TOP: from_colour((20, 20, 20)), Region.SKIRT: from_colour(skirt)}
        assert (
            hems(
                regions, dress(regions, dict.fromkeys(Region, cloths[Region.TOP]) | cloths, {})
            ).any()
            == needed
        )


def test_a_shadow_on_dark_cloth_is_not_pure_black():
    assert (
        exposed(np.full((1, 1, 3), 22, np.float32), np.full((1, 1, 3), 0.5, np.float32)).min() > 3
    )


def test_clasped_hands_are_parted():
    regions = np.full((100, 120), Region.TOP, np.uint8)
    regions[40:60, 20:100] = Region.ARM
    light = fingers(regions, regions < 0)
    assert light[40:60, 50:70].min(1).max() < -0.2 and not light[:, :25].any()


def test_a_pale_dye_is_rounder_than_white():
    level, side = np.zeros((1, 1), np.float32), np.full((1, 1), -0.3, np.float32)
    white, pink = (
        (on_cloth(level, side, cloth) - on_cloth(level, level, cloth)).mean()
        for cloth in map(from_colour, ((250, 250, 250), (250, 190, 200)))
    )
    assert pink < 1.3 * white < 0
