"""Mannequins show what was asked for, in the networks' frame, and can be drawn as sketches."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.ndimage import binary_fill_holes

from s2hlib import images
from s2hlib.data import sample_drawings
from s2hlib.data.mannequin import (
    Arm,
    Body,
    Coat,
    Figure,
    Head,
    Mannequin,
    Outfit,
    Pose,
    Skirt,
    Top,
    Trousers,
    random_mannequin,
    render,
)
from s2hlib.frame import Frame
from s2hlib.labels import STROKE_COLOURS, Region, Stroke


@pytest.fixture(scope="module")
def crowd() -> list[Mannequin]:
    rng = np.random.default_rng(0)
    return [random_mannequin(rng) for _ in range(150)]


def rows(figure: Figure, region: Region) -> np.ndarray:
    return np.nonzero(render(figure).regions == region)[0]


def test_the_seed_decides_the_mannequin() -> None:
    a, again, b = (random_mannequin(np.random.default_rng(s), (128, 64)) for s in (1, 1, 2))
    assert a.regions.shape == a.lines.shape == (128, 64)
    assert (a.regions.dtype, a.lines.dtype) == (np.uint8, bool)
    assert np.array_equal(a.regions, again.regions) and np.array_equal(a.lines, again.lines)
    assert not np.array_equal(a.regions, b.regions)


def test_figures_are_already_framed(crowd: list[Mannequin]) -> None:
    for regions, _ in crowd:
        frame = Frame.around(regions > 0)
        assert (frame.top, frame.left, frame.height) == pytest.approx((0, 0, 512), abs=4)


def test_figures_are_whole_with_their_lines_inside(crowd: list[Mannequin]) -> None:
    for regions, lines in crowd:
        areas = np.bincount(cv2.connectedComponents((regions > 0).astype(np.uint8))[1].ravel())[1:]
        assert areas.max() > 0.99 * areas.sum()
        assert lines.any() and regions[lines].all()


def test_every_region_turns_up(crowd: list[Mannequin]) -> None:
    assert set(np.unique([regions for regions, _ in crowd])) == set(Region)


def test_a_longer_hem_hides_more_leg() -> None:
    figures = [Figure(outfit=Outfit(skirt=replace(Skirt(), hem=hem))) for hem in (4.5, 5.5, 7)]
    assert np.all(np.diff([rows(figure, Region.DRESS).max() for figure in figures]) > 40)
    assert np.all(np.diff([rows(figure, Region.LEG).size for figure in figures]) < 0)


@pytest.mark.parametrize("heads", [7, 8, 9.5])
def test_the_figure_is_as_many_heads_tall_as_asked(heads: float) -> None:
    figure = Figure(Body(heads), head=Head("bald"))
    face, shoes = rows(figure, Region.FACE), rows(figure, Region.SHOE)
    assert (shoes.max() - face.min()) / np.ptp(face) == pytest.approx(heads, abs=0.25)


def test_novices_draw_big_heads() -> None:
    def face_share(novice: float) -> float:
        rng = np.random.default_rng(0)
        maps = np.array([random_mannequin(rng, novice=novice).regions for _ in range(10)])
        return (maps == Region.FACE).sum() / (maps > 0).sum()

    assert face_share(1) > 2 * face_share(0)
    with pytest.raises(ValueError, match="novice"):
        face_share(2)


def test_a_hand_on_the_hip_leaves_a_hole() -> None:
    def hole(arm: Arm) -> int:
        body = render(Figure(pose=Pose(arms=(arm, Arm(30, 30))))).regions[:256] > 0
        return int((binary_fill_holes(body) & ~body).sum())

    assert hole(Arm(on_hip=True)) > 500 > 10 * hole(Arm(30, 30))


def test_a_back_view_has_no_face() -> None:
    assert rows(Figure(pose=Pose(back=True)), Region.FACE).size == 0


def test_a_crop_top_bares_the_midriff() -> None:
    figure = Figure(outfit=Outfit(Top(hem=2.4), None, trousers=Trousers()))
    assert rows(figure, Region.TORSO_SKIN).max() > rows(figure, Region.TOP).max() + 15


def test_an_open_coat_shows_the_top() -> None:
    closed, opened = (
        rows(Figure(outfit=Outfit(dress=False, coat=Coat(gap=gap))), Region.TOP) for gap in (0, 0.5)
    )
    assert opened.size > 2 * closed.size


def test_trouser_legs_that_touch_are_parted_by_a_line() -> None:
    regions, lines = render(Figure(outfit=Outfit(skirt=None, trousers=Trousers(width=0.5))))
    assert (regions[300:420, 115:141] == Region.TROUSERS).all()
    assert lines[300:420].any(axis=1).all()


def test_strokes_take_the_colour_of_their_part() -> None:
    mannequin = render(Figure(head=Head("bun")), (1024, 512))
    picture = sample_drawings.draw(mannequin)
    heights = [
        np.nonzero((picture == STROKE_COLOURS[stroke]).all(-1))[0].mean()
        for stroke in (Stroke.HAIR, Stroke.FACE, Stroke.GARMENT, Stroke.FOOT, Stroke.SHOE)
    ]
    assert np.all(np.diff(heights) > 0)
    pencil = sample_drawings.draw(mannequin, pencil=True)
    assert np.ptp(pencil, axis=-1).max() == 0 and pencil.min() < 80


def test_the_shipped_drawings_are_those_that_the_code_makes() -> None:
    folder = sample_drawings.FOLDER
    assert {path.stem for path in folder.glob("*.png")} == set(sample_drawings.SAMPLES)
    for name in ("hat", "pencil-trousers"):
        shipped = images.read(folder / f"{name}.png")
        assert shipped.shape == (1024, 512, 3) and (shipped[0] == 255).all()
        assert (cv2.absdiff(shipped, sample_drawings.sample_drawing(name)) > 40).mean() < 1e-4
