"""The layer-mixing explorer: Section III-B, with a switch on every style."""

from contextlib import suppress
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
from s2hlib.reference import Reference
from s2hlib.stylegan.graphs import replayed
from s2hlib.tuning.config import TuningConfig
from s2hlib.tuning.file import TunedSource
from s2hlib.widgets.panel import Panel
from s2hlib.widgets.parents import Parent, Picker, tuned_parent
from s2hlib.widgets.transfer import jpeg, png, static

PRESETS = {"appearance": "Appearance target", "output": "Output", "geometry": "Geometry target"}


class Explorer(Panel):
    """Two sources, their mix, and what it inherits. `code` and `picture` hold what is shown.

    The browser sends a slider's next value only when the kernel is idle, so none queue up.
    """

    def __init__(self, model: Sketch2Human, tuned: TunedSource | None = None) -> None:
        self.model, self.tuning = model, TuningConfig()
        self.generator, cuts = model.latent.generator, asdict(model.latent.cuts)
        styles = self.generator.config.styles
        self.geometry = Picker(model, "geometry", "person 0", self._updating)
        self.appearance = Picker(model, "appearance", "person 1", self._updating)
        self.mixed, self.parsing = ui.Image(format="jpeg"), ui.Image(format="png")
        self.title, self.second_title = ui.HTML(), ui.HTML()
        self.tuned = ui.Image(format="jpeg")
        self.tune = ui.Button(description="Tune to this appearance", tooltip="Under a minute")
        self.tune.on_click(self._tune)
        self.progress = ui.FloatProgress(0, max=1)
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
        if tuned is None:
            self._paint()
        else:
            self.appearance.add("tuned", tuned_parent(model, model.tuned(tuned)))

    def __repr__(self) -> str:
        return "Explorer()"

    def _arranged(self) -> list[ui.Widget]:
        def box(style: str, *children: ui.Widget) -> ui.Box:
            return ui.Box(children).add_class(f"s2h-{style}")

        results = box(
            "results",
            box("column", self.title, self.mixed.add_class("s2h-mixed")),
            box("column", self.second_title, self.parsing, self.tuned.add_class("s2h-tuned")),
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
            box("tuning", ui.Label("Tuning"), self.tune, self.progress),
        ]

    @property
    def code(self) -> Tensor:
        """The mixed code (1, styles, w_dim). `blend` moves geometry's layers towards appearance."""
        geometry, appearance = self.geometry.parent.code, self.appearance.parent.code
        shares = [[self.blend.value if switch.value else 1.0] for switch in self.switches]
        mixed = torch.lerp(geometry, appearance, geometry.new_tensor(shares))
        return torch.lerp(self.generator.mapping.w_avg, mixed, self.truncation.value)

    def _cut_moved(self, _: object) -> None:
        with self._updating():
            for layer, switch in enumerate(self.switches):
                switch.value = layer < self.cut.value

    def _preset(self, cut: int, _: object) -> None:
        with self._updating():
            self.cut.value, self.blend.value = cut, 0
            self._cut_moved(None)  # the slider may be there already, with layers switched by hand

    def _tune(self, _: object) -> None:
        """Tune to the appearance. Interrupting the kernel shows the work so far."""
        parent, name = self.appearance.parent, self.appearance.menu.value
        if parent.tuned:  # a second click, which waited while the first was tuning
            return
        with self._updating():
            photo = parent.reference or Reference(parent.picture, parent.regions.astype(np.uint8))
            session = self.model.tuning(photo, self.tuning)
            try:
                with suppress(KeyboardInterrupt):
                    session.run(
                        progress=lambda n: setattr(self.progress, "value", n / session.total)
                    )
            finally:
                self.progress.value = 0
            self.appearance.add(
                f"{name}, tuned", tuned_parent(self.model, session.result(), parent.preview)
            )

    @torch.no_grad()
    def _paint(self) -> None:
        """The mix beside its parsing; or, for a tuned appearance, untuned beside tuned."""
        tuned, person = self.appearance.parent.tuned, replayed(self.generator, self.code)
        self.picture = Image.fromarray(picture := on_white(person)[0])
        self.mixed.value = jpeg(self.picture)  # sent first, so that it never waits for the scores
        if tuned:
            person = tuned.painter(self.code)
            self.picture = Image.fromarray(picture := on_white(person)[0])
            self.tuned.value = jpeg(self.picture)
        regions = person.regions[0].cpu().numpy()
        self.parsing.value = png(images.paletted(regions, REGION_COLOURS))
        self.title.value = f"<h4>{'Untuned' if tuned else 'Mix'}</h4>"
        self.second_title.value = f"<h4>{'Tuned' if tuned else 'Parsing'}</h4>"
        self.parsing.layout.display, self.tuned.layout.display = (
            ("none", None) if tuned else (None, "none")
        )
        self.tune.disabled = tuned is not None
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
