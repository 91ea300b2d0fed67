"""What `s2h bench interfaces` times: every feature, as a command, as a call and in a widget."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
from ipywidgets import FloatSlider, IntSlider
from PIL import Image

from s2hlib.clothnet.model import ClothNet
from s2hlib.experiments.speed import stand_in_photo
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.synthetic import write_dataset
from s2hlib.tuning.file import Tuned
from s2hlib.widgets import DrawingPad, Explorer, FittingRoom
from s2hlib.widgets.panel import Panel

STEPS = 3  # of tuning. The steps that would follow take the same time for any photo.


@dataclass
class Inputs:
    """One size of every kind of input, and what takes them. Each is made on first use."""

    model: Sketch2Human
    folder: Path
    drawn: int  # a drawing's height
    taken: int  # a photo's
    count: int  # of people to sample, and of tens of strokes on the pad

    def _saved(self, image: Image.Image, name: str) -> Path:
        image.save(path := self.folder / f"{self.drawn}-{name}", quality=90)
        return path

    @cached_property
    def sketch(self) -> Path:
        drawing = Image.open(DRAWINGS["coat"]).convert("RGB")
        return self._saved(drawing.resize((self.drawn // 2, self.drawn)), "sketch.png")

    @cached_property
    def regions(self) -> Path:
        return self._saved(self.model.layout(self.sketch).image(), "regions.png")

    @cached_property
    def swatch(self) -> Path:
        cloth = Image.open(SWATCHES["tartan"]).convert("RGB")
        return self._saved(cloth.resize((self.drawn,) * 2), "swatch.jpg")

    @cached_property
    def photo(self) -> Path:
        height = self.taken
        person = stand_in_photo(self.model, min(height, 2000)).resize((height // 2, height))
        scene = Image.new("RGB", (height * 3 // 4, height), "white")
        scene.paste(person, (height // 8, 0))
        grain = np.random.default_rng(0).integers(8, size=(*scene.size[::-1], 1), dtype=np.uint8)
        return self._saved(Image.fromarray(np.asarray(scene).clip(8) - grain), "photo.jpg")

    @cached_property
    def reference(self) -> Reference:
        return self.model.prepare(self.photo)

    @cached_property
    def tuned(self) -> Path:
        self.model.tune(self.reference, path := self.folder / f"{self.drawn}.safetensors", steps=1)
        return path

    @cached_property
    def look(self) -> Tuned:
        return self.model.tuned(self.tuned)

    @cached_property
    def clothnet(self) -> ClothNet:
        return ClothNet(self.model.models)

    @cached_property
    def pad(self) -> DrawingPad:
        return DrawingPad(self.model)

    @cached_property
    def explorer(self) -> Explorer:
        explorer = Explorer(self.model)
        explorer.tuning = replace(explorer.tuning, steps=STEPS)
        return explorer

    @cached_property
    def room(self) -> FittingRoom:
        return FittingRoom(self.clothnet)

    def new_folder(self) -> Path:
        """An empty one, so that no run can resume another."""
        return Path(mkdtemp(dir=self.folder))


COMMANDS = {  # a word in braces is one of the `Inputs`
    "generate, guided": "generate {sketch} --reference {photo} -o out.png",
    "generate, latent": "generate {sketch} --reference {photo} --method latent -o out.png",
    "generate, a map and a swatch": "generate {regions} --wear outer={swatch} -o out.png",
    "generate, tuned": "generate {sketch} --tuned {tuned} -o out.png",
    "face montage": "generate {sketch} --method latent --face {photo} -o out.png",
    "parse": "parse {photo} -o out.png",
    "sketch": "sketch {photo} -o out.png",
    "tune": f"tune {{photo}} --steps {STEPS} -o out.safetensors",
    "sample": "sample -n {count} -o out",
    "ClothNet": "sample --model clothnet -n {count} -o out",
    "ClothNet, on a map's pose": "sample --model clothnet -n 1 --pose {regions} -o out",
    "dataset": "dataset -n {count} -o out",
}

CALLS: dict[str, Callable[[Inputs], object]] = {
    "generate, guided": lambda i: i.model.generate(i.sketch, i.photo),
    "generate, latent": lambda i: i.model.generate(i.sketch, i.photo, "latent"),
    "generate, a map and a swatch": lambda i: i.model.generate(i.regions, wear={"outer": i.swatch}),
    "redraw, guided": lambda i: i.model.generate(i.sketch, i.reference),
    "redraw, latent": lambda i: i.model.generate(i.sketch, i.reference, "latent"),
    "redraw, tuned": lambda i: i.model.generate(i.sketch, tuned=i.look),
    "face montage": lambda i: i.model.generate(i.sketch, None, "latent", face=i.photo),
    "parse": lambda i: i.model.parse(i.photo),
    "sketch": lambda i: i.model.sketch(i.photo),
    "tune": lambda i: i.model.tune(i.photo, steps=STEPS),
    "sample": lambda i: list(i.model.sample(i.count)),
    "ClothNet": lambda i: [i.clothnet.sample(seed) for seed in range(i.count)],
    "ClothNet, on a map's pose": lambda i: i.clothnet.sample(0, i.regions),
    "dataset": lambda i: write_dataset(i.model, i.new_folder(), i.count),
}


def _draw(given: Inputs) -> None:
    """One more stroke, on a page that has many."""
    pad = given.pad
    points = [[250 + pad.revision % 9, 300], [252, 340]]
    strokes = [{"brush": "garment", "width": 3, "points": points}] * 10 * given.count
    pad.drawing, pad.revision = pad.drawing | {"strokes": strokes}, pad.revision + 1
    if "error" in pad.result:
        raise RuntimeError(pad.result["error"])


def _upload(explorer: Explorer, role: str, path: Path) -> Panel:
    file = {"name": path.name, "type": "", "size": 0, "last_modified": datetime.now(UTC)}
    getattr(explorer, role).upload.value = ({**file, "content": path.read_bytes()},)
    return explorer


def _tune(given: Inputs) -> Panel:
    _upload(given.explorer, "appearance", given.photo)
    given.explorer.tune.click()
    return given.explorer


def _move(panel: Panel, slider: IntSlider | FloatSlider, middle: float) -> Panel:
    slider.value = 2 * middle - slider.value
    return panel


ACTIONS: dict[str, Callable[[Inputs], object]] = {  # the kernel's share of each
    "pad, a stroke": _draw,
    "pad, open a drawing": lambda i: i.pad.load(i.sketch),
    "pad, sketch a photo": lambda i: i.pad.upload("photo", "photo", i.photo.read_bytes()),
    "pad, upload a reference": lambda i: i.pad.upload("reference", "photo", i.photo.read_bytes()),
    "explorer, upload a drawing": lambda i: _upload(i.explorer, "geometry", i.sketch),
    "explorer, upload a photo": lambda i: _upload(i.explorer, "appearance", i.photo),
    "explorer, move the cut": lambda i: _move(i.explorer, i.explorer.cut, 5.5),
    "explorer, upload and tune": _tune,
    "fitting room, move a slider": lambda i: _move(i.room, i.room.sliders["weight"], 0.2),
}
