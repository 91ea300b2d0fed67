"""The fitting room: ClothNet-body, with sliders for the body and a picker for each colour."""

from dataclasses import replace
from functools import partial

import ipywidgets as ui
import numpy as np

from s2hlib import images
from s2hlib.clothnet.body import LIMITS, POSES, SHAPE, Body
from s2hlib.clothnet.labels import PART_COLOURS, REGION_OF
from s2hlib.clothnet.model import ClothNet
from s2hlib.device import LAST_SEED, to_pictures
from s2hlib.labels import SKIN, Region, name_of
from s2hlib.widgets.panel import Panel
from s2hlib.widgets.transfer import png, static

ANGLES = (
    *(
        f"{side}_{bone}"
        for bone in ("arm", "forearm", "thigh", "shin")
        for side in ("left", "right")
    ),
    "lean",
    "turn",
)
COLOURED = {"skin": Region.FACE} | {name_of(r): r for r in Region if r and r not in SKIN}


class FittingRoom(Panel):
    """A body, the sketch that is sampled on it, and its picture. `person` holds what is shown."""

    def __init__(self, model: ClothNet) -> None:
        self.model = model
        self.chosen: dict[str, str] = {}  # these colours outlast a change of outfit
        self.views = {name: ui.Image(format="png") for name in ("Body", "Sketch", "Picture")}
        self.message = ui.HTML()

        self.pose = ui.Dropdown(options=list(POSES), description="pose")
        self.seed = ui.BoundedIntText(0, min=0, max=LAST_SEED, description="outfit")
        self.resample = ui.Button(description="New outfit")
        self.forget = ui.Button(description="Reset colours")
        self.sliders = {name: _slider(name) for name in (*ANGLES, *SHAPE)}
        self.pickers = {name: ui.ColorPicker(concise=True, description=name) for name in COLOURED}

        self.pose.observe(self._posed, "value")
        self.resample.on_click(self._resampled)
        self.forget.on_click(self._forgotten)
        for control in (self.seed, *self.sliders.values()):
            control.observe(self._changed, "value")
        for name, picker in self.pickers.items():
            picker.observe(partial(self._picked, name), "value")

        super().__init__(self._arranged())
        self.add_class("s2h-room")
        self._changed(None)

    def __repr__(self) -> str:
        return "FittingRoom()"

    def _arranged(self) -> list[ui.Widget]:
        def box(style: str, *children: ui.Widget) -> ui.Box:
            return ui.Box(children).add_class(f"s2h-{style}")

        views = [box("view", ui.HTML(f"<h4>{name}</h4>"), v) for name, v in self.views.items()]
        side = box("side", self.pose, self.seed, self.resample, *self.pickers.values(), self.forget)
        return [
            ui.HTML(f"<style>{static('room.css')}</style>", layout={"display": "none"}),
            box("top", *views, side),
            self.message,
            box("sliders", *self.sliders.values()),
        ]

    @property
    def body(self) -> Body:
        """The named pose, as the sliders have changed it."""
        return replace(POSES[self.pose.value], **{k: s.value for k, s in self.sliders.items()})

    def _posed(self, _: object) -> None:
        with self._updating():
            for name in ANGLES:
                self.sliders[name].value = getattr(POSES[self.pose.value], name)

    def _resampled(self, _: object) -> None:
        self.seed.value = (self.seed.value + 1) % (LAST_SEED + 1)

    def _picked(self, name: str, change: dict[str, str]) -> None:
        if not self._busy:  # or else `_paint` is showing the seed's own colour
            with self._updating():
                self.chosen[name] = change["new"]

    def _forgotten(self, _: object) -> None:
        with self._updating():
            self.chosen.clear()

    def _paint(self) -> None:
        self.person = self.model.sample(self.seed.value, self.body, self.chosen)
        parts = images.paletted(self.body.draw(), PART_COLOURS)
        shown = parts, self.person.labels(), self.person.picture
        for view, picture in zip(self.views.values(), shown, strict=True):
            view.value = png(picture)
        colours = to_pictures(self.model.draw(self.seed.value, True)[1].mT[..., None])[0, :, 0]
        areas = np.bincount(REGION_OF[self.person.sketch].ravel(), minlength=len(Region))
        for name, region in COLOURED.items():
            self.pickers[name].value = self.chosen.get(name, f"#{colours[region].tobytes().hex()}")
            self.pickers[name].layout.display = None if areas[region] > 20 else "none"


def _slider(name: str) -> ui.FloatSlider:
    (low, high), angle = LIMITS[name], name in ANGLES
    return ui.FloatSlider(
        getattr(Body(), name),
        min=low,
        max=high,
        step=1 if angle else 0.05,
        readout_format=".0f" if angle else ".2f",
        description=name.replace("_", " "),
    )
