"""The painter's critics: one of its pixels, and four of its features in frozen networks."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib import painter
from s2hlib.losses import Balance, Perceptual, edge_loss
from s2hlib.nets import backbones
from s2hlib.nets.blocks import stacked
from s2hlib.nets.critics import RegionCritic
from s2hlib.training import Batch, Terms

BLACK = -1.25  # where brightness is counted from: even black cloth reflects a little


class Panel(nn.Module):
    """`sharpness` is each critic's pull, relative to that of the loss that it joins.

    A batch holds the painter's `hints`, the `real` photos, and in `stakes` (B, 18, H, W) how much
    each pixel of each region matters. Paintings beyond the last photo meet only the critics.
    """

    sharpness: Tensor

    def __init__(self, sharpness: float) -> None:
        super().__init__()
        self.register_buffer("sharpness", torch.tensor(sharpness), persistent=False)
        self.perceptual, self.resnet = Perceptual(), backbones.resnet()
        self.pixels = RegionCritic(painter.HINTS + 4, 64, 128, 192, 256, 256, blind=1)
        self.features = nn.ModuleList(RegionCritic(width, 192) for width in (256, 64, 128, 256))

    def forward(self, fake: Tensor, batch: Batch) -> Terms:
        """The painter's terms: match each photo, and pass for one."""
        real, ratio = batch["real"], self.sharpness
        count = len(real)
        fake, shown = Balance.apply(fake, 0.6 * ratio)
        ours, theirs = ([*self.perceptual.features(x), *self.resnet(x)] for x in (fake, real))
        for index, (a, b) in enumerate(zip([fake, *ours[2:]], [real, *theirs[2:]], strict=True)):
            batch[f"seen {index}"] = torch.cat([b, a[:count].detach()])
        deep, judged = zip(*(Balance.apply(x, ratio) for x in ours[2:]), strict=True)
        matched = [x[:count] for x in (*ours[:2], *deep)]
        gaps = [F.l1_loss(a, b) for a, b in zip(matched[3:], theirs[3:], strict=True)]
        scores = self._scores(batch["hints"], shown, *judged)
        return {
            "l1": 2 * F.l1_loss(fake[:count], real),
            "edges": 6 * edge_loss(fake[:count], real),
            "lpips": 3 * self.perceptual.between(matched[:3], theirs[:3]),
            "resnet": 0.5 * torch.stack(gaps).sum(),
            "fooling": -0.1 * _mean([s for each in scores for s in each], batch["stakes"]),
        }

    def judge(self, batch: Batch) -> Terms:
        """The critics' hinge losses, on what `forward` left in the batch."""
        count = len(batch["real"])
        seen = [batch[f"seen {index}"] for index in range(1 + len(self.features))]
        scores = self._scores(torch.cat([batch["hints"][:count]] * 2), *seen)
        names = "pixel", "vgg", "fine", "middle", "coarse"
        return {
            f"{name} critic": _mean(
                [F.relu(1 - s[:count]) + F.relu(1 + s[count:]) for s in each],
                batch["stakes"][:count],
            )
            for name, each in zip(names, scores, strict=True)
        }

    def _scores(self, hints: Tensor, pictures: Tensor, *features: Tensor) -> list[list[Tensor]]:
        light = ((pictures.clamp(min=-1.1) - BLACK) / (hints[:, :3] - BLACK)).log()
        grey = light.mean(1, keepdim=True)
        fine = grey - F.avg_pool2d(grey, 5, 1, 2)  # which is faint, and so is amplified
        pixels = self.pixels(stacked(pictures, 3 * light, 12 * fine, 0.5 * hints[:, 3:]))
        inputs = 12 * features[0], *features[1:]  # VGG's have unit length
        return [pixels, *(critic(x) for critic, x in zip(self.features, inputs, strict=True))]


def _mean(maps: Sequence[Tensor], stakes: Tensor) -> Tensor:
    """The mean of maps (B, 18, h, w) of any sizes, weighted by `stakes`."""
    small = F.avg_pool2d(stakes, 4)
    weights = (F.avg_pool2d(small, small.shape[2] // each.shape[2]) for each in maps)
    means = [(w * each).sum() / (w.sum() + 1e-3) for each, w in zip(maps, weights, strict=True)]
    return torch.stack(means).mean()
