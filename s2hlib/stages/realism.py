"""The losses that make a decoded person look like a photo, for the generators and the renderer."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.labels import Region
from s2hlib.losses import Balance, Perceptual, fooling, hinge
from s2hlib.nets.critics import PixelCritic, ProjectedCritic
from s2hlib.training import Batch, Phase, Terms, adam, trainable


@dataclass(frozen=True)
class Judging:
    """LPIPS and the critics cost ten times what the painter does. These settings ration them."""

    sharpness: float = 0.5  # each critic's pull, relative to that of L1 and LPIPS; 0 drops them
    critic_rate: float = 3e-4
    judged: int = 64  # L1 counts for a whole batch, the rest for at most this many pictures,
    window: float = 1.0  # and for this share of their height and width


class Realism(nn.Module):
    """L1 and LPIPS say what to paint. Two critics say that it has to be sharp."""

    age: Tensor  # steps that the critics have trained; their say grows over the first 2000

    def __init__(self, name: str, weight: float, config: Judging, window: float = 1.0) -> None:
        super().__init__()
        self.name, self.weight, self.config, self.window = name, weight, config, window
        self.register_buffer("age", torch.zeros(()))
        self.perceptual = Perceptual()
        self.critics = nn.ModuleDict()
        if config.sharpness:
            self.critics.update({"pixels": PixelCritic(), "features": ProjectedCritic()})

    def forward(self, fake: Tensor, real: Tensor, batch: Batch) -> Terms:
        """The painter's terms. Fakes beyond the last real picture meet only the critics."""
        terms = {f"{self.name} l1": self.weight * 2 * F.l1_loss(fake[: len(real)], real)}
        paired = min(len(real), self.config.judged)
        weight = self.weight * 4 * (self.window**2 * paired / len(real)) ** 0.5
        seen = (slice(self.config.judged), slice(None), *self._part(*real.shape[2:]))
        fake, real = fake[seen], real[seen]
        batch[f"{self.name} fake"], batch[f"{self.name} real"] = fake.detach(), real
        ratio = self.config.sharpness * (self.age / 2000).clamp(max=1) ** 2
        for kind, critic in self.critics.items():
            fake, shown = Balance.apply(fake, ratio)
            terms[f"{self.name} {kind}"] = 0.1 * fooling(critic(shown))
        return terms | {f"{self.name} lpips": weight * self.perceptual(fake[:paired], real)}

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

    def _part(self, height: int, width: int) -> tuple[slice, slice]:
        """A window at a random height, in the middle, where the person is."""
        rows, columns = round(self.window * height), round(self.window * width)
        top = int(torch.randint(height - rows + 1, ())) if rows < height else 0
        return slice(top, top + rows), slice((width - columns) // 2, (width + columns) // 2)


def critic_phases(config: Judging, *judges: Realism) -> list[Phase]:
    """The phase in which critics learn to tell photos from paintings, if there are critics."""

    def loss(batch: Batch) -> Terms:
        return {name: term for judge in judges for name, term in judge.judge(batch).items()}

    parameters = trainable(nn.ModuleList(judges))
    return [Phase(adam(parameters, config.critic_rate, 0.0), loss)] if parameters else []


def head_crops(pictures: Tensor, regions: Tensor, share: float = 3 / 16) -> Tensor:
    """Squares around the faces, which would otherwise count for 1% of a loss.

    Each covers `share` of its picture's height, and is at least 64 pixels across.
    """
    height, width = regions.shape[1:]
    face = (regions == Region.FACE) + 0.01 * (regions == Region.HAIR) + 1e-7
    rows, columns = (torch.linspace(-1, 1, n, device=regions.device) for n in (height, width))
    y = (face.sum(2) * rows).sum(1) / face.sum((1, 2))
    x = (face.sum(1) * columns).sum(1) / face.sum((1, 2))
    span = torch.linspace(-share, share, max(64, int(share * height)), device=regions.device)
    y, x = y[:, None, None] + span[:, None], x[:, None, None] + span * height / width
    grid = torch.stack(torch.broadcast_tensors(x, y), 3)
    return F.grid_sample(pictures, grid, padding_mode="border", align_corners=True)
