"""What the shipped models promise, measured on figures that we draw ourselves."""

import json
from itertools import combinations

import numpy as np
import pytest
import torch
from PIL import Image

from s2hlib import InputError, images, metrics
from s2hlib.data.mannequin import Figure, Outfit, Skirt, render
from s2hlib.data.sample_drawings import SAMPLES, draw
from s2hlib.drawing import read_drawing
from s2hlib.frame import resize, used_width
from s2hlib.labels import GARMENTS, STROKE_COLOURS, STROKE_OF, Region, Stroke
from s2hlib.layout import MARGIN, stroke_channels
from s2hlib.parsing import BODY
from s2hlib.samples import DRAWINGS, REFERENCES, SWATCHES

METHODS = pytest.mark.parametrize("method", ["latent", "guided"])


@pytest.fixture(scope="module")
def reference(model, photo):
    return model.prepare(photo)


def regions_of(model, picture):
    return np.asarray(model.parse(picture))


def at_a_glance(model, picture):
    """The regions of a person who fills a picture, from one of the parser's three looks."""
    picture = np.asarray(picture)
    return resize(model.parser.probabilities(resize(picture, BODY)), picture.shape[:2]).argmax(2)


@pytest.mark.parametrize("name", DRAWINGS)
def test_the_layout_finds_the_drawn_parts(model, name):
    truth = render(SAMPLES[name], (1024, 512)).regions
    found = np.asarray(model.layout(DRAWINGS[name]).image())
    assert metrics.silhouette_iou(found, truth) > 0.93
    assert (STROKE_OF[found] == STROKE_OF[truth])[truth > 0].mean() > 0.9


@METHODS
def test_the_picture_lies_over_an_off_centre_drawing(model, reference, method):
    page = np.full((1400, 1600, 3), 255, np.uint8)
    page[300:1324, 1000:1512] = images.read(DRAWINGS["dress"])
    picture = model.generate(page, reference, method)
    assert picture.size == (1600, 1400)
    drawn = np.asarray(model.layout(page).image()) > 0
    assert metrics.iou(np.asarray(picture).min(2) < 245, drawn) > 0.8


@METHODS
def test_garments_take_the_references_colours(model, reference, method):
    picture = np.asarray(model.generate(DRAWINGS["pencil-trousers"], reference, method))
    found = at_a_glance(model, picture)
    errors = metrics.colour_errors(picture, found, reference.photo, reference.regions)
    assert Region.TROUSERS in errors
    assert np.median(list(errors.values())) < {"latent": 15, "guided": 5}[method]


def test_latent_outfits_differ_as_drawn(model, reference):
    names = ("gown", "shorts", "trousers")
    cloth = [
        np.isin(at_a_glance(model, model.generate(DRAWINGS[n], reference, "latent")), GARMENTS)
        for n in names
    ]
    drawn = [np.isin(render(SAMPLES[n], (1024, 512)).regions, GARMENTS) for n in names]
    assert [np.argmax([metrics.iou(c, d) for d in drawn]) for c in cloth] == [0, 1, 2]
    assert all(metrics.iou(*pair) < 0.7 for pair in combinations(cloth, 2))


@pytest.mark.parametrize("hem", [4.8, 5.7, 6.6])
def test_moving_a_hem_moves_the_latent_hem(model, reference, hem):
    figure = render(Figure(outfit=Outfit(skirt=Skirt(hem=hem))))
    found = at_a_glance(model, model.generate(draw(figure), reference, "latent", size=512))
    got, wanted = (
        np.quantile(np.nonzero(np.isin(r, GARMENTS))[0], 0.99) for r in (found, figure.regions)
    )
    assert abs(got - wanted) < 15  # the hems are 50 pixels apart


@METHODS
def test_the_same_inputs_give_the_same_picture(model, photo, method):
    path = DRAWINGS["coat"]
    first = model.generate(path, photo, method)
    again = model.generate(Image.open(path), images.read(photo), method)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, model.generate(path, photo, method, seed=1))


def test_the_metadata_has_the_settings_and_no_path(model, photo, tmp_path):
    picture = model.generate(DRAWINGS["dress"], photo, seed=3, wear={"dress": SWATCHES["dots"]})
    images.save(picture, tmp_path / "out.png")
    (text,) = Image.open(tmp_path / "out.png").text.values()
    assert json.loads(text)["seed"] == 3
    assert "dots" not in text and photo.stem not in text


def test_parsing_finds_a_small_person_on_a_busy_page(model, photo):
    person = images.read(photo)
    alone = regions_of(model, person)
    scene = np.tile(images.read(SWATCHES["denim"]), (4, 6, 1)) // 2 + 90
    scene[300:940, 1100:1420][alone > 0] = person[alone > 0]
    found = regions_of(model, scene)
    assert found.shape == scene.shape[:2]
    assert metrics.silhouette_iou(found[300:940, 1100:1420], alone) > 0.85
    assert {Region.HAIR, Region.FACE, Region.TOP, Region.TROUSERS} <= set(np.unique(found))


def test_a_photos_sketch_leads_back_to_its_regions(model, photo):
    sketch = model.sketch(photo)
    assert sketch.size == Image.open(photo).size
    used = {colour for _, colour in sketch.getcolors()}
    assert tuple(STROKE_COLOURS[Stroke.GARMENT]) in used
    assert used <= set(map(tuple, STROKE_COLOURS[: Stroke.PLAIN]))
    found = np.asarray(model.layout(sketch).image())
    assert metrics.silhouette_iou(found, regions_of(model, photo)) > 0.93


def test_the_shipped_references_are_the_generators_first_samples(model):
    assert len(REFERENCES) == 8
    for path, person in zip(REFERENCES.values(), model.sample(8), strict=True):
        assert np.abs(images.read(path) - np.asarray(person, float)).mean() < 0.5


@pytest.mark.parametrize(
    "source", [*SWATCHES.values(), np.full((300, 200, 3), 255, np.uint8), DRAWINGS["gown"]]
)
def test_a_reference_without_a_person_is_refused(model, source):
    with pytest.raises(InputError, match="no person"):
        model.generate(DRAWINGS["dress"], source)


@pytest.mark.parametrize(
    "options",
    [{"method": "magic"}, {"seed": -1}, {"seed": 0.5}, {"size": 10}, {"fidelity": float("nan")}],
)
def test_bad_settings_are_refused(model, options):
    with pytest.raises(InputError, match=next(iter(options))):
        model.generate(DRAWINGS["dress"], **options)


def test_a_network_that_skips_a_frames_empty_sides_sees_the_same_figure(model):
    strokes = read_drawing(DRAWINGS["suit"]).strokes
    channels, used = stroke_channels(torch.as_tensor(strokes)[None]), used_width(strokes, MARGIN)
    with torch.no_grad():
        whole, quick = (model.layout_network(channels, used=share) for share in (1, used))
    assert not torch.equal(whole, quick)
    assert (whole.argmax(1) != quick.argmax(1)).float().mean() < 0.003
