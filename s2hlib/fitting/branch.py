"""A semantic branch for a generator that was trained without one (Section III-A1)."""

from dataclasses import dataclass, replace
from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.device import device_of, one_hot
from s2hlib.labels import Region
from s2hlib.losses import cross_entropy, dice
from s2hlib.stylegan.generator import Generator
from s2hlib.stylegan.layers import ToImage, upsample
from s2hlib.training import Terms
from s2hlib.weights import Model, place


@dataclass(frozen=True)
class BranchConfig:
    channels: tuple[int, ...]  # of the generator's first blocks, which it reads
    w_dim: int


class SemanticBranch(Model):
    """The toSeg layers on their own, so that they train and are saved without the generator."""

    Config = BranchConfig

    def __init__(self, config: BranchConfig) -> None:
        super().__init__(config)
        self.layers = nn.ModuleList(ToImage(c, len(Region), config.w_dim) for c in config.channels)

    def forward(self, features: list[Tensor], ws: Tensor) -> Tensor:
        """Each block's features, and their codes in W+, to logits at the last block's size."""
        logits = self.layers[0](features[0], ws[:, 1])
        for level in range(1, len(self.layers)):
            logits = upsample(logits) + self.layers[level](features[level], ws[:, 2 * level + 1])
        return logits

    def groups(self, rate: float) -> list[dict[str, Any]]:
        """Parameter groups for Adam. A style moves in proportion to its own size."""
        groups = []
        for layer in cast(list[ToImage], self.layers):
            size = float(layer.affine.bias.detach().abs().mean())
            groups += [
                {"params": [layer.weight], "lr": rate},
                {"params": [layer.bias], "lr": rate / 10},
                {"params": [layer.affine.bias], "lr": rate * size / 10},
                {"params": [layer.affine.weight], "lr": rate * size / 100},
            ]
        return groups


@torch.no_grad()
def block_features(generator: Generator, ws: Tensor, blocks: int) -> list[Tensor]:
    """The features (B, C, h, w) that leave each of the first blocks."""
    states = [generator.begin(ws, 0)]
    for level in range(blocks):
        states.append(generator.begin(ws, 2 * level + 1, start=states[-1]))
    return [state.features for state in states[1:]]


@torch.no_grad()
def new_branch(generator: Generator, blocks: int) -> SemanticBranch:
    """A branch with no opinions, whose styles bring every feature to about unit size."""
    config = BranchConfig(generator.config.channels[:blocks], generator.config.w_dim)
    branch = place(SemanticBranch(config), device_of(generator))
    features = block_features(generator, generator.sample(4, seed=0), len(config.channels))
    for layer, x in zip(cast(list[ToImage], branch.layers), features, strict=True):
        size = x.square().mean((0, 2, 3)).sqrt()
        layer.affine.bias.copy_(1 / (size + 0.2 * size.mean() + 1e-8))
        layer.affine.weight.zero_()
        layer.weight.zero_()
    return branch


def branch_loss(logits: Tensor, regions: Tensor) -> Terms:
    """Cross-entropy and dice against region maps (B, H, H/2), which may be larger."""
    logits, height = middle(logits), logits.shape[2]
    masks = F.adaptive_avg_pool2d(one_hot(regions, len(Region)), (height, height // 2))
    return {"cross-entropy": cross_entropy(logits, masks), "dice": dice(logits.softmax(1), masks)}


def attach(generator: Generator, branch: SemanticBranch) -> None:
    """Make the branch part of the generator, which from then on gives a parsing too."""
    for block, layer in zip(generator.synthesis.values(), branch.layers, strict=False):
        block.toseg = layer
    generator.config = replace(generator.config, parsed=len(branch.layers))


def middle(maps: Tensor) -> Tensor:
    """The 2:1 frame in which a person stands: all of (B, C, H, H/2), or the middle of a square."""
    height, width = maps.shape[2:]
    return maps.narrow(3, (width - height // 2) // 2, height // 2)
