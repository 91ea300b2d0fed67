"""Inner strokes: their curves, the motifs that they stand for, and the limbs that they part."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from s2hlib import images
from s2hlib.data.mannequin import render
from s2hlib.data.sample_drawings import SAMPLES
from s2hlib.drawing import thin
from s2hlib.guided import relief
from s2hlib.guided.buttons import sew
from s2hlib.guided.curves import inked, trace
from s2hlib.guided.drapery import drapery, grain
from s2hlib.guided.head import _without_tufts
from s2hlib.guided.marks import read_marks
from s2hlib.labels import Region
from s2hlib.samples import DRAWINGS, SWATCHES

Y, X = np.indices((512, 256))
SHAKY = Y + 1.5 * np.sin(X / 17), X + 1.5 * np.sin(Y / 23)
APART = np.hypot(Y % 18 - 9, (X + Y // 18 * 9) % 18 - 9)  # from the nearest dot's centre
PATTERNS = {
    "checks": (SHAKY[0] % 18 < 2) | (SHAKY[1] % 18 < 2),
    "stripes": SHAKY[0] % 18 < 2,
    "dots": abs(APART - 3) < 1,
}


def panel(region=Region.DRESS, width=100):
    return np.uint8(region) * ((abs(Y - 250) < 100) & (abs(X - 128) < width / 2))


def marks_of(regions, lines):
    return read_marks(regions, lines & (cv2.erode(regions, np.ones((7, 7))) > 0))


def strokes(*paths):
    return inked([np.array(path, float) for path in paths], (512, 256))


def test_two_strokes_run_on_through_their_crossing_and_a_gap():
    lines = strokes([(200, 100), (300, 150)], [(250, 90), (240, 170)])
    lines[275:282] = False
    spans = sorted(np.ptp(curve, axis=0).tolist() for curve in trace(lines))
    assert np.array(spans) == pytest.approx(np.array([[10, 80], [100, 50]]), abs=3)


def test_a_curve_loses_its_stairs_and_keeps_its_corner():
    (curve,) = trace(strokes([(200, 100), (280, 110), (280, 160)]))
    y, x = curve[(curve[:, 0] > 210) & (curve[:, 0] < 270)].T
    assert np.std(x - y / 8) < 0.15  # a staircase has 0.29
    assert np.linalg.norm(curve - (280, 110), axis=1).min() < 1.5


def test_no_strokes_are_no_marks():
    marks = read_marks(panel(), Y < 0)
    assert not (marks.lines.any() or marks.shadows.any() or marks.buttons or marks.motifs)


def test_a_second_try_and_a_scribble_are_dropped_and_the_fold_stays():
    fold, again = [(170, 100), (330, 100)], [(200, 103), (280, 103)]
    scribble = np.random.default_rng(0).uniform((200, 130), (225, 155), (14, 2))
    lines = marks_of(panel(), strokes(fold, again, scribble)).lines
    assert lines[175:325, 99:102].any(1).all() and not lines[:, 103:110].any()
    assert lines[:, 120:].sum() < 0.3 * strokes(scribble).sum()


def test_a_stroke_that_stops_short_of_the_outline_reaches_it():
    assert marks_of(panel(), strokes([(250, 86), (250, 140)])).lines[249:252, 80].any()


@pytest.mark.parametrize("kind", PATTERNS)
def test_a_motif_is_read_with_its_spacing_and_leaves_no_folds(kind):
    marks = marks_of(panel(), PATTERNS[kind])
    motif = marks.motifs[Region.DRESS]
    assert motif.kind == kind and motif.pitch == pytest.approx(18, rel=0.15)
    assert not (marks.lines.any() or marks.buttons)


@pytest.mark.parametrize("kind", ["checks", "stripes"])
@pytest.mark.parametrize(
    "path",
    [[(156, 98), (203, 129), (156, 159)], [(242, 99), (278, 99), (278, 135), (242, 135)]],
    ids=["collar", "pocket"],
)
def test_what_is_sewn_on_a_motif_stays(kind, path):
    sewn = strokes(path)
    marks = marks_of(panel(), PATTERNS[kind] | sewn)
    assert marks.motifs[Region.DRESS].kind == kind
    assert (
        cv2.dilate(np.uint8(marks.lines), np.ones((5, 5)))[sewn].mean() > 0.7
    )  # less where they merge
    assert marks.lines.sum() < 1.5 * sewn.sum()


def draped(*paths):
    lines = thin(strokes(*paths)) > 0
    return np.abs(drapery(panel(), lines, lines, seed=0))


def test_a_fold_runs_on_past_its_stroke_and_has_neighbours():
    light = draped([(230, 128), (270, 128)])
    assert light[250].max() > 3 * light[290].max() > 0.03 and light[320:].max() < 0.002
    assert min(light[250, 105:118].max(), light[250, 138:151].max()) > 0.01


@pytest.mark.parametrize(
    "path", [[(250, 80), (250, 176)], [(160, 100), (200, 128), (160, 156)]], ids=["seam", "collar"]
)
def test_these_are_no_folds(path):
    assert not draped(path).any()


def test_folds_keep_off_a_stroke_that_lies_across_them():
    fold, across = [(200, 128), (250, 128)], [(266, 100), (266, 156)]
    lines = thin(strokes(fold, across)) > 0
    assert grain(lines)[[215, 266], [128, 150]].real == pytest.approx([1, -1], abs=0.3)


def test_the_line_between_two_shins_stays_however_short():
    regions = np.where(Y < 300, panel(Region.SKIRT), panel(Region.LEG, 30))
    assert marks_of(regions, strokes([(303, 128), (330, 128)])).lines[315].any()


def test_wide_trousers_part_at_a_line_far_from_the_gap_between_their_shoes():
    regions = np.uint8(Region.TROUSERS) * ((Y > 20) & (Y < 470) & (abs(X - 128) < 45))
    regions[470:490, 84:172] = Region.SHOE
    regions[470:490, 104:108] = Region.BACKGROUND
    assert marks_of(regions, strokes([(280, 142), (460, 142)])).shadows[400].min() < -0.4


def test_a_check_on_the_bias_keeps_its_slant():
    lines = ((X + Y) % 26 < 3) | ((X - Y) % 26 < 3)
    assert abs(marks_of(panel(), lines).motifs[Region.DRESS].slant) == pytest.approx(0.79, abs=0.05)


@pytest.mark.parametrize(
    "regions, lines",
    [
        (panel(Region.SKIRT), SHAKY[1] % 12 < 2),
        (panel(Region.OUTER), PATTERNS["stripes"]),
        (panel(), PATTERNS["checks"] & (Y < 210)),
    ],
    ids=["pleats", "a padded coat", "a checked yoke"],
)
def test_these_stay_folds(regions, lines):
    marks = marks_of(regions, lines)
    assert not marks.motifs and marks.lines.sum() > 400


@pytest.mark.parametrize("columns, pitch", [([128], 16), ([116, 140], 32)])
def test_buttons_down_a_narrow_dress_are_no_dots(columns, pitch):
    lines = np.any([abs(np.hypot(Y % pitch - 8, X - x) - 2.5) < 1 for x in columns], 0)
    marks = marks_of(panel(width=60), lines)
    assert not marks.motifs and len(marks.buttons) >= 10


def test_no_shipped_drawing_has_a_motif(model):
    for name, path in DRAWINGS.items():
        layout = model.layout(path)
        assert not read_marks(layout.regions, layout.lines).motifs, name


def test_solid_dots_in_a_drawing_are_dots(model):
    plain = model.layout(DRAWINGS["gown"])
    dots = plain.frame.paste_labels(np.uint8((APART < 2.5) & (plain.regions == Region.DRESS)))
    page = np.where(dots[..., None], np.uint8(0), images.read(DRAWINGS["gown"], "sketch"))
    layout = model.layout(page)
    assert read_marks(layout.regions, layout.lines).motifs[Region.DRESS].kind == "dots"


def striped_gown(model, cloth, scale=1.0):
    """The grey levels down the middle of a gown that is drawn with stripes."""
    layout = model.layout(DRAWINGS["gown"])
    layout = replace(layout, lines=PATTERNS["stripes"] & (layout.regions == Region.DRESS))
    wear = {Region.DRESS: model.wearable(cloth)}
    picture = model.guided.paint(layout, None, wear, {"dress": scale}, (512, 256), 0)
    return picture[200:416, 120:136].mean((1, 2))


@pytest.mark.parametrize("scale", [1, 2])
def test_drawn_stripes_are_woven_into_plain_cloth(model, scale):
    levels = striped_gown(model, "navy", scale)
    assert np.ptp(levels) > 90 and np.median(levels) < 70
    assert np.abs(np.fft.rfft(levels - levels.mean())).argmax() == 216 / 18 / scale


def test_a_real_pattern_wins_over_a_drawn_one(model):
    layout = model.layout(DRAWINGS["gown"])
    wear, dress = {"dress": SWATCHES["tartan"]}, layout.regions == Region.DRESS
    bare, drawn = (
        np.asarray(
            model.generate(
                replace(layout, lines=lines & (cv2.erode(np.uint8(dress), np.ones((7, 7))) > 0)),
                wear=wear,
                size=512,
            ),
            float,
        )
        for lines in (Y < 0, PATTERNS["stripes"])
    )
    assert np.abs(bare - drawn).mean() < 0.2


@pytest.mark.parametrize("way", [1, -1])
def test_the_farther_of_two_crossed_legs_is_in_shadow(way):
    near, far = abs(X - 128 - way * (Y - 400) / 4) < 13, abs(X - 128 + way * (Y - 400) / 4) < 13
    regions = np.uint8(Region.LEG) * ((near | far) & (abs(Y - 400) < 100))
    edge = cv2.morphologyEx(np.uint8(near), cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0
    shadows = marks_of(regions, edge).shadows
    beside = cv2.dilate(np.uint8(near), np.ones((1, 9))).astype(bool) & far & ~near
    assert np.median(shadows[beside]) < -0.3 and np.median(shadows[near & far]) > -0.05


def test_pleats_and_creases_cast_no_such_shadow():
    for name, region in (("skirt", Region.SKIRT), ("suit", Region.TROUSERS)):
        regions, lines = render(SAMPLES[name])
        lines = lines & (regions == region)
        assert lines.any() and marks_of(regions, lines).shadows.min() > -0.01


@pytest.mark.parametrize("outer, lit", [(np.s_[:, :128], -1), (np.s_[:, 128:], 1)])
def test_a_hem_is_lit_on_the_outer_garment(outer, lit):
    regions, hem = np.full((512, 256), Region.TOP, np.uint8), abs(X - 127.5) < 1
    regions[outer] = Region.OUTER
    assert relief.lit_sides(hem, relief.layers_at(hem, regions))[1, 250, 128] == pytest.approx(
        lit, abs=0.01
    )


def test_a_tuft_on_the_cheek_goes_and_the_hair_stays():
    regions = np.zeros((60, 60), np.uint8)
    regions[5:15, 15:45], regions[15:50, 15:45] = Region.HAIR, Region.FACE
    tufted = regions.copy()
    tufted[38:43, 45:49] = Region.HAIR
    assert np.array_equal(_without_tufts(tufted), regions)


def test_all_buttons_are_of_one_stuff():
    picture = np.float32(np.where(Y < 250, 100, 125))[..., None].repeat(3, 2)
    sew(picture, [np.hypot(Y - row, X - 128) < 4 for row in (200, 220, 300)])
    assert picture[200, 128] == pytest.approx(picture[300, 128]) and picture[200, 128, 0] > 130


def test_a_placket_passes_under_a_belt():
    regions = np.where((panel() > 0) & (abs(Y - 250) < 5), np.uint8(Region.BELT), panel())
    lines = marks_of(regions, strokes([(170, 128), (243, 128)], [(256, 128), (330, 128)])).lines
    assert lines[240].any() and relief.creases(lines, Y < 0)[250].min() > -0.02
