"""Shoes from a photo on drawn feet, and feet without shoes."""

import numpy as np
import pytest

from s2hlib.guided.shoes import cut_out, shod
from s2hlib.guided.toes import toes
from s2hlib.labels import Region
from s2hlib.layout import with_soles

Y, X = np.indices((512, 100))
SKIN, BLUE, RED = np.array((210, 160, 130)), (20, 20, 200), (200, 20, 20)


def oval(radius, wide=0.55):
    return np.hypot(Y - 470, (X - 50) / wide) < radius


def photographed(outline, colour=BLUE):
    return np.where(outline[..., None], np.uint8(colour), np.uint8((20, 200, 20)))


def worn(photo, outline, foot):
    return shod(cut_out(photo, outline, SKIN), np.float32(foot), 1)


def test_the_street_under_a_heel_stays_behind():
    outline = np.hypot(*(np.indices((512, 60)) - [[[480]], [[30]]])) < 24
    photo = np.where(outline[..., None], np.uint8((30, 20, 20)), np.uint8(250))
    photo[485:, 22:26] = 250
    assert worn(photo, outline, outline).max() < 60


def test_an_instep_does_not_show_through_a_closed_shoe():
    outline = oval(30)
    photo = photographed(outline)
    photo[435:455, 47:53] = SKIN
    assert worn(photo, outline, outline)[..., 0].max() < 60


def test_a_shoe_turns_to_point_as_the_drawn_one_does():
    shoe = np.zeros(Y.shape, bool)
    shoe[2:58, 15:28] = shoe[42:58, 15:47] = True
    photo = photographed(shoe)
    photo[shoe & (X >= 36)] = RED
    for way in (1, -1):
        red, green, blue = worn(photo, shoe, shoe[:, ::way])[:, ::way].T
        assert red[43, 50] > 150 and blue[20, 50] > 150 and green.T[shoe].max() < 40


@pytest.mark.parametrize(("radius", "buckle"), [(30, True), (14, False)])
def test_a_shoe_that_would_be_blown_up_lends_only_its_leather(radius, buckle):
    photo = photographed(oval(radius))
    photo[oval(radius / 4)] = RED
    assert (worn(photo, oval(radius), oval(30))[470, 50, 0] > 100) == buckle


def test_a_drawn_strap_takes_a_sandals_straps_and_not_its_foot():
    photo = photographed(oval(30), SKIN)
    photo[oval(30) & (Y % 12 < 4)] = BLUE
    strap = (abs(Y - 450) < 5) & (abs(X - 50) < 8)
    assert worn(photo, oval(30), strap)[450, 50] == pytest.approx(BLUE, abs=25)


def leg(end=480):
    """A bare leg below a skirt, beside one in a boot."""
    regions = np.uint8(Region.LEG) * ((abs(X - 30) < 10) & (end > Y))
    regions[:480, 60:80], regions[:200] = Region.SHOE, Region.SKIRT
    return regions


def test_a_bare_foot_has_five_toes_with_the_big_one_inside():
    row = toes(leg(), 2)[2 * 476, 42:80]
    gaps = 1 + np.flatnonzero((row[1:-1] < row[:-2]) & (row[1:-1] <= row[2:]) & (row[1:-1] < -0.1))
    assert len(gaps) == 4 and len(row) - gaps[-1] > 1.3 * np.diff(gaps).max()
    assert not toes(leg(), 2)[: 2 * 468].any()


@pytest.mark.parametrize("zoom", [1, 2, 3])
def test_toes_reach_the_end_of_the_foot(zoom):
    assert toes(leg(), zoom)[zoom * 478, zoom * 21 : zoom * 40].max() > -0.15


def test_a_leg_in_a_shoe_or_behind_a_bag_has_no_toes():
    shod_leg = leg()
    shod_leg[465:480, 20:40] = Region.SHOE
    assert not toes(shod_leg).any() and not toes(leg(380)).any()


def test_a_strap_gets_a_sole_and_a_bare_foot_none():
    strapped = leg()
    strapped[462:466, 21:40] = Region.SHOE
    assert with_soles(strapped)[[470, 479], 30].tolist() == [Region.LEG, Region.SHOE]
    assert np.array_equal(with_soles(leg()), leg())
