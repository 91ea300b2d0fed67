"""The corners of an outline, and the joints of a limb."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from s2hlib.data.mannequin import random_mannequin, render
from s2hlib.data.sample_drawings import SAMPLES
from s2hlib.guided.corners import sharpened
from s2hlib.guided.joints import jointed
from s2hlib.labels import Region

Y, X = np.indices((512, 256))
HEIGHT = 480


def slotted(region, above=None):
    """A block with a slot 11 pixels wide, whose round end is at row 295."""
    regions = np.uint8(region) * ((abs(Y - 300) < 150) & (abs(X - 128) < 45))
    regions[(Y < 295) & (regions > 0)] = above or region
    regions[np.hypot((300 - Y).clip(0), X - 128) < 5.5] = Region.BACKGROUND
    return regions


def test_the_gap_between_two_legs_ends_in_a_point():
    widths = (sharpened(slotted(Region.TROUSERS))[:, 100:156] == 0).sum(1)
    assert widths[[275, 310]].tolist() == [0, 11] and 0 < widths[287] < widths[294] < 11


def test_a_hem_across_a_gap_is_not_notched():
    drawn = slotted(Region.LEG, above=Region.SKIRT)
    assert (sharpened(drawn)[drawn == Region.SKIRT] == Region.SKIRT).all()


def test_a_bags_handle_stays_round():
    assert np.array_equal(sharpened(slotted(Region.BAG)), slotted(Region.BAG))


def test_a_hem_gets_its_corners_back_and_a_shoulder_does_not():
    block = np.uint8(Region.DRESS) * ((abs(Y - 300) < 100) & (abs(X - 128) < 45))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))
    rounded = cv2.morphologyEx(block, cv2.MORPH_OPEN, disc)
    gained = sharpened(rounded) > rounded
    assert gained[390:].sum() >= 6 and not gained[:300].any() and not gained[block == 0].any()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_figure_changes_by_less_than_a_hundredth(name):
    regions = render(SAMPLES[name]).regions
    assert (sharpened(regions) != regions).sum() < 0.01 * (regions > 0).sum()


def test_the_crook_of_an_elbow_does_not_cut_into_the_forearm():
    drawn = slotted(Region.ARM)
    drawn[:275] = Region.BACKGROUND
    assert (sharpened(drawn)[275:290] == drawn[275:290]).all()


def test_knees_that_touch_stay_together():
    drawn = np.uint8(Region.LEG) * ((abs(Y - 300) < 150) & (abs(X - 128) < 25))
    for end in (290, 310):
        drawn[np.hypot(((end - Y) * np.sign(end - 300)).clip(0), X - 128) < 2.5] = Region.BACKGROUND
    assert sharpened(drawn)[299:302, 104:153].all()


def test_no_finger_is_cut_off():
    for seed in range(1, 60, 2):
        regions = random_mannequin(np.random.default_rng(seed), novice=1.0).regions
        assert ndimage.label(sharpened(regions), np.ones((3, 3)))[1] == 1, seed


def hose(region, width):
    """A limb of even width that hangs from a garment, and ends at row 480."""
    regions = np.uint8(region) * ((abs(Y - 380) <= 100) & (abs(X - 128) < width / 2))
    regions[200:281, 90:166] = Region.DRESS
    return regions


@pytest.mark.parametrize(
    "region, width, joint, muscle", [(Region.ARM, 19, 432, 384), (Region.LEG, 23, 427, 370)]
)
def test_a_hose_narrows_at_its_joint_and_keeps_its_place(region, width, joint, muscle):
    limb = jointed(hose(region, width), HEIGHT, 1) == region
    assert limb[joint].sum() < 0.75 * limb[muscle].sum()
    assert X[limb].mean() == pytest.approx(128, abs=0.5) and limb[281:478].any(1).all()


def test_a_hose_stays_at_no_strength_and_so_do_two_legs_in_one_outline():
    for drawn, strength in ((hose(Region.LEG, 23), 0), (hose(Region.LEG, 45), 1)):
        assert np.array_equal(jointed(drawn, HEIGHT, strength), drawn)


def test_a_wrist_that_narrows_leaves_nothing_afloat():
    drawn = hose(Region.ARM, 19)
    drawn[431:434, 138:146] = Region.ARM
    drawn[425:440, 143:150] = Region.BAG
    assert ndimage.label(jointed(drawn, HEIGHT, 1), np.ones((3, 3)))[1] == 1


def test_a_pointed_shoe_keeps_its_point():
    drawn = hose(Region.LEG, 23)
    drawn[(abs(X - 128) > (482 - Y) / 2) & (Y > 400)] = Region.BACKGROUND
    shaped = jointed(drawn, HEIGHT, 1)
    assert np.array_equal(shaped[466:], drawn[466:]) and not np.array_equal(shaped, drawn)


def test_a_leg_with_an_ankle_is_left_alone():
    drawn = render(SAMPLES["shorts"]).regions
    assert np.array_equal(jointed(drawn, HEIGHT, 1) == Region.LEG, drawn == Region.LEG)
