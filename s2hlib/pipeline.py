"""`Sketch2Human`: everything that the `s2h` command does to pictures, for Python."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from tqdm import tqdm

from s2hlib import images, sketching
from s2hlib.device import LAST_SEED, best_device, seeded
from s2hlib.errors import InputError, NoPersonError, check_range
from s2hlib.fabric import Fabric, from_colour, from_swatch
from s2hlib.fitting.folder import WithGenerator, choose_models
from s2hlib.fitting.method import FittedMethod
from s2hlib.frame import Frame
from s2hlib.guided.method import GuidedMethod
from s2hlib.guided.proportions import plausible
from s2hlib.guided.wardrobe import Wearable, colour_named, drawn_wishes
from s2hlib.images import Source
from s2hlib.labels import STROKE_COLOURS, STROKE_OF
from s2hlib.latent import LatentMethod, on_white
from s2hlib.layout import Layout, read_layout
from s2hlib.maps import region_image
from s2hlib.montage.method import MontageMethod
from s2hlib.montage.portrait import face_in
from s2hlib.nets.pix2pixhd import Pix2PixHD
from s2hlib.nets.unet import UNet
from s2hlib.outfits import as_separates
from s2hlib.parsing import Parser
from s2hlib.reader import Reader, ReaderHead, opinion
from s2hlib.reference import TALLEST, Reference
from s2hlib.settings import Settings
from s2hlib.stylegan.generator import Generator
from s2hlib.stylegan.graphs import replayed
from s2hlib.stylegan.mixing import mix
from s2hlib.tuning.config import TuningConfig, variant_named
from s2hlib.tuning.file import Tuned, TunedSource
from s2hlib.tuning.reconstruction import Reconstruction
from s2hlib.tuning.session import Session, check_output
from s2hlib.weights import Models, check_models

FIDELITY = 0.3
TRUNCATION = 0.9


class Sketch2Human:
    """A sketch sets the shape, a photo sets the look. Each network loads when first needed.

    Wherever an image is expected, pass a path, a PIL image or a NumPy array.
    """

    def __init__(
        self, models: Models, face_generator: str | os.PathLike[str] | None = None
    ) -> None:
        self.models = models
        self.montage = MontageMethod(models, face_generator)

    @classmethod
    def load(
        cls,
        models: str | os.PathLike[str] | None = None,
        device: torch.device | str | None = None,
        face_generator: str | os.PathLike[str] | None = None,
        generator: str | os.PathLike[str] | None = None,
    ) -> "Sketch2Human":
        """The shipped weights on the best device. Any in the folder `models` take their place.

        `face_generator` is an FFHQ checkpoint, for the montage to use in place of our heads.
        `generator` is an official checkpoint, or its folder from `s2h train fit`; with it the
        default method is the latent one.
        """
        check_models(models)
        return cls(choose_models(models, generator, device or best_device()), face_generator)

    @cached_property
    def parser(self) -> Parser:
        """Photo to regions."""
        return Parser(self.models)

    @cached_property
    def sketcher(self) -> Pix2PixHD:
        """Picture to ink."""
        return self.models.load(Pix2PixHD, "sketcher")

    @cached_property
    def layout_network(self) -> UNet:
        """Strokes to regions."""
        return self.models.load(UNet, "layout")

    @cached_property
    def reader(self) -> Reader:
        """A plain drawing's darkness to a second opinion on its regions."""
        return partial(opinion, self.parser.dino, self.models.load(ReaderHead, "reader"))

    @cached_property
    def latent(self) -> LatentMethod:
        """The paper's method: the generator and its two encoders."""
        if isinstance(self.models, WithGenerator):
            return FittedMethod(self.models, lambda: self.parser)
        return LatentMethod(self.models)

    @cached_property
    def guided(self) -> GuidedMethod:
        """Our method: the renderer and the head generator."""
        return GuidedMethod(self.models)

    def generate(
        self,
        sketch: Source | Layout,
        reference: Source | Reference | None = None,
        method: str | None = None,
        seed: int = 0,
        wear: Mapping[str, Wearable] | None = None,
        scale: Mapping[str, float] | None = None,
        fidelity: float = FIDELITY,
        size: int | None = None,
        tuned: TunedSource | None = None,
        face: Source | Reference | None = None,
    ) -> Image.Image:
        """A person with the sketch's shape and the reference's look, lying over the sketch.

        `wear` gives regions another photo, a swatch or a colour, and `scale` resizes their prints.
        `fidelity` runs from 0, plausible proportions, to 1, the literal drawing.
        `size` is the picture's height in pixels.
        `tuned` is the result of `tune`, or its file; with it the default method is the latent one.
        `face` is a photo whose face the person is to have, or the word "reference".
        """
        wear, scale = wear or {}, scale or {}
        ours = tuned is None and not isinstance(self.models, WithGenerator)
        method = method or ("guided" if ours else "latent")
        settings = Settings(
            method, seed, fidelity, size, wear, scale, tuned is not None, face is not None
        )
        seed = int(seed)
        tuned = None if tuned is None else self.tuned(tuned)
        layout = plausible(self.layout(sketch, tuned), fidelity)
        frame = settings.output_frame(layout.frame)
        if isinstance(face, str) and face == "reference":
            if reference is None:
                raise InputError("face reference: there is no reference to take the face from")
            face = reference = self.face(reference)
        owner = None if face is None else self.face(face)
        if owner and method == "guided":
            wear = {**wear, "face": owner}
        layout = replace(layout, regions=as_separates(layout.regions, wear))
        wishes = drawn_wishes(wear, layout.regions)
        prepared = None if reference is None else self.prepare(reference)

        if method == "guided":
            worn = {region: self.wearable(wear[key]) for region, key in wishes.items()}
            person = self.guided.paint(
                layout, prepared, worn, scale, (frame.height, frame.width), seed
            )
        else:
            person = self._latent_picture(layout, prepared, tuned, owner, frame, seed)
        picture = Image.fromarray(frame.paste(person))
        digest = None if tuned is None else tuned.record["digest"]
        picture.info["s2hlib"] = settings.record(picture.height, list(wishes.values()), digest)
        return picture

    def _latent_picture(
        self,
        layout: Layout,
        reference: Reference | None,
        tuned: Tuned | None,
        owner: Reference | None,
        frame: Frame,
        seed: int,
    ) -> np.ndarray:
        """The latent method's person in the layout's frame, with `owner`'s face if there is one."""
        if tuned:
            paint: torch.nn.Module = tuned.painter
            code = tuned.code(layout)
            if reference:
                tuned.notice(reference)
            if owner is None:
                return on_white(paint(code))[0]
        else:
            latent = self.latent
            paint, geometry = latent.generator, latent.geometry(layout)
            look = (
                latent.appearance(reference)
                if reference
                else latent.generator.sample(1, TRUNCATION, seed)
            )
            if owner is None:
                with seeded(seed):
                    return latent.paint(geometry, look)
            code = mix(geometry, look, latent.cuts.output)
        montage = self.montage.begin(paint, code, layout.regions, owner)
        montage.run()
        return montage.picture((frame.height, frame.width))

    def tune(
        self,
        photo: Source | Reference,
        output: str | os.PathLike[str] | None = None,
        variant: str = "cloth",
        steps: int | None = None,
        refine: int | None = None,
        pivot: int | None = None,
        seed: int = 0,
        show: Callable[[Reconstruction], object] | None = None,
    ) -> Tuned:
        """Tune a copy of the generator to a photo's look, for `generate` to take as `tuned`.

        `refine`, `pivot` and `steps` replace the variant's numbers of steps. `show` is given the
        photo's reconstruction before Equation 2 begins. The work is kept in the file `output` as
        it goes, and after an interruption the same call continues it.
        """
        counts = {"steps": steps, "refine_steps": refine, "pivot_steps": pivot, "seed": seed}
        given: dict[str, Any] = {name: n for name, n in counts.items() if n is not None}
        config = replace(variant_named(variant), **given)
        if path := None if output is None else Path(output):
            check_output(path)
        session = self.tuning(photo, config)
        with tqdm(total=session.total, desc="tuning", mininterval=1) as bar:
            return session.run(path, lambda done: bar.update(done - bar.n), show)

    def tuning(self, photo: Source | Reference, config: TuningConfig) -> Session:
        """`tune` with any settings, not yet run."""
        return Session(self.latent, self.layout_network, self.prepare(photo), config)

    def tuned(self, source: TunedSource) -> Tuned:
        """Open a file from `tune` once, for `generate` to use with any number of sketches."""
        return source if isinstance(source, Tuned) else Tuned.open(source, self.models.device)

    def layout(self, sketch: Source | Layout, tuned: Tuned | None = None) -> Layout:
        """Read a drawing: which region each part of it is. `generate` accepts the result."""
        if isinstance(sketch, Layout):
            return sketch
        if tuned:  # its file holds all the networks that its pictures depend on
            return read_layout(tuned.layout, sketch)
        return read_layout(self.layout_network, sketch, lambda shades: self.reader(shades))

    def face(self, photo: Source | Reference) -> Reference:
        """`prepare` for a photo that has to show a face."""
        person = self.prepare(photo)
        face_in(
            person, "the photo" if isinstance(photo, Reference) else images.describe(photo, "photo")
        )
        return person

    def prepare(self, reference: Source | Reference) -> Reference:
        """Parse a reference once, for `generate` to use with any number of sketches."""
        if isinstance(reference, Reference):
            return reference
        photo = images.read(reference, "reference", TALLEST)
        return Reference.find(self.parser, photo, images.describe(reference, "reference"))

    def wearable(self, source: Wearable) -> Reference | Fabric:
        """Open a value for `wear` once: a photo of someone, a swatch, or a colour's name."""
        if isinstance(source, Reference | Fabric):
            return source
        if colour := colour_named(source):
            return from_colour(colour)
        picture = images.read(source, "fabric", TALLEST)
        with suppress(NoPersonError):
            return Reference.find(self.parser, picture, images.describe(source, "fabric"))
        return from_swatch(picture)

    def parse(self, photo: Source, labels: str = "regions") -> Image.Image:
        """A palette image over the photo, of our `regions` or of the `paper`'s nine labels."""
        if labels not in ("regions", "paper"):
            raise InputError(f"{labels}: unknown label set; choose from regions, paper")
        _, regions = self.parser.read(photo)
        if labels == "paper":
            return images.paletted(STROKE_OF[regions], STROKE_COLOURS)
        return region_image(regions)

    def sketch(self, photo: Source) -> Image.Image:
        """A photo's semantic sketch, in the paper's colours and the photo's framing."""
        strokes = sketching.extract(self.sketcher, *self.parser.read(photo))
        return images.paletted(strokes, STROKE_COLOURS).convert("RGB")

    def sample(
        self, count: int, seed: int = 0, truncation: float = TRUNCATION
    ) -> Iterator[Image.Image]:
        """People from the generator alone, one for each of the seeds from `seed` on."""
        check_range("count", count, 1, 10**6)
        check_range("seed", seed, 0, LAST_SEED)
        check_range("truncation", truncation, 0.0, 2.0)
        generator = self.models.load(Generator, "generator")
        codes = (generator.sample(1, truncation, number) for number in range(seed, seed + count))
        return (Image.fromarray(on_white(replayed(generator, code))[0]) for code in codes)
