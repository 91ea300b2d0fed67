"""The drawing pad's kernel side. The browser owns the strokes; this side answers with pictures."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import traitlets
from anywidget import AnyWidget
from PIL import Image

from s2hlib import images
from s2hlib.fabric import Fabric, from_swatch
from s2hlib.labels import REGION_COLOURS, name_of
from s2hlib.layout import Layout
from s2hlib.outfits import as_separates
from s2hlib.parsing import WORKING_SIDE
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import TALLEST, Reference
from s2hlib.samples import DRAWINGS, REFERENCES, SWATCHES
from s2hlib.widgets.backdrops import backdrop_from
from s2hlib.widgets.corrections import corrected
from s2hlib.widgets.page import BRUSHES, REGIONS, SIZE, Page, new_state
from s2hlib.widgets.transfer import as_sketch, decode, explain, jpeg, naming, png, static, unused

PREVIEW = 640  # pixels of height
SETUP = {
    "size": SIZE,
    "brushes": BRUSHES,
    "regions": {name: REGION_COLOURS[region].tolist() for name, region in REGIONS.items()},
    "samples": [*DRAWINGS],
}
FROM_BROWSER = {"sync": True, "echo_update": False}  # a late echo would undo a newer stroke


class DrawingPad(AnyWidget):
    """A page to draw on, the regions read from it, and the dressed figure.

    The browser raises `revision` with every change, and holds changes back while the kernel works
    on an earlier one. Each `result` names the revision that it shows.
    """

    _esm = static("files.js", "sheet.js", "markup.js", "pad.js")
    _css = static("pad.css")

    drawing = traitlets.Dict().tag(**FROM_BROWSER)
    reference = traitlets.Unicode("").tag(**FROM_BROWSER)
    wear = traitlets.Dict().tag(**FROM_BROWSER)  # a name in `cloths` for each region's name
    method = traitlets.Unicode("guided").tag(**FROM_BROWSER)
    revision = traitlets.Int(0).tag(**FROM_BROWSER)

    setup = traitlets.Dict(SETUP).tag(sync=True)
    references = traitlets.List([*REFERENCES]).tag(sync=True)
    cloths = traitlets.List([*SWATCHES]).tag(sync=True)
    result = traitlets.Dict().tag(sync=True)

    def __init__(self, model: Sketch2Human) -> None:
        super().__init__(drawing=new_state(images.read(DRAWINGS["skirt"])))
        self.model = model
        self._people: dict[str, Reference] = {}
        self._cloths: dict[str, Reference | Fabric] = {}
        self._read: tuple[np.ndarray, Layout] | None = None
        self.observe(self._refresh, "revision")
        self.on_msg(self._answer)

    def __repr__(self) -> str:
        return "DrawingPad()"

    def sketch(self) -> Image.Image:
        """The drawing, as an ordinary sketch."""
        return Page.of(self.drawing).image()

    def regions(self) -> Image.Image:
        """The region map with its corrections, which `generate` takes in place of a sketch."""
        return self._layout(Page.of(self.drawing)).image()

    def picture(self) -> Image.Image:
        """The dressed figure, at the page's full size."""
        return self._dress(self._layout(Page.of(self.drawing)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the drawing as a PNG that `load` and `s2h generate` both accept."""
        images.check_output(Path(path), [], lossless=True)
        images.save(self.sketch(), path)

    def load(self, source: images.Source) -> None:
        """Go on with a saved drawing, or start from any other sketch or from a photo."""
        picture = images.read(source, "sketch")
        with naming(images.describe(source, "sketch")):
            if isinstance(source, str | os.PathLike):
                self.drawing = self._opened(Path(source).read_bytes())
            else:
                self.drawing = self._opened(png(Image.fromarray(picture)))
        self.revision += 1

    def _opened(self, content: bytes) -> dict[str, Any]:
        if page := Page.saved_in(content):
            return page.state
        return new_state(backdrop_from(as_sketch(self.model, decode(content))))

    def _layout(self, page: Page) -> Layout:
        """A change of label or of look reuses the last reading."""
        if self._read is None or not np.array_equal(self._read[0], page.sketch):
            self._read = page.sketch, self.model.layout(page.sketch)
        layout = corrected(self._read[1], page)
        return replace(layout, regions=as_separates(layout.regions, self.wear))

    def _dress(self, layout: Layout, size: int | None = None) -> Image.Image:
        if self.reference and self.reference not in self._people:
            self._people[self.reference] = self.model.prepare(REFERENCES[self.reference])
        names = {region: self.wear[region] for region in self.wear if self._wears(region, layout)}
        for name in set(names.values()) - set(self._cloths):
            self._cloths[name] = from_swatch(images.read(SWATCHES[name]))
        wear = {region: self._cloths[name] for region, name in names.items()}
        reference = self._people.get(self.reference)
        return self.model.generate(layout, reference, self.method, wear=wear, size=size)

    def _wears(self, region: str, layout: Layout) -> bool:
        return self.method == "guided" and bool((layout.regions == REGIONS[region]).any())

    def _refresh(self, _: object) -> None:
        result: dict[str, Any] = {"revision": self.revision}
        try:
            page = Page.of(self.drawing)
            if page.sketch.min() > 250:
                result["note"] = "Draw one whole figure, from head to toe."
            else:
                layout = self._layout(page)
                result["regions"] = png(layout.image())
                result["found"] = [name_of(r) for r in REGIONS.values() if r in layout.regions]
                result["picture"] = jpeg(self._dress(layout, PREVIEW))
                if idle := [region for region in self.wear if not self._wears(region, layout)]:
                    result["note"] = (
                        f"The drawing has no {' or '.join(idle)} to wear that cloth."
                        if self.method == "guided"
                        else "Cloth needs the guided method."
                    )
        except Exception as error:
            result["error"] = explain(error)
        self.result = result

    def _answer(self, _: object, request: dict[str, Any], buffers: list[memoryview]) -> None:
        """Reply to the browser, which then makes the change itself, so that it can be undone."""
        reply, file = {"id": request["id"]}, []
        try:
            if request["action"] == "save":
                file = [self._file(request["kind"], Page.of(request["drawing"]))]
            elif request["action"] == "sample":
                reply["value"] = new_state(images.read(DRAWINGS[request["name"]]))
            else:
                with naming(request["name"]):
                    reply["value"] = self.upload(
                        request["kind"], request["name"], bytes(buffers[0])
                    )
        except Exception as error:
            reply["error"] = explain(error)
        self.send(reply, file)

    def _file(self, kind: str, page: Page) -> bytes:
        if kind == "drawing":
            return png(page.image())
        layout = self._layout(page)
        return png(layout.image() if kind == "regions" else self._dress(layout))

    def upload(self, kind: str, name: str, content: bytes) -> dict[str, Any] | str:
        """Take in a file. Gives a page's state, or the name that a new look has in its menu."""
        if kind == "drawing":
            return self._opened(content)
        if kind == "photo":
            return new_state(
                backdrop_from(np.array(self.model.sketch(decode(content, WORKING_SIDE))))
            )
        if kind == "reference":
            name = unused(name, self.references)
            self._people[name] = self.model.prepare(decode(content, TALLEST))
            self.references = [*self.references, name]
        else:
            name = unused(name, self.cloths)
            self._cloths[name] = self.model.wearable(decode(content, TALLEST))
            self.cloths = [*self.cloths, name]
        return name
