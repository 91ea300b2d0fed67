"""The layer-mixing explorer: Section III-B, with a switch on every style."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

import ipywidgets as ui
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from s2hlib import images, metrics
from s2hlib.labels import REGION_COLOURS, Region
from s2hlib.latent import on_white
from s2hlib.pipeline import Sketch2Human
from s2hlib.widgets.parents import Parent, Picker
from s2hlib.widgets.transfer import explain, jpeg, png, static

PRESETS = {"appearance": "Appearance target", "output": "Output", "geometry": "Geometry target"}


class Explorer(ui.VBox):
    """Two sources, their mix, and what it inherits. `code` and `picture` hold what is shown.

    The browser sends a slider's next value only when the kernel is idle, so none queue up.
    """

    def __init__(self, model: Sketch2Human) -> None:
        self.generator, cuts = model.latent.generator, asdict(model.latent.cuts)
        styles = self.generator.config.styles
        self._busy = False
        self.geometry = Picker(model, "geometry", "person 0", self._updating)
        self.appearance = Picker(model, "appearance", "person 1", self._updating)
        self.mixed, self.parsing = ui.Image(format="jpeg"), ui.Image(format="png")
        self.scores, self.message = ui.HTML(), ui.HTML()

        self.cut = ui.IntSlider(cuts["output"], 0, styles, description="Cut")
        self.blend = ui.FloatSlider(0, min=0, max=1, step=0.05, description="Blend")
        self.truncation = ui.FloatSlider(1, min=0, max=1.5, step=0.05, description="Truncation")
        self.switches = [
            ui.ToggleButton(
                layer < self.cut.value,
                description=str(layer + 1),
                tooltip=f"Style {layer + 1}, at a height of {4 << (layer + 1) // 2} pixels"
                if layer + 1 < styles
                else f"Style {styles}, the last toRGB",
            )
            for layer in range(styles)
        ]
        self.presets = {
            name: ui.Button(description=f"{PRESETS[name]}: {cuts[name]}") for name in cuts
        }
        for name, button in self.presets.items():
            button.on_click(partial(self._preset, cuts[name]))
        self.cut.observe(self._cut_moved, "value")
        for control in (self.blend, self.truncation, *self.switches):
            control.observe(self._changed, "value")

        super().__init__(self._arranged())
        self.add_class("s2h-explorer")
        self._paint()

    def __repr__(self) -> str:
        return "Explorer()"

    def _arranged(self) -> list[ui.Widget]:
        def box(style: str, *children: ui.Widget) -> ui.Box:
            return ui.Box(children).add_class(f"s2h-{style}")

        results = box(
            "results",
            box("column", ui.HTML("<h4>Mix</h4>"), self.mixed.add_class("s2h-mixed")),
            box("column", ui.HTML("<h4>Parsing</h4>"), self.parsing),
            self.scores,
        )
        return [
            ui.HTML(f"<style>{static('explorer.css')}</style>", layout={"display": "none"}),
            box("pictures", self.geometry, results, self.appearance),
            self.message.add_class("s2h-message"),
            self.cut,
            box("switches", ui.Label("Layers"), *self.switches),
            box("presets", ui.Label("Presets"), *self.presets.values()),
            box("sliders", self.blend, self.truncation),
        ]

    @property
    def code(self) -> Tensor:
        """The mixed code (1, styles, w_dim). `blend` moves geometry's layers towards appearance."""
        geometry, appearance = self.geometry.parent.code, self.appearance.parent.code
        shares = [[self.blend.value if switch.value else 1.0] for switch in self.switches]
        mixed = torch.lerp(geometry, appearance, geometry.new_tensor(shares))
        return torch.lerp(self.generator.mapping.w_avg, mixed, self.truncation.value)

    @contextmanager
    def _updating(self) -> Iterator[None]:
        """Paint once, however many controls the block changes, or else show what went wrong."""
        if self._busy:
            yield
            return
        self._busy = True
        try:
            yield
            self._paint()
            self.message.value = ""
        except Exception as error:
            self.message.value = f'<p role="alert">{html.escape(explain(error))}</p>'
        finally:
            self._busy = False

    def _changed(self, _: object) -> None:
        with self._updating():
            pass

    def _cut_moved(self, _: object) -> None:
        with self._updating():
            for layer, switch in enumerate(self.switches):
                switch.value = layer < self.cut.value

    def _preset(self, cut: int, _: object) -> None:
        with self._updating():
            self.cut.value, self.blend.value = cut, 0
            self._cut_moved(None)  # the slider may be there already, with layers switched by hand

    @torch.no_grad()
    def _paint(self) -> None:
        person = self.generator(self.code)
        picture, regions = on_white(person)[0], person.regions[0].cpu().numpy()
        self.picture = Image.fromarray(picture)
        self.mixed.value = jpeg(self.picture)  # sent first, so that it never waits for the scores
        self.parsing.value = png(images.paletted(regions, REGION_COLOURS))
        self.scores.value = _table(picture, regions, self.geometry.parent, self.appearance.parent)


def _table(picture: np.ndarray, regions: np.ndarray, geometry: Parent, appearance: Parent) -> str:
    """The scores of `experiments.cuts.likeness` against both parents, as HTML."""
    rows = "<tr><th>Against<th>Shape, mIoU ↑<th>Colour, ΔE ↓"
    for role, parent in (("geometry", geometry), ("appearance", appearance)):
        anyone = regions.any() or parent.regions.any()
        shape = metrics.mean_iou(regions, parent.regions, list(Region)[1:]) if anyone else 0
        errors = metrics.colour_errors(picture, regions, parent.picture, parent.regions)
        colour = f"{np.median(list(errors.values())):.1f}" if errors else "–"
        rows += f'<tr class="s2h-{role}"><th>{role}<td>{shape:.2f}<td>{colour}'
    return f"<table>{rows}</table>"
