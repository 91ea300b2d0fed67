"""Time both widgets in Chromium, and take their screenshots: `python tests/time_widgets.py`."""

import argparse
import io
import statistics
import tempfile
from pathlib import Path

from browser import CHROMIUM, notebook, settled, stroke
from PIL import Image

MOVES, WARM_UP = 20, 2
LARGEST = 150_000  # bytes of a screenshot
# On the page's own clock: from the input event to the first frame after the new picture has loaded.
STOPWATCH = """(image, type) => {
    const next = (target, type) => new Promise((resolve) =>
        target.addEventListener(type, resolve, {once: true, capture: true}));
    window.elapsed = next(window, type).then(async (event) => {
        await next(image, "load");
        await new Promise(requestAnimationFrame);
        return performance.now() - event.timeStamp;
    });
}"""


def median_time(image, event, move):
    times = []
    for index in range(WARM_UP + MOVES):
        image.evaluate(STOPWATCH, event)
        move(index)
        times.append(image.page.evaluate("window.elapsed"))
        image.page.wait_for_timeout(200)  # the rest of the reply, such as the scores
    return statistics.median(times[WARM_UP:])


def screenshot(widget, path):
    widget.page.mouse.move(0, 0)
    widget.page.evaluate("document.activeElement.blur()")
    image = Image.open(io.BytesIO(widget.screenshot())).convert("RGB")
    image.save(path, optimize=True)
    if path.stat().st_size > LARGEST:
        image.quantize(256, kmeans=2).save(path, optimize=True)
    print(f"{path}: {path.stat().st_size // 1000} KB")


def main(out):
    with tempfile.TemporaryDirectory() as folder, notebook(Path(folder)) as page:
        explorer, pad = page.locator(".s2h-explorer"), page.locator(".s2h-pad")
        explorer.locator(".s2h-geometry select").select_option(label="dress")
        pad.locator("select[name=region]").select_option("skirt")
        pad.locator("select[name=cloth]").select_option("tartan")
        settled(page)  # the kernel answers in order, so the explorer is ready too
        screenshot(explorer, out / "explorer.png")
        screenshot(pad, out / "drawing-pad.png")

        def slide(index):
            explorer.locator(".noUi-handle").first.press("ArrowRight" if index % 2 else "ArrowLeft")

        def draw(index):
            stroke(page, (205 + 5 * index, 470), (195 + 6 * index, 560))

        slider = median_time(explorer.locator(".s2h-mixed"), "keydown", slide)
        pen = median_time(pad.locator(".s2h-picture"), "pointerup", draw)
        print(f"slider move to new picture: {slider:.0f} ms (median of {MOVES}; target 100)")
        print(f"stroke end to new picture: {pen:.0f} ms (median of {MOVES}; target 500)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    docs = Path(__file__).parents[1] / "docs"
    parser.add_argument("-o", type=Path, default=docs, help="the folder for the screenshots")
    arguments = parser.parse_args()
    if not CHROMIUM:
        parser.error("chromium is not on PATH")
    arguments.o.mkdir(parents=True, exist_ok=True)
    main(arguments.o)
