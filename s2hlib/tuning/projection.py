"""Projecting a real picture into a generator: refine its code, then tune around that code.

The second half is pivotal tuning (Roich et al. 2021). Bodies and faces both go through here.
"""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.losses import Perceptual, dice
from s2hlib.stylegan.generator import Generator, Person
from s2hlib.training import Terms
from s2hlib.tuning.optimise import Knob, knobs, optimise

Window = tuple[slice, slice]  # rows and columns
EVERYTHING = (slice(None), slice(None))


def cropped(maps: Tensor, window: Window) -> Tensor:
    """A window of maps (B, C, H, W), in the layout that is fastest for convolutions."""
    return maps[..., window[0], window[1]].contiguous(memory_format=torch.channels_last)


def window_around(mask: Tensor, margin: int = 8) -> Window:
    """The box around a mask (H, W), on a grid of 4 pixels so that VGG's maps line up with it."""
    if not mask.any():
        return EVERYTHING
    rows, columns = (
        slice(max(0, int(found.min()) - margin) // 4 * 4, (int(found.max()) + margin + 4) // 4 * 4)
        for found in mask.nonzero().T
    )
    return rows, columns


class Target:
    """A picture (1, 3, H, W) to rebuild, and its region masks if the generator is to match them.

    LPIPS, the costly term, looks only at a window.
    """

    def __init__(
        self, perceptual: Perceptual, picture: Tensor, window: Window, masks: Tensor | None = None
    ) -> None:
        self.picture, self.window, self.masks = picture, window, masks
        self.lpips = perceptual.against(cropped(picture, window))

    def loss(self, person: Person) -> Terms:
        """How far a generated person, of any size, is from the picture."""
        picture = F.adaptive_avg_pool2d(
            person.picture, (self.picture.shape[2], self.picture.shape[3])
        )
        terms = {
            "pixels": 2 * F.l1_loss(picture, self.picture),
            "LPIPS": self.lpips(cropped(picture, self.window)),
        }
        if self.masks is not None:
            terms["dice"] = 0.3 * dice(person.logits.softmax(1), self.masks)
        return terms


def refine(generator: Generator, code: Tensor, target: Target, steps: int) -> Iterator[Terms]:
    """Change `code` (1, styles, w_dim) in place, so that its picture comes nearer the target."""
    start = code.detach().clone()

    def loss(_: int) -> Terms:  # the prior keeps the code where mixing still works
        return target.loss(generator(code)) | {"prior": 0.1 * F.mse_loss(code, start)}

    return optimise([Knob(code, 0.08)], loss, steps)


def pivot(
    generator: Generator, code: Tensor, target: Target, cut: int, steps: int
) -> Iterator[Terms]:
    """Hold the code still, and change a `tunable` generator's convolutions above the cut."""
    code = code.detach()
    with torch.no_grad():
        stem = generator.begin(code, cut)
    turned = knobs(generator, cut, rate=0.03, noise_rate=0.9)
    return optimise(turned, lambda _: target.loss(generator.finish(stem, code)), steps)
