"""The sketch modules (Sections 4.1 and 4.2): a VAE of sketches, and one that is told the body."""

from dataclasses import dataclass
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.clothnet.labels import LABELS, SIZE, Part
from s2hlib.clothnet.prior import Mixture
from s2hlib.nets.blocks import Residual, conv, scale_to, with_coordinates
from s2hlib.weights import Model

GRID = (8, 4)  # the coarsest map
NECK = 48  # its channels, where it meets a dense layer
GAIN = 5  # logits have to reach about ±10, which small steps would take long to do


@dataclass(frozen=True)
class SketchConfig:
    latent: int = 64
    conditional: bool = False
    widths: tuple[int, ...] = (32, 56, 72, 88)  # channels at 1/4, 1/8, 1/16 and 1/32 size
    components: int = 24  # of the prior


def halved(masks: Tensor) -> Tensor:
    """Masks (B, K, 256, 128) as shares of 2×2 pixels, the size at which these modules work."""
    return F.avg_pool2d(masks, 2)


def reparameterise(mean: Tensor, log_variance: Tensor) -> Tensor:
    """Draw z = μ + σ·ε. The chance is all in ε, so gradients reach μ and σ."""
    return mean + (0.5 * log_variance).exp() * torch.randn_like(mean)


def kl_divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL(N(μ, σ²) ‖ N(0, I)) in nats, summed over a code (B, D) and averaged over the batch."""
    return 0.5 * (mean**2 + log_variance.exp() - 1 - log_variance).sum(1).mean()


class SketchModule(Model):
    """Enc and Dec of Figure 5, and Cond if it is `conditional`."""

    Config = SketchConfig

    def __init__(self, config: SketchConfig) -> None:
        super().__init__(config)
        widths, cells = config.widths, NECK * GRID[0] * GRID[1]
        steps = list(pairwise(widths))
        self.prior = Mixture(config.components, config.latent)
        self.cond = nn.ModuleList()
        if config.conditional:
            self.cond.append(conv(len(Part) + 2, widths[0], 2, kernel=4))
            self.cond.extend(conv(fine, coarse, 2) for fine, coarse in steps)

        self.first = conv(len(LABELS) + 2, widths[0], 2, kernel=4)
        joined = (widths[0] * (1 + config.conditional), *widths[1:])
        self.down = nn.Sequential(
            *(nn.Sequential(conv(a, b, 2), Residual(conv(b, b))) for a, b in pairwise(joined)),
            conv(widths[-1], NECK, kernel=1),
            nn.Flatten(),
            nn.Linear(cells, 2 * config.latent),
        )

        self.spread = nn.Linear(config.latent, cells)
        rising = widths[::-1]
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in pairwise((NECK, *rising)))
        self.remind = nn.ModuleList(nn.Linear(config.latent, width) for width in rising)
        self.up = nn.ModuleList(nn.Sequential(conv(w, w), Residual(conv(w, w))) for w in rising)
        self.last = nn.Conv2d(widths[0], 4 * len(LABELS), 1)
        for weights in self.last.parameters():
            nn.init.zeros_(weights)

    def condition(self, silhouette: Tensor | None) -> list[Tensor]:
        """y = Cond(Y): `halved` part masks (B, 7, 128, 64) to each layer's map, finest first."""
        if (silhouette is not None) != self.config.conditional:
            raise ValueError("a conditional module needs a silhouette, and no other takes one")
        if silhouette is None:
            return []
        maps = [with_coordinates(silhouette)]
        for layer in self.cond:
            maps.append(layer(maps[-1]))
        return maps[1:]

    def encode(self, sketch: Tensor, y: list[Tensor]) -> tuple[Tensor, Tensor]:
        """`halved` masks (B, 22, 128, 64) to μ and log σ², each (B, latent).

        The output of Cond's first layer is concatenated to that of the encoder's first layer.
        """
        x = torch.cat([self.first(with_coordinates(sketch)), *y[:1]], 1)
        mean, log_variance = self.down(x).float().chunk(2, 1)
        return mean, log_variance - 2  # codes start out sharp enough for the decoder to use them

    def decode(self, z: Tensor, y: list[Tensor]) -> Tensor:
        """Codes (B, latent) to logits (B, 22, 128, 64).

        Every level is reminded of z, so that a sleeve and a hem agree on their garment.
        """
        x = self.spread(z).view(-1, *GRID, NECK).permute(0, 3, 1, 2)
        for level, (narrow, remind, up) in enumerate(
            zip(self.narrow, self.remind, self.up, strict=True)
        ):
            x = narrow(x) + remind(z)[..., None, None]
            x = scale_to(x, (GRID[0] << level, GRID[1] << level))
            x = up(x + y[-1 - level] if y else x)
        return F.pixel_shuffle(self.last(GAIN * x), 2).float()

    def forward(self, z: Tensor, silhouette: Tensor | None = None) -> Tensor:
        """Codes, and part masks (B, 7, 256, 128) if conditional, to logits (B, 22, 256, 128)."""
        y = self.condition(None if silhouette is None else halved(silhouette))
        return scale_to(self.decode(z, y), SIZE)

    def code(self, sketch: Tensor, silhouette: Tensor | None = None) -> Tensor:
        """The likeliest codes (B, latent) of masks (B, 22, 256, 128): the inverse of `forward`."""
        y = self.condition(None if silhouette is None else halved(silhouette))
        return self.encode(halved(sketch), y)[0]
