"""One tuning, from the encoder's code of a photo to a generator of its own."""

import copy
from collections.abc import Iterator
from functools import cache

import torch
from torch import Tensor

from s2hlib.device import device_of
from s2hlib.losses import Perceptual
from s2hlib.reference import Reference
from s2hlib.stylegan.generator import Generator, Halfway
from s2hlib.stylegan.mixing import Cuts, mix
from s2hlib.training import Terms
from s2hlib.tuning.cloth import cloth_of
from s2hlib.tuning.config import TuningConfig
from s2hlib.tuning.optimise import Knob, knobs, optimise, tunable
from s2hlib.tuning.painter import Painter
from s2hlib.tuning.pairs import Lesson, Teachers, decoder_loss
from s2hlib.tuning.projection import Target, cropped, pivot, refine, window_around
from s2hlib.tuning.style import Seen
from s2hlib.weights import place


class Tuning:
    """Run `project`, then `tune`. Between any two steps, `painter` and `code` are fit to use.

    Both are copies: the base generator never changes. It may be of any size and depth.
    """

    def __init__(
        self,
        base: Generator,
        cuts: Cuts,
        reference: Reference,
        code: Tensor,
        config: TuningConfig,
    ) -> None:
        self.base, self.cuts, self.config = base, cuts, config
        device, size = device_of(base), base.config.size
        self.code = code.clone()  # w_a
        self.first = 0 if config.all_layers else cuts.output  # the first style that is tuned
        self.painter = place(Painter(tunable(base, self.first)), device).requires_grad_(False)
        self.perceptual = place(Perceptual(), device)
        self.photo, self.masks = reference.tensors(size, device)
        self.window = window_around(self.masks[0, 0] == 0)
        self.cloth = cloth_of(reference, size).to(device) if config.cloth else None
        if self.cloth is not None:
            self.painter.prints.copy_(self.cloth - self.cloth.mean((2, 3), True))
        self.step = 0  # of Equation 2
        self.adopted = False

    def project(self) -> Iterator[Terms]:
        """Section IV-C: bring the code, and then the generator, closer to the photo."""
        if self.adopted:
            return
        config = self.config
        target = Target(self.perceptual, self.photo, self.window, self.masks)
        yield from refine(self.base, self.code, target, config.refine_steps)
        yield from pivot(self.painter.generator, self.code, target, self.first, config.pivot_steps)

    def adopt(self, other: "Tuning") -> None:
        """Take what another tuning's `project` has found, in place of running our own."""
        self.code, self.adopted = other.code.detach().clone(), True
        self.painter.generator.load_state_dict(other.painter.generator.state_dict())

    @torch.no_grad()
    def teachers(self) -> Teachers:
        """Freeze what `project` has found."""
        vgg, pivoted = self.perceptual.vgg, copy.deepcopy(self.painter.generator)
        photo = Seen.by(vgg, cropped(self.photo, self.window), cropped(self.masks, self.window))
        code = self.code.detach()
        return Teachers(self.base, pivoted, vgg, self.cuts, code, photo.styles(), self.cloth)

    def tune(self, geometries: Tensor, teachers: Teachers) -> Iterator[Terms]:
        """Section III-B2: lower Equation 2 on the codes w_g (N, styles, w_dim), one at a step."""
        config, painter = self.config, self.painter
        codes = mix(geometries, teachers.appearance, self.cuts.output)

        @torch.no_grad()
        def prepared(index: int) -> tuple[Halfway, Lesson]:
            stem = painter.generator.begin(codes[index, None], self.first)
            return stem, teachers.lesson(geometries[index, None], config)

        fetch = cache(prepared) if config.cached else prepared

        def loss(step: int) -> Terms:
            stem, lesson = fetch(index := step % len(codes))
            return decoder_loss(painter(codes[index, None], stem), lesson, teachers.vgg, config)

        turned = knobs(painter.generator, self.first, config.rate, config.noise_rate)
        if config.cloth:
            turned.append(Knob(painter.inlet, config.inlet_rate))
        for terms in optimise(turned, loss, config.steps, self.step):
            self.step += 1
            yield terms
