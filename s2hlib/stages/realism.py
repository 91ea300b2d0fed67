"""The losses that make a decoded person look like a photo, for the generators and the renderer."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.labels import Region
from s2hlib.losses import Balance, Perceptual, fooling, hinge
from s2hlib.nets.critics import PixelCritic, ProjectedCritic
from s2hlib.training import Batch, Terms


class Realism(nn.Module):
    """L1 and LPIPS say what to paint. Two critics say that it has to be sharp."""

    age: Tensor  # steps that the critics have trained; their say grows over the first 2000

    def __init__(self, name: str, weight: float, sharpness: float, judged: int) -> None:
        """`sharpness` is each critic's pull on the picture, relative to that of L1 and LPIPS.

        L1 counts for a whole batch, but the costly networks see only its first `judged` pictures.
        """
        super().__init__()
        self.name, self.weight, self.sharpness, self.judged = name, weight, sharpness, judged
        self.register_buffer("age", torch.zeros(()))
        self.perceptual = Perceptual()
        self.critics = nn.ModuleDict({"pixels": PixelCritic(), "features": ProjectedCritic()})

    def forward(self, fake: Tensor, real: Tensor, batch: Batch) -> Terms:
        """The painter's terms. Fakes beyond the last real picture meet only the critics."""
        paired = min(len(real), self.judged)
        fake, rest = fake[: self.judged], fake[self.judged : len(real)]
        batch[f"{self.name} fake"], batch[f"{self.name} real"] = fake.detach(), real[:paired]
        terms, ratio = {}, self.sharpness * (self.age / 2000).clamp(max=1) ** 2
        for kind, critic in self.critics.items():
            fake, shown = Balance.apply(fake, ratio)
            terms[f"{self.name} {kind}"] = 0.1 * fooling(critic(shown))
        lpips = self.perceptual(fake[:paired], real[:paired])
        terms[f"{self.name} l1"] = (
            self.weight * 2 * F.l1_loss(torch.cat([fake[:paired], rest]), real)
        )
        terms[f"{self.name} lpips"] = self.weight * 4 * lpips * (paired / len(real)) ** 0.5
        return terms

    def judge(self, batch: Batch) -> Terms:
        """The critics' terms, on the pictures that `forward` left in the batch."""
        real, fake = batch[f"{self.name} real"], batch[f"{self.name} fake"]
        self.age.add_(1)
        both, count, terms = torch.cat([real, fake]), len(real), {}
        for kind, critic in self.critics.items():
            scores = critic(both)
            loss = hinge([s[:count] for s in scores], [s[count:] for s in scores])
            terms[f"{self.name} {kind} critic"] = loss
        return terms


def head_crops(pictures: Tensor, regions: Tensor, share: float = 3 / 16) -> Tensor:
    """Squares (B, 3, 96, 96) around the faces, which would otherwise count for 1% of a loss.

    Each covers `share` of its picture's height.
    """
    height, width = regions.shape[1:]
    face = (regions == Region.FACE) + 0.01 * (regions == Region.HAIR) + 1e-7
    rows, columns = (torch.linspace(-1, 1, n, device=regions.device) for n in (height, width))
    y = (face.sum(2) * rows).sum(1) / face.sum((1, 2))
    x = (face.sum(1) * columns).sum(1) / face.sum((1, 2))
    span = torch.linspace(-share, share, 96, device=regions.device)
    y, x = y[:, None, None] + span[:, None], x[:, None, None] + span * height / width
    grid = torch.stack(torch.broadcast_tensors(x, y), 3)
    return F.grid_sample(pictures, grid, padding_mode="border", align_corners=True)
