"""The explorer's two sources: each is picked or uploaded, and encoded once."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal

import ipywidgets as ui
import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from s2hlib import images
from s2hlib.errors import InputError
from s2hlib.latent import on_white
from s2hlib.pipeline import TRUNCATION, Sketch2Human
from s2hlib.reference import TALLEST, Reference
from s2hlib.samples import DRAWINGS
from s2hlib.tuning.file import Tuned
from s2hlib.widgets.transfer import as_sketch, decode, jpeg, naming, unused

Role = Literal["geometry", "appearance"]
SEEDS = {f"person {seed}": seed for seed in range(12)}


@dataclass(frozen=True)
class Parent:
    """A code, and the person that the generator paints from it alone."""

    code: Tensor  # (1, styles, w_dim)
    picture: np.ndarray  # uint8 (H, W, 3)
    regions: np.ndarray  # (H, W) of `Region`
    preview: bytes  # a JPEG of what the code came from
    reference: Reference | None = None  # an uploaded photo
    tuned: Tuned | None = None  # a generator that was tuned for this code


@torch.no_grad()
def encode(model: Sketch2Human, role: Role, source: int | np.ndarray) -> Parent:
    """The parent for a seed, or for a picture through the encoder of its role."""
    latent, reference = model.latent, None
    if isinstance(source, int):
        code = latent.generator.sample(1, TRUNCATION, source)
    elif role == "geometry":
        code = latent.geometry(model.layout(as_sketch(model, source)))
    else:
        code = latent.appearance(reference := model.prepare(source))
    person = latent.generator(code)
    picture = on_white(person)[0]
    shown = Image.fromarray(picture if isinstance(source, int) else source)
    shown = shown.reduce(max(1, shown.height // 1024))
    preview = jpeg(ImageOps.pad(shown, (256, 512), color="white"))
    return Parent(code, picture, person.regions[0].cpu().numpy(), preview, reference)


@torch.no_grad()
def tuned_parent(model: Sketch2Human, tuned: Tuned, preview: bytes | None = None) -> Parent:
    """The parent for a tuned look. Without a `preview`, it shows the reconstruction."""
    ours, theirs = (g.mapping.w_avg for g in (model.latent.generator, tuned.painter.generator))
    if not torch.equal(ours, theirs):
        raise InputError(
            "the tuned file: made from another generator, so only `generate` can use it"
        )
    person = tuned.painter(tuned.appearance)
    picture, regions = on_white(person)[0], person.regions[0].cpu().numpy()
    preview = preview or jpeg(Image.fromarray(picture))
    return Parent(tuned.appearance, picture, regions, preview, tuned=tuned)


class Picker(ui.VBox):
    """A source's picture, menu and upload button. Each change happens inside `updating()`."""

    def __init__(
        self,
        model: Sketch2Human,
        role: Role,
        first: str,
        updating: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self.model, self.role, self.updating = model, role, updating
        self.parent = encode(model, role, SEEDS[first])
        self.known = {first: self.parent}
        names = [*SEEDS, *DRAWINGS] if role == "geometry" else [*SEEDS]
        wanted = "A drawing or a photo" if role == "geometry" else "A full-body photo"
        self.preview = ui.Image(value=self.parent.preview, format="jpeg")
        self.menu = ui.Dropdown(options=names, value=first)
        self.upload = ui.FileUpload(
            accept="image/*", description="Upload", tooltip=f"{wanted}, under 10 MB"
        )
        self.menu.observe(self._picked, "value")
        self.upload.observe(self._uploaded, "value")
        title = ui.HTML(f"<h4>{role.capitalize()}</h4>")
        super().__init__([title, self.preview, self.menu, self.upload])
        self.add_class("s2h-column").add_class(f"s2h-{role}")

    def _picked(self, _: object) -> None:
        with self.updating():
            if (name := self.menu.value) not in self.known:
                source = SEEDS[name] if name in SEEDS else images.read(DRAWINGS[name])
                self.known[name] = encode(self.model, self.role, source)
            self.parent = self.known[name]
            self.preview.value = self.parent.preview

    def _uploaded(self, _: object) -> None:
        for file in self.upload.value:
            self.upload.value = ()
            with self.updating(), naming(file["name"]):
                enough = TALLEST if self.role == "appearance" else None  # reducing fades fine lines
                picture = decode(bytes(file["content"]), enough)
                self.add(file["name"], encode(self.model, self.role, picture))

    def add(self, name: str, parent: Parent) -> None:
        """Put a parent in the menu, and pick it."""
        name = unused(name, self.menu.options)
        self.known[name] = parent
        self.menu.options = (*self.menu.options, name)
        self.menu.value = name
