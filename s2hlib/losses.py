"""Losses that several models share. Each returns a tensor of shape ()."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.nets import backbones


def dice(predicted: Tensor, target: Tensor) -> Tensor:
    """One minus the overlap of soft masks (B, K, H, W), averaged over the K classes.

    Unlike cross-entropy, it counts a pair of shoes as much as a coat.
    """
    overlap = (predicted * target).sum((0, 2, 3))
    area = (predicted + target).sum((0, 2, 3))
    return 1 - ((2 * overlap + 1) / (area + 1)).mean()


def cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    """The mean over pixels of -log p(right class), for logits and masks (B, K, H, W)."""
    return -(logits.float().log_softmax(1) * target).sum(1).mean()


def edge_loss(pictures: Tensor, targets: Tensor) -> Tensor:
    """How far two batches (B, C, H, W) in [-1, 1] differ in where their brightness changes.

    An edge on the wrong side of its line costs little here, and a missing one much. Under L1 it
    is the other way round, so a network that is unsure of an edge paints none.
    """

    def steepness(batch: Tensor) -> Tensor:
        grey = F.avg_pool2d((batch.mean(1, keepdim=True).clamp(min=-1.1) + 1.25).sqrt(), 2, 1)
        down, across = torch.gradient(grey, dim=(2, 3))
        return F.avg_pool2d((4 * (down**2 + across**2) + 1e-5).sqrt(), 3, 1)

    return F.l1_loss(steepness(pictures), steepness(targets))


class Perceptual(nn.Module):
    """LPIPS (Zhang et al. 2018) over the first three of VGG-16's five stages.

    At a quarter of the papers' resolution, the third stage sees about as much of a body as their
    fifth does, and the three have an eighth of the weights.
    """

    def __init__(self) -> None:
        super().__init__()
        self.vgg = backbones.vgg()
        self.channel_weights = nn.ParameterList(backbones.lpips_weights()).requires_grad_(False)

    def forward(self, pictures: Tensor, targets: Tensor) -> Tensor:
        """The mean distance between two batches (B, 3, H, W) in [-1, 1]."""
        return self.against(targets)(pictures)

    def against(self, targets: Tensor) -> Callable[[Tensor], Tensor]:
        """The distance to fixed targets, whose features are then computed only once."""
        wanted = [_unit(features) for features in self.vgg(targets)]

        def distance(pictures: Tensor) -> Tensor:
            stages = zip(self.channel_weights, self.vgg(pictures), wanted, strict=True)
            gaps = [(weight * (_unit(a) - b) ** 2).sum(1).mean() for weight, a, b in stages]
            return torch.stack(gaps).sum()

        return distance


def _unit(features: Tensor) -> Tensor:
    features = features.float()
    return features * torch.rsqrt(features.square().sum(1, keepdim=True) + 1e-6)


def hinge(real: list[Tensor], fake: list[Tensor]) -> Tensor:
    """A critic's loss: its scores should be above 1 on real pictures and below -1 on fakes."""
    pairs = zip(real, fake, strict=True)
    return torch.stack([F.relu(1 - r).mean() + F.relu(1 + f).mean() for r, f in pairs]).mean()


def fooling(fake: list[Tensor]) -> Tensor:
    """The generator's side of `hinge`: raise the critic's scores."""
    return -torch.stack([scores.mean() for scores in fake]).mean()


class Balance(torch.autograd.Function):
    """Give two losses a copy of a picture each, and fix the ratio of their gradients' lengths.

    A critic's gradient grows and shrinks many times over while it learns, so no constant weight
    is right for long. `ratio` is the second loss's pull on the picture, relative to the first's.
    """

    @staticmethod
    def forward(context: Any, picture: Tensor, ratio: Tensor) -> tuple[Tensor, Tensor]:
        context.save_for_backward(ratio)
        return picture.clone(), picture.clone()

    @staticmethod
    def backward(context: Any, first: Tensor, second: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        (ratio,) = context.saved_tensors
        return first + second * (ratio * first.norm() / (second.norm() + 1e-12)), None
