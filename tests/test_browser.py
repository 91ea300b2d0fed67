"""The widgets as a student meets them. Steps wait for conditions, and none is timed."""

from contextlib import contextmanager

import pytest
from browser import CHROMIUM, notebook, place, settled, stroke
from playwright.sync_api import expect

from s2hlib.samples import SWATCHES
from s2hlib.widgets.page import Page

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

NOT_AN_IMAGE = {"name": "<b>notes.png", "mimeType": "image/png", "buffer": b"plain text"}
PIXELS = """async (image) => {
    if (image.decode) await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), {width: 256, height: 512});
    canvas.getContext("2d").drawImage(image, 0, 0, 256, 512);
    return canvas.toDataURL();
}"""
HEM = (150, 600), (120, 800), (400, 800), (360, 600)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with notebook(tmp_path_factory.mktemp("lab")) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


@pytest.fixture
def pad(page):
    pad = page.locator(".s2h-pad")
    pad.locator("select[name=sample]").select_option("dress")
    pad.locator(".s2h-brushes [name=garment]").click()
    settled(page)
    return pad


def pixels(pad, selector=".s2h-picture"):
    settled(pad.page)
    return pad.locator(selector).evaluate(PIXELS)


def press(widget, text):
    widget.get_by_role("button", name=text, exact=True).click()


def upload(button, file):
    with button.page.expect_file_chooser() as chooser:
        button.click()
    chooser.value.set_files(file)


def saved(pad, path):
    with pad.page.expect_download() as download:
        press(pad, "Save drawing")
    download.value.save_as(path)
    return Page.saved_in(path.read_bytes()).state


@contextmanager
def changing(image):
    before, address = image.evaluate(PIXELS), image.get_attribute("src")
    yield
    expect(image).not_to_have_attribute("src", address)
    assert image.evaluate(PIXELS) != before


def test_explorer(page, photo):
    explorer = page.locator(".s2h-explorer")
    mixed, handle = explorer.locator(".s2h-mixed"), explorer.locator(".noUi-handle").first
    with changing(mixed):
        handle.press("ArrowLeft")
    with changing(mixed):
        press(explorer, "2")
    with changing(mixed):
        explorer.get_by_role("button", name="Geometry target").click()
    with changing(mixed):
        upload(explorer.locator(".s2h-appearance button"), photo)
    upload(explorer.locator(".s2h-geometry button"), NOT_AN_IMAGE)
    expect(explorer.get_by_role("alert")).to_contain_text("<b>notes.png: not an image")
    with changing(mixed):
        explorer.locator(".s2h-geometry select").select_option(label="gown")
    expect(explorer.get_by_role("alert")).to_have_count(0)


def test_draw_undo_correct_save_and_reopen(page, pad, tmp_path):
    start = pixels(pad)
    stroke(page, *HEM)
    assert (drawn := pixels(pad)) != start
    page.keyboard.press("Control+z")
    assert pixels(pad) == start
    press(pad, "Redo")
    assert pixels(pad) == drawn

    pad.locator(".s2h-labels [name=scarf]").click()
    page.mouse.click(*place(pad.locator(".s2h-map"), 256, 330))
    assert (corrected := pixels(pad)) != drawn
    state, ink = saved(pad, tmp_path / "mine.png"), pixels(pad, "canvas")
    press(pad, "Clear")
    expect(pad.get_by_role("status")).to_contain_text("Draw one whole figure")
    expect(pad.locator(".s2h-guide")).to_be_visible()
    upload(pad.locator("[data-upload=drawing]"), tmp_path / "mine.png")
    expect(pad.locator(".s2h-message")).not_to_contain_text("Draw one whole figure")
    assert (pixels(pad), pixels(pad, "canvas")) == (corrected, ink)
    assert saved(pad, tmp_path / "again.png") == state


def test_quick_strokes_of_mouse_finger_and_pen_all_arrive(page, pad, tmp_path):
    x, y = place(pad.locator("canvas"), 230, 500)
    stroke(page, *HEM)
    press(pad, "pencil")
    page.touchscreen.tap(x, y)
    press(pad, "eraser")
    pen = page.context.new_cdp_session(page)
    for kind, step in (("mousePressed", 20), ("mouseMoved", 40), ("mouseReleased", 40)):
        event = {"type": kind, "x": x, "y": y + step, "button": "left", "pointerType": "pen"}
        pen.send("Input.dispatchMouseEvent", event)
    last = pixels(pad)
    strokes = saved(pad, tmp_path / "mine.png")["strokes"]
    assert [line["brush"] for line in strokes] == ["garment", "plain", "paper"]
    upload(pad.locator("[data-upload=drawing]"), tmp_path / "mine.png")
    assert pixels(pad) == last  # so what was shown was not a stale result


def test_uploads(pad, photo):
    seen = [pixels(pad)]
    pad.locator("select[name=region]").select_option("shoe")
    for kind, file in (("reference", photo), ("cloth", SWATCHES["tartan"]), ("photo", photo)):
        upload(pad.locator(f"[data-upload={kind}]"), file)
        assert pixels(pad) not in seen
        seen.append(pixels(pad))
    ink = pixels(pad, "canvas")
    upload(pad.locator("[data-upload=drawing]"), NOT_AN_IMAGE)
    expect(pad.get_by_role("status")).to_contain_text("<b>notes.png: not an image")
    assert (pixels(pad), pixels(pad, "canvas")) == (seen[-1], ink)
