"""The widgets' kernel side, driven as the browser drives it."""

import io
import json
from datetime import UTC, datetime

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

from s2hlib import InputError, images
from s2hlib.labels import STROKE_COLOURS, Region, Stroke
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.stylegan.mixing import mix
from s2hlib.tuning.config import TuningConfig
from s2hlib.widgets import Explorer, drawing_pad, explorer
from s2hlib.widgets.page import CHUNK, SIZE, Page, new_state
from s2hlib.widgets.transfer import png

NOT_AN_IMAGE = "<b>notes</b>.png", b"plain text"
# On the sample "dress": points in the bodice and in the skirt, and a line across the bodice.
BODICE, SKIRT, ACROSS = [256, 330], [256, 600], [[180, 305], [330, 305]]


@pytest.fixture
def mixer(model):
    return explorer(model)


@pytest.fixture
def pad(model):
    widget = drawing_pad(model)
    widget.load(DRAWINGS["dress"])
    return widget


def upload(picker, name, content):
    file = {"name": name, "type": "image/png", "size": len(content), "content": memoryview(content)}
    picker.upload.value = [file | {"last_modified": datetime.now(UTC)}]


def change(pad, **values):
    pad.set_state(values | {"revision": pad.revision + 1})
    assert pad.result["revision"] == pad.revision
    return pad.result


def draw(pad, brush, points, width=3):
    stroke = {"brush": brush, "width": width, "points": points}
    return change(pad, drawing=pad.drawing | {"strokes": [*pad.drawing["strokes"], stroke]})


def correct(pad, region, *points):
    mark = {"region": region, "after": len(pad.drawing["strokes"]), "points": list(points)}
    return change(pad, drawing=pad.drawing | {"corrections": [*pad.drawing["corrections"], mark]})


def region_at(pad, point):
    return pad.regions().getpixel(tuple(point))


def ask(pad, content=b"", **request):
    replies = []
    pad.send = lambda reply, files: replies.append((reply, files))
    pad._handle_custom_msg({"id": "1", **request}, [memoryview(content)])
    return replies[0]


def test_the_cut_is_the_librarys_mix(mixer):
    geometry, appearance = mixer.geometry.parent.code, mixer.appearance.parent.code
    before = mixer.mixed.value
    mixer.cut.value = 3
    torch.testing.assert_close(mixer.code, mix(geometry, appearance, 3))
    assert mixer.mixed.value != before
    mixer.cut.value = mixer.cut.max
    assert "geometry<td>1.00<td>0.0" in mixer.scores.value


def test_switches_blend_and_truncation(mixer):
    geometry, appearance = mixer.geometry.parent.code, mixer.appearance.parent.code
    mixer.switches[1].value = False
    torch.testing.assert_close(mixer.code[:, 1], appearance[:, 1])
    mixer.blend.value = 0.5
    torch.testing.assert_close(mixer.code[:, 0], (geometry + appearance)[:, 0] / 2)
    mixer.truncation.value = 0
    torch.testing.assert_close(mixer.code[0, 0], mixer.generator.mapping.w_avg)


def test_a_preset_resets_the_switches_and_paints_once(mixer, model):
    mixer.switches[0].value = False
    painted = []
    mixer.mixed.observe(painted.append, "value")
    for name in ("output", "geometry", "appearance"):
        mixer.presets[name].click()
        assert sum(switch.value for switch in mixer.switches) == getattr(model.latent.cuts, name)
    assert len(painted) == 3


def test_the_explorer_takes_drawings_and_photos(mixer, photo):
    seen = {mixer.mixed.value}
    mixer.geometry.menu.value = "gown"
    seen.add(mixer.mixed.value)
    for picker in (mixer.geometry, mixer.appearance):
        upload(picker, "gown", photo.read_bytes())
        seen.add(mixer.mixed.value)
    assert (len(seen), mixer.message.value) == (4, "")
    assert mixer.geometry.menu.value == "gown (2)"


def test_the_explorer_shows_tuned_beside_untuned(mixer, model):
    mixer.tuning = TuningConfig(steps=2, geometries=1)
    mixer.tune.click()
    assert (mixer.message.value, mixer.appearance.menu.value) == ("", "person 1, tuned")
    assert "Untuned" in mixer.title.value and mixer.tuned.value != mixer.mixed.value
    reopened = Explorer(model, tuned=mixer.appearance.parent.tuned)
    assert reopened.tuned.value == mixer.tuned.value
    mixer.appearance.menu.value = "person 1"
    assert "Mix" in mixer.title.value and mixer.tuned.layout.display == "none"


def test_a_bad_upload_leaves_the_explorer_as_it_was(mixer):
    before = mixer.mixed.value, mixer.geometry.menu.options
    upload(mixer.geometry, *NOT_AN_IMAGE)
    assert "&lt;b&gt;notes&lt;/b&gt;.png: not an image" in mixer.message.value
    assert (mixer.mixed.value, mixer.geometry.menu.options) == before
    mixer.cut.value = 2
    assert mixer.message.value == ""


def test_widgets_share_nothing_and_print_briefly(model, pad, mixer):
    draw(pad, "plain", ACROSS)
    ask(pad, SWATCHES["dots"].read_bytes(), action="upload", kind="cloth", name="mine.png")
    mixer.cut.value = 1
    other = drawing_pad(model)
    assert (other.drawing["strokes"], other.result, other.cloths) == ([], {}, [*SWATCHES])
    assert explorer(model).cut.value == model.latent.cuts.output
    assert (repr(pad), repr(mixer)) == ("DrawingPad()", "Explorer()")


def test_brushes_taps_and_the_eraser():
    strokes = [
        {"brush": "hair", "width": 3, "points": [[10.5, 20.5], [200.5, 20.5]]},
        {"brush": "paper", "width": 28, "points": [[100, 20]]},
    ]
    sketch = Page.of(new_state() | {"strokes": strokes}).sketch
    assert (sketch[20, 50] == STROKE_COLOURS[Stroke.HAIR]).all()
    assert (sketch[:, 90:110] == 255).all()


def test_a_correction_changes_one_cell_and_survives_later_strokes(pad):
    before = pad.result["picture"]
    assert correct(pad, "scarf", BODICE)["picture"] != before
    assert region_at(pad, BODICE) == Region.SCARF != region_at(pad, SKIRT)
    draw(pad, "garment", ACROSS)
    draw(pad, "hat", [[200, 50], [215, 8], [295, 8], [310, 50]])  # this moves the frame
    assert region_at(pad, BODICE) == region_at(pad, [225, 285]) == Region.SCARF


def test_a_click_beside_the_figure_does_nothing(pad):
    before = pad.result["regions"]
    assert correct(pad, "bag", [60, 900], [-40, 2000])["regions"] == before


def test_a_saved_drawing_is_a_sketch_and_reopens_whole(pad, model, tmp_path):
    draw(pad, "plain", ACROSS)
    correct(pad, "scarf", BODICE)
    pad.save(tmp_path / "mine.png")
    assert model.generate(tmp_path / "mine.png").size == SIZE[::-1]
    other = drawing_pad(model)
    other.load(tmp_path / "mine.png")
    assert (other.drawing, other.result["picture"]) == (pad.drawing, pad.result["picture"])


def test_a_drawing_edited_elsewhere_opens_as_it_looks(pad):
    draw(pad, "plain", ACROSS)
    mirrored = ImageOps.mirror(pad.sketch())
    assert CHUNK in mirrored.info
    reply, _ = ask(pad, png(mirrored), action="upload", kind="drawing", name="mirrored.png")
    assert reply["value"]["strokes"] == []


@pytest.mark.parametrize("kind", ["scan", "negative", "regions", "photo"])
def test_any_sketch_or_photo_becomes_a_backdrop(pad, photo, kind):
    pencil = np.pad(images.read(DRAWINGS["pencil-dress"]), ((90,), (400,), (0,)), mode="edge")
    sources = {"scan": (0.8 * pencil).astype(np.uint8), "negative": 255 - pencil, "photo": photo}
    pad.load(sources.get(kind, pad.regions()))
    assert "picture" in pad.result
    assert (np.array(pad.sketch()) == 255).mean() > 0.85


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"version": 2}, "newer s2hlib"),
        ({"backdrop": "no picture"}, "damaged"),
        ({"strokes": [{"brush": "hair", "width": 3, "points": []}]}, "damaged"),
        ({"corrections": [{"region": "cape", "after": 0, "points": [[1, 1]]}]}, "damaged"),
    ],
)
def test_a_state_that_cannot_be_read_is_refused(model, tmp_path, parts, cause):
    image, pad = Image.new("RGB", SIZE[::-1], "white"), drawing_pad(model)
    image.info[CHUNK], before = json.dumps(new_state() | parts), pad.drawing
    images.save(image, tmp_path / "odd.png")
    with pytest.raises(InputError, match=f"odd.png: .*{cause}"):
        pad.load(tmp_path / "odd.png")
    assert pad.drawing == before


def test_looks_cloths_and_methods_change_the_picture(pad, photo):
    seen = {pad.result["picture"]}
    reply, _ = ask(pad, photo.read_bytes(), action="upload", kind="reference", name="me.png")
    seen.add(change(pad, reference=reply["value"])["picture"])
    correct(pad, "top", BODICE)
    seen.add(pad.result["picture"])
    result = change(pad, wear={"top": "tartan", "bag": "dots"})
    assert "no bag" in result["note"]
    assert result["picture"] not in seen
    assert change(pad, method="latent")["picture"] not in {*seen, result["picture"]}


@pytest.mark.parametrize("kind", ["drawing", "photo", "reference", "cloth"])
def test_a_bad_upload_is_named(model, kind):
    name, content = NOT_AN_IMAGE
    reply, _ = ask(drawing_pad(model), content, action="upload", kind=kind, name=name)
    assert reply["error"].startswith(f"{name}: not an image")


def test_an_unfinished_drawing_is_kept(pad):
    assert "whole figure" in change(pad, drawing=new_state())["note"]
    assert "no figure" in draw(pad, "plain", [[100, 100]])["error"]
    assert len(pad.drawing["strokes"]) == 1


@pytest.mark.parametrize("kind", ["drawing", "regions", "picture"])
def test_downloads_lie_over_the_page(pad, kind):
    _, [file] = ask(pad, action="save", kind=kind, drawing=pad.drawing)
    assert Image.open(io.BytesIO(file)).size == SIZE[::-1]
