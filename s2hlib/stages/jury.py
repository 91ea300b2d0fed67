"""Critics that are small enough for a CPU to train, with the loss that keeps a painter honest."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.device import constant
from s2hlib.losses import Balance, fooling, hinge
from s2hlib.nets import backbones
from s2hlib.nets.critics import PatchCritic, PixelCritic
from s2hlib.training import Batch, Terms


class Jury(nn.Module):
    """Two critics of one subject: of its pixels, and of its features in a frozen ResNet.

    `sharpness` is each critic's pull, relative to that of matching the target's features.
    """

    def __init__(self, name: str, sharpness: float) -> None:
        super().__init__()
        self.name, self.sharpness = name, sharpness
        self.pixels = PixelCritic((3, 24, 48, 64, 64))
        self.features = nn.ModuleList([PatchCritic(64, 64, 64), PatchCritic(128, 64)])
        self.resnet = backbones.resnet()
        del self.resnet.stages[len(self.features) :]

    def forward(self, fake: Tensor, target: Tensor, batch: Batch) -> Terms:
        """The painter's terms: look like the targets (B, 3, H, W), and pass for photos."""
        ratio = constant(self.sharpness, fake.device)
        fake, shown = Balance.apply(fake, 1.5 * ratio)
        ours = self.resnet(fake)
        batch.update({f"{self.name} {i}": x.detach() for i, x in enumerate([fake, *ours])})
        matched, judged = zip(*(Balance.apply(x, ratio) for x in ours), strict=True)
        gaps = [F.l1_loss(a, b) for a, b in zip(matched, self.resnet(target), strict=True)]
        scores = [s for each in self._scores(shown, *judged).values() for s in each]
        return {
            f"{self.name} resnet": 0.2 * torch.stack(gaps).sum(),
            f"{self.name} fooling": 0.1 * fooling(scores),
        }

    def judge(self, real: Tensor, batch: Batch) -> Terms:
        """The critics' terms, on as many photos as `forward` left paintings in the batch."""
        views = enumerate([real, *self.resnet(real)])
        scores = self._scores(*(torch.cat([x, batch[f"{self.name} {i}"]]) for i, x in views))
        return {
            f"{self.name} {kind} critic": hinge(*([s.chunk(2)[i] for s in each] for i in (0, 1)))
            for kind, each in scores.items()
        }

    def _scores(self, pictures: Tensor, *features: Tensor) -> dict[str, list[Tensor]]:
        scores = [critic(x)[-1].float() for critic, x in zip(self.features, features, strict=True)]
        return {"pixels": self.pixels(2 * pictures), "features": scores}
