import cv2
import numpy as np
import pytest
import torch

from s2hlib import images, reader
from s2hlib.data import augment, media
from s2hlib.device import one_hot, seeded
from s2hlib.drawing import read_drawing
from s2hlib.labels import STROKE_OF, Region, Stroke
from s2hlib.layout import lay_out
from s2hlib.nets.dino import Dino
from s2hlib.outfits import with_short_sleeves
from s2hlib.samples import DRAWINGS


def test_skipping_no_patch_changes_nothing_and_skipped_ones_are_zero():
    picture, wanted = torch.rand(1, 3, 56, 42), torch.ones(4, 3, dtype=torch.bool)
    dino = Dino()
    assert torch.allclose(dino(picture, wanted), dino(picture), atol=1e-4)
    wanted[:, 0] = False
    assert torch.equal(dino(picture, wanted)[0].abs().sum(0) > 0, wanted)


def test_the_page_is_the_same_in_faint_blue_ink_beside_a_note():
    black = np.pad(images.read(DRAWINGS["pencil-dress"]), ((0, 0), (0, 400), (0, 0)), "edge")
    blue = np.uint8(255 - (255 - black) * [0.6, 0.5, 0.1])
    cv2.putText(blue, "red silk, lined", (620, 300), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0), 2)
    first, second = (reader.page(torch.as_tensor(read_drawing(x).shades)) for x in (black, blue))
    assert first.min() == -1 and (first - second).abs().mean() < 0.2 * (1 - first).mean()


def test_the_reader_overrules_a_sure_network_but_not_near_coloured_strokes():
    hair, hat = (
        one_hot(torch.full((1, 256, 128), region), len(Region))
        for region in (Region.HAIR, Region.HAT)
    )
    strokes = np.zeros((512, 256), np.uint8)
    strokes[100:102], strokes[400:402] = Stroke.HAIR, Stroke.PLAIN
    belief = reader.with_opinion(hair[0], 9 * hat, strokes)
    assert belief.argmax(0)[[55, 205], 64].tolist() == [Region.HAIR, Region.HAT]
    assert belief.sum(0).numpy() == pytest.approx(1, abs=1e-4)


def test_a_coloured_drawing_needs_no_reader(model, monkeypatch):
    monkeypatch.setitem(vars(model), "reader", lambda shades: pytest.fail("it was asked"))
    assert (model.layout(DRAWINGS["dress"]).regions == Region.DRESS).any()


def test_the_reader_helps_on_shaded_drawings(model):
    right = np.zeros(2)
    with seeded(0):
        for regions, lines in zip(*augment.mannequins(8, torch.device("cpu"), 0.0), strict=True):
            shades = torch.maximum(
                media.imagined(regions[None], lines[None]), media.filled(regions[None])
            )
            drawing = read_drawing(np.dstack([np.uint8(255 - 255 * shades[0].numpy())] * 3))
            wanted = STROKE_OF[drawing.frame.crop_labels(regions.numpy(), (512, 256))]
            for index, opinion in enumerate((None, model.reader(drawing.shades))):
                found = STROKE_OF[lay_out(model.layout_network, drawing.strokes, opinion)]
                right[index] += (found == wanted)[wanted > 0].mean()
    assert right[1] > right[0]


def test_both_tight_sleeves_of_a_pencil_dress_are_cloth(model):
    regions = model.layout(DRAWINGS["pencil-dress"]).regions
    tops = [np.nonzero(half == Region.ARM)[0].min() for half in np.hsplit(regions, 2)]
    assert min(tops) > np.nonzero(regions == Region.DRESS)[0].min() + 15


@pytest.mark.parametrize(("row", "found"), [(110, Region.TOP), (150, Region.ARM)])
def test_a_line_across_an_arm_ends_a_sleeve_only_above_the_elbow(row, found):
    regions, strokes = np.zeros((2, 400, 100), np.uint8)
    regions[:, 40:], regions[70:200, 20:40] = Region.TOP, Region.ARM
    strokes[row : row + 2, 20:40] = Stroke.PLAIN
    assert with_short_sleeves(regions, strokes)[[90, 180], 30].tolist() == [found, Region.ARM]
