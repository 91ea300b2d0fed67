"""Lowering a loss by changing a few tensors: all that projection, tuning and montage do."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from s2hlib.device import seeded
from s2hlib.stylegan.generator import Generator
from s2hlib.stylegan.layers import StyledConv
from s2hlib.training import Phase, Terms, adam, fit

GRAIN = 0.1  # a tunable layer's noise strength, as a share of the size of its output


class Knob(NamedTuple):
    """A tensor to change, and about how far each of its numbers may move in one step."""

    tensor: Tensor
    rate: float


def optimise(
    knobs: Sequence[Knob], loss: Callable[[int], Terms], steps: int, first: int = 0
) -> Iterator[Terms]:
    """Run Adam on `loss(step)` from step `first`, and yield the terms after each step.

    The rates rise over the first four steps, and fall towards zero over the last two fifths.
    """
    optimizer = adam([{"params": [knob.tensor], "lr": knob.rate} for knob in knobs], 0.0, 0.8)
    phase = Phase(optimizer, lambda batch: loss(int(batch["step"])))
    for step in range(first, steps):
        share = min(1, (step - first + 1) / 4, (steps - step) / (0.4 * steps))
        for group, knob in zip(optimizer.param_groups, knobs, strict=True):
            group["lr"] = share * knob.rate
        batch = {"step": torch.tensor(step)}
        with seeded(0), torch.enable_grad():  # `fit` seeds the caller's random numbers
            (terms,) = fit([phase], batch.copy, [step])
        yield terms


def convolutions(generator: Generator) -> list[StyledConv]:
    """The 3×3 convolutions in order. Number i, from zero, reads style i."""
    return [layer for layer in generator.modules() if isinstance(layer, StyledConv)]


@torch.no_grad()
def tunable(generator: Generator, cut: int) -> Generator:
    """A copy that paints the same pictures, and whose noise maps above the cut can be learned.

    A map whose strength is near zero gets no gradient. So each strength becomes a fixed share of
    its layer's output, and the map is scaled to make up for it.
    """
    twin = copy.deepcopy(generator).requires_grad_(False)
    average = twin.broadcast(twin.mapping.w_avg[None])
    state = twin.begin(average, cut)
    for layer in convolutions(twin)[cut:]:
        state = twin.begin(average, state.styles + 1, start=state)
        strength = GRAIN * state.features.std()
        layer.noise_const = layer.noise_const * layer.noise_strength / strength
        layer.noise_strength.copy_(strength)
    return twin


def knobs(generator: Generator, cut: int, rate: float, noise_rate: float) -> list[Knob]:
    """The kernels, biases and noise maps from style `cut` on. Affine and toRGB layers are not."""
    found = []
    for layer in convolutions(generator)[cut:]:
        size = float(layer.weight.detach().std())  # demodulation undoes any common factor
        found += [Knob(layer.weight, rate * size), Knob(layer.bias, rate / 4)]
        finest = layer.noise_const.shape == generator.config.size  # these would turn to grit
        found.append(Knob(layer.noise_const, noise_rate / 3 if finest else noise_rate))
    return found
