"""Snapping must repair a network's misplaced borders and patches, and keep what it alone knows."""

import cv2
import numpy as np
import pytest
import torch

from s2hlib.cells import snap
from s2hlib.labels import Region, Stroke
from s2hlib.sketching import RANK
from s2hlib.strokes import stroke_labels

BOXES = {  # top, bottom, left, right
    Region.FACE: (30, 90, 105, 150),
    Region.TORSO_SKIN: (90, 112, 116, 140),
    Region.TOP: (112, 230, 90, 166),
    Region.ARM: (115, 270, 166, 174),
    Region.SKIRT: (230, 340, 84, 160),
    Region.LEG: (340, 460, 110, 128),
    Region.SHOE: (460, 485, 110, 128),
}
TRUTH = np.zeros((512, 256), np.uint8)
for region, (top, bottom, left, right) in BOXES.items():
    TRUTH[top:bottom, left:right] = region


def outline(regions):
    """Two-pixel strokes, one pixel on each side of every border."""
    edges = cv2.morphologyEx(regions, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.where(edges > 0, Stroke.PLAIN, Stroke.PAPER).astype(np.uint8)


def network(regions, shift=(2, 3)):
    """Soft and misplaced probabilities (len(Region), H, W)."""
    moved = np.roll(regions, shift, (0, 1))
    return np.stack([cv2.GaussianBlur((moved == r).astype("f4"), (0, 0), 1.5) for r in Region])


def worst_iou(found, truth=TRUTH):
    labels = np.union1d(found, truth)
    return min(
        ((found == r) & (truth == r)).sum() / ((found == r) | (truth == r)).sum() for r in labels
    )


def test_borders_move_to_the_middle_of_the_strokes():
    assert worst_iou(network(TRUTH).argmax(axis=0)) < 0.6
    found = snap(network(TRUTH), outline(TRUTH))
    assert found.dtype == np.uint8
    assert worst_iou(found) > 0.95


def test_patches_lose_the_vote_despite_small_gaps():
    patchy, strokes = TRUTH.copy(), outline(TRUTH)
    patchy[130:170, 100:150] = Region.OUTER
    patchy[250:300, 90:115] = Region.TROUSERS
    patchy[190:215, 130:160] = Region.SKIRT
    patchy[310:314, 130:134] = Region.BACKGROUND
    patchy[400:404, 30:34] = Region.BAG
    strokes[180:184] = strokes[:, 145:149] = 0
    assert worst_iou(snap(network(patchy), strokes)) > 0.93


@pytest.mark.parametrize(
    ("part", "neighbour"),
    [
        (Region.TORSO_SKIN, Region.FACE),
        (Region.SHOE, Region.LEG),
        (Region.SKIRT, Region.TOP),
        (Region.FACE, Region.BACKGROUND),
    ],
)
def test_an_undrawn_border_is_the_networks(part, neighbour):
    strokes = outline(np.where(part == TRUTH, neighbour, TRUTH).astype(np.uint8))
    assert worst_iou(snap(network(TRUTH, (1, 1)), strokes)) > 0.85


@pytest.mark.parametrize(("side", "kept"), [(7, False), (16, True)])
def test_a_pinhole_is_filled_and_a_real_gap_is_not(side, kept):
    regions = TRUTH.copy()
    regions[140 : 140 + side, 120 : 120 + side] = Region.BACKGROUND
    found = snap(network(regions, (0, 0)), outline(regions))
    assert (found[140 + side // 2, 120 + side // 2] == Region.BACKGROUND) == kept


def test_a_big_gap_does_not_drain_the_garment():
    strokes = outline(TRUTH)
    strokes[130:210, 80:100] = 0
    assert worst_iou(snap(network(TRUTH), strokes)) > 0.93


def test_a_limb_drawn_as_one_line_survives():
    regions, strokes = TRUTH.copy(), outline(TRUTH)
    regions[149:153, 30:90], strokes[150:152, 30:90] = Region.ARM, Stroke.PLAIN
    assert (snap(network(regions, (0, 0)), strokes)[150:152, 35:85] == Region.ARM).all()


@pytest.mark.parametrize("stroke", [Stroke.PAPER, Stroke.PLAIN])
def test_without_cells_the_network_decides(stroke):
    found = snap(network(TRUTH, (0, 0)), np.full_like(TRUTH, stroke))
    assert ((found > 0) == (TRUTH > 0)).mean() > 0.99


def test_a_gap_does_not_merge_a_jacket_into_a_top():
    regions = TRUTH.copy()
    regions[112:230, 90:115] = Region.OUTER
    strokes = outline(regions)
    strokes[160:171, 110:120] = 0
    assert worst_iou(snap(network(regions), strokes), regions) > 0.9


def test_a_doubtful_slit_stays_open_and_a_doubtful_limb_stays_whole():
    strokes = np.zeros((60, 40), np.uint8)
    strokes[5:55, 10:25] = Stroke.PLAIN
    strokes[7:53, 12:23] = 0
    for rival, wanted in ((Region.DRESS, Region.BACKGROUND), (Region.ARM, Region.ARM)):
        belief = np.zeros((len(Region), 60, 40), np.float32)
        belief[Region.BACKGROUND], belief[rival] = 0.6, 0.4
        belief[Region.BACKGROUND, 7:27, 12:23], belief[rival, 7:27, 12:23] = 0.4, 0.6
        assert snap(belief, strokes)[20, 17] == wanted


def coloured(regions):
    """The same strokes, each in the colour of one of its sides."""
    labels = stroke_labels(torch.as_tensor(regions)[None], RANK)[0].numpy()
    return np.uint8(labels * (outline(regions) > 0))


@pytest.mark.parametrize("drawn, seen", [(Region.TOP, Region.ARM), (Region.ARM, Region.TOP)])
def test_a_stroke_s_colour_overrules_the_network(drawn, seen):
    truth, mistaken = (np.where(TRUTH == Region.ARM, np.uint8(r), TRUTH) for r in (drawn, seen))
    strokes = np.where(coloured(truth) > 0, coloured(truth), Stroke.GARMENT * (outline(TRUTH) > 0))
    assert snap(network(mistaken, (0, 0)), np.uint8(strokes))[250, 170] == drawn
    assert snap(network(mistaken, (0, 0)), outline(TRUTH))[250, 170] == seen


def test_a_necklace_or_an_outline_in_another_colour_does_not_turn_skin_into_cloth():
    strokes = coloured(TRUTH)
    strokes[strokes == Stroke.FACE] = Stroke.HAIR
    strokes[[96, 97, 104, 105], 120:136] = Stroke.GARMENT
    regions = snap(network(TRUTH, (0, 0)), strokes)
    assert (regions[60, 128], regions[101, 128]) == (Region.FACE, Region.TORSO_SKIN)


def test_only_a_hole_that_was_drawn_stays_open():
    holed = TRUTH.copy()
    holed[270:290, 110:128] = 0
    assert snap(network(holed, (0, 0)), outline(TRUTH))[280, 119] == Region.SKIRT
    assert snap(network(holed, (0, 0)), outline(holed))[280, 119] == Region.BACKGROUND
