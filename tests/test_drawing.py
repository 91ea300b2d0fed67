"""One figure, saved as people save drawings, must give the same strokes and frame."""

import io
from collections.abc import Callable

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data

from s2hlib import InputError
from s2hlib.data.mannequin import render
from s2hlib.data.sample_drawings import SAMPLES
from s2hlib.drawing import Drawing, read_drawing, thin
from s2hlib.frame import Frame
from s2hlib.labels import STROKE_COLOURS, Stroke

# Closed outlines as x, y pairs on a 512×256 canvas. They stand apart, so each has one label.
PARTS = [
    (Stroke.HAT, [96, 44, 112, 24, 144, 24, 160, 44]),
    (Stroke.HAIR, [100, 50, 106, 50, 102, 100, 88, 96]),
    (Stroke.FACE, [112, 50, 146, 50, 148, 78, 130, 96, 112, 80]),
    (Stroke.TORSO_SKIN, [120, 102, 140, 102, 146, 116, 114, 116]),
    (Stroke.GARMENT, [94, 122, 166, 122, 154, 220, 186, 330, 74, 330, 104, 220]),
    (Stroke.HAND, [88, 124, 84, 170, 64, 268, 46, 264, 66, 160]),
    (Stroke.HAND, [172, 124, 176, 170, 196, 268, 214, 264, 194, 160]),
    (Stroke.FOOT, [94, 336, 122, 336, 116, 460, 98, 460]),
    (Stroke.FOOT, [138, 336, 166, 336, 162, 460, 144, 460]),
    (Stroke.SHOE, [96, 466, 118, 466, 118, 488, 78, 488]),
    (Stroke.SHOE, [142, 466, 164, 466, 182, 488, 142, 488]),
]
BLACK = (0, 0, 0)


def draw(pen=2, zoom=1, ink=None, smooth=False, parts=PARTS, own=()):
    """The figure in the palette, or in one `ink` but for the labels in `own`. Pen 0 fills."""
    fine = 4 if smooth else 1
    page = np.full((512 * zoom * fine, 256 * zoom * fine, 3), 255, np.uint8)
    for label, outline in parts:
        colour = STROKE_COLOURS[label].tolist() if ink is None or label in own else ink
        points = [((np.reshape(outline, (-1, 2)) + 0.5) * zoom * fine).astype(np.int32)]
        if pen:
            cv2.polylines(page, points, True, colour, max(1, pen * fine - 1))
        else:
            cv2.fillPoly(page, points, colour)
    return cv2.resize(page, (256 * zoom, 512 * zoom), interpolation=cv2.INTER_AREA)


def jpeg(page, quality=75):
    file = io.BytesIO()
    Image.fromarray(page).save(file, "JPEG", quality=quality)
    return Image.open(file)


def photographed(page):
    """On cream paper, lit from one side, with the phone's shadow and its sensor's noise."""
    y, x = np.mgrid[0 : 1 : page.shape[0] * 1j, 0 : 1 : page.shape[1] * 1j]
    light = (0.9 - 0.25 * x) * (1 - 0.3 / (1 + np.exp((1.1 - x - y) * 25)))
    noise = np.random.default_rng(0).normal(0, 3, (*page.shape[:2], 1))
    return np.clip(page * light[..., None] * (1, 0.96, 0.85) + noise, 0, 255).astype(np.uint8)


def ruled(page, colour=(150, 180, 230), tilt=0, squared=False):
    height, width = page.shape[:2]
    rules = np.full_like(page, 255)
    for y in range(15, height, 36):
        cv2.line(rules, (0, y), (width, y + tilt), colour, 1, cv2.LINE_AA)
    for x in range(30, width, 36 if squared else width):
        cv2.line(rules, (x, 0), (x - 2 * tilt, height), colour, 1, cv2.LINE_AA)
    return np.minimum(page, rules)


def annotated(page):
    """With notes above and beside the figure, specks, and a scanner's dark edges."""
    page = page.copy()
    for x, y, text in (150, 26, "wide linen hat"), (375, 780, "knee length"), (20, 120, "wool"):
        cv2.putText(page, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.7, BLACK, 2)
    for x, y in (30, 700), (470, 100), (260, 1005), (450, 950):
        cv2.circle(page, (x, y), 2, BLACK, -1)
    page[:, :9] = page[-5:] = 40
    return page


def with_gaps(page):
    page = page.copy()
    for y in range(75, 480, 50):
        page[y : y + 6] = 255
    return page


def on_canvas(drawing: Drawing) -> np.ndarray:
    return drawing.frame.scaled((512, 256)).paste_labels(drawing.strokes)


def share_near(these: np.ndarray, those: np.ndarray, reach: int = 2) -> float:
    return cv2.dilate(those.astype(np.uint8), np.ones((2 * reach + 1,) * 2))[these].mean()


def assert_is_the_figure(drawing: Drawing, reach: int = 2) -> None:
    expected = Frame.around(draw(pen=0).min(axis=2) < 255)
    frame = drawing.frame.scaled((512, 256))
    for side in "top", "left", "height":
        assert getattr(frame, side) == pytest.approx(getattr(expected, side), abs=2 * reach)
    found, truth = on_canvas(drawing) > 0, draw(pen=1).min(axis=2) < 255
    assert share_near(found, truth, reach) > 0.97
    assert share_near(truth, found, reach) > 0.9
    assert 1.7 < np.count_nonzero(drawing.strokes) / thin(drawing.strokes).sum() < 2.7


IN_PALETTE: dict[str, Callable] = {
    "exact": draw,
    "hairline": lambda: draw(pen=1, zoom=2),
    "large scan, hairline": lambda: draw(pen=1, zoom=7),
    "marker": lambda: draw(pen=12, zoom=3),
    "anti-aliased": lambda: draw(pen=1, smooth=True),
    "off colours": lambda: np.clip(draw(pen=3, zoom=2) + np.array([12, 5, 9]), 0, 255),
    "jpeg": lambda: jpeg(draw(pen=3, zoom=2)),
    "filled": lambda: draw(pen=0),
    "on black": lambda: draw() * (draw().min(axis=2, keepdims=True) < 255),
    "gaps": lambda: with_gaps(draw()),
    "notes": lambda: annotated(draw(pen=3, zoom=2)),
}
IN_ONE_INK: dict[str, Callable] = {
    "anti-aliased": lambda: draw(pen=1, ink=BLACK, smooth=True),
    "graphite": lambda: draw(ink=(128, 128, 128)),
    "faint": lambda: draw(ink=(225, 225, 225)),
    "blue biro": lambda: draw(ink=(0, 0, 128)),
    "red biro": lambda: jpeg(draw(ink=(170, 10, 20), smooth=True)),
    "white on black": lambda: 255 - draw(ink=BLACK),
    "jpeg": lambda: jpeg(draw(ink=BLACK), quality=30),
    "silhouette": lambda: draw(pen=0, ink=BLACK),
    "phone": lambda: jpeg(photographed(draw(3, 2, (120, 120, 125)))),
    "ruled": lambda: jpeg(photographed(ruled(draw(3, 2, (70, 70, 70)), tilt=12))),
    "squared": lambda: ruled(draw(3, 2, (20, 30, 140)), squared=True),
    "notes": lambda: annotated(draw(3, 2, BLACK)),
}


@pytest.mark.parametrize("way", IN_PALETTE)
def test_palette_drawings_keep_their_labels(way):
    drawing = read_drawing(IN_PALETTE[way]())
    assert_is_the_figure(drawing)
    found, truth = on_canvas(drawing), draw(pen=1)
    for label, _ in PARTS:
        assert share_near((truth == STROKE_COLOURS[label]).all(axis=2), found == label) > 0.75, (
            label
        )


@pytest.mark.parametrize("way", IN_ONE_INK)
def test_one_ink_drawings_are_plain(way):
    drawing = read_drawing(IN_ONE_INK[way]())
    assert_is_the_figure(drawing)
    assert set(np.unique(drawing.strokes)) == {Stroke.PAPER, Stroke.PLAIN}


def test_a_hat_in_the_wrong_red_is_still_a_hat():
    strokes = read_drawing(draw(parts=[(Stroke.FOOT, PARTS[0][1]), *PARTS[1:]])).strokes
    assert Stroke.HAT in strokes[:60] and Stroke.FOOT not in strokes[:60]


def test_coloured_pencils_are_not_labels():
    crayons = (150, 80, 170), (70, 160, 80), (215, 70, 70)
    layers = [draw(3, ink=ink, parts=PARTS[i::3]) for i, ink in enumerate(crayons)]
    assert set(np.unique(read_drawing(np.min(layers, axis=0)).strokes)) == {0, Stroke.PLAIN}


@pytest.mark.parametrize("smooth", [False, True])
def test_a_few_palette_strokes_among_black_keep_their_labels(smooth):
    strokes = read_drawing(draw(ink=BLACK, smooth=smooth, own=[Stroke.HAIR])).strokes
    assert set(np.unique(strokes)) == {Stroke.PAPER, Stroke.HAIR, Stroke.PLAIN}


@pytest.mark.parametrize("desk", [255, 60])
def test_the_frame_follows_a_small_figure_on_a_wide_canvas(desk):
    page = np.full((1500, 2600, 3), desk, np.uint8)
    page[200:1400, 900:2400] = 255
    page[700:1212, 1800:2056] = draw()
    drawing, alone = read_drawing(page), read_drawing(draw())
    assert drawing.frame.canvas == (1500, 2600)
    assert drawing.frame.top - 700 == pytest.approx(alone.frame.top, abs=3)
    assert drawing.frame.left - 1800 == pytest.approx(alone.frame.left, abs=3)
    assert (drawing.strokes == alone.strokes)[alone.strokes > 0].mean() > 0.9


def test_a_floating_head_and_shoes_stay():
    parts = [part for part in PARTS if part[0] != Stroke.TORSO_SKIN]
    page = draw(ink=BLACK, parts=parts)
    page[440:463] = 255
    assert read_drawing(page).frame == read_drawing(draw(ink=BLACK)).frame


def test_stripes_on_a_dress_are_not_ruled_paper():
    page = draw(ink=BLACK)
    for y in range(230, 330, 14):
        cv2.line(page, (104 - (y - 220) // 4, y), (154 + (y - 220) // 4, y), BLACK)
    assert share_near(page[..., 0] == 0, on_canvas(read_drawing(page))) > 0.97


def test_a_photograph_is_refused():
    with pytest.raises(InputError, match="the sketch: .*photograph.*swapped"):
        read_drawing(data.astronaut())


def test_a_fat_palette_pen_is_not_a_photograph():
    assert Stroke.GARMENT in read_drawing(jpeg(draw(pen=12))).strokes


def test_a_photo_of_a_coloured_in_drawing_is_read():
    grain = cv2.resize(np.random.default_rng(0).uniform(0.5, 0.9, (256, 128)), (512, 1024))
    crayon = 255 - (255 - draw(pen=0, zoom=2)) * grain[..., None]
    assert_is_the_figure(read_drawing(photographed(np.minimum(crayon, draw(4, 2, BLACK)))))


@pytest.mark.parametrize("page", ["white", "black", "shaded", "ruled", "specks", "one pixel"])
def test_an_empty_page_is_refused_by_name(page, tmp_path):
    white = np.full((600, 400, 3), 255, np.uint8)
    specks = white.copy()
    specks[100:103, 50:53] = specks[400:402, 300:304] = specks[500, 20] = 0
    pages = {"white": white, "black": 0 * white, "shaded": photographed(white), "specks": specks}
    pages |= {"ruled": ruled(white), "one pixel": white[:1, :1]}
    Image.fromarray(pages[page]).save(tmp_path / "page.png")
    with pytest.raises(InputError, match=r"page\.png: no figure"):
        read_drawing(tmp_path / "page.png")


def test_black_bars_around_a_screenshot_do_not_make_it_a_negative():
    page = np.pad(draw(), ((0, 0), (300, 300), (0, 0)))
    assert share_near(read_drawing(page).strokes > 0, read_drawing(draw()).strokes > 0) > 0.97


def test_a_solid_figure_with_thin_limbs_is_outlined_and_not_thinned():
    figure = render(SAMPLES["skirt"]).regions > 0
    drawing = read_drawing(~figure)
    edge = cv2.morphologyEx(figure.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    assert share_near(edge, on_canvas(drawing) > 0) > 0.95
