"""Discriminators. They score overlapping patches, which needs little data."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from s2hlib.nets import backbones


class PatchCritic(nn.ModuleList):
    """A PatchGAN: (B, widths[0], H, W) to each layer's features, with the scores last."""

    def __init__(self, *widths: int) -> None:
        super().__init__(
            nn.Sequential(spectral_norm(nn.Conv2d(a, b, 4, 2, 1)), nn.LeakyReLU(0.2))
            for a, b in pairwise(widths)
        )
        self.append(nn.Conv2d(widths[-1], 1, 3, padding=1))

    def forward(self, x: Tensor) -> list[Tensor]:
        features = [x]
        for layer in self:
            features.append(layer(features[-1]))
        return features[1:]


class PixelCritic(nn.Module):
    """Scores the pixels of (B, widths[0], H, W) in small patches and in large ones."""

    def __init__(self, widths: tuple[int, ...] = (3, 48, 96, 192, 256)) -> None:
        super().__init__()
        self.patches = PatchCritic(*widths)
        self.small = nn.Conv2d(widths[-2], 1, 1)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        *_, middle, _, large = self.patches(pictures)
        return [self.small(middle).float(), large.float()]


class ProjectedCritic(nn.Module):
    """Scores a frozen ResNet's features, so it knows about textures and parts from step one."""

    def __init__(self) -> None:
        super().__init__()
        self.resnet = backbones.resnet()
        self.heads = nn.ModuleList(
            [PatchCritic(64, 96, 128), PatchCritic(128, 128, 128), PatchCritic(256, 128)]
        )

    def forward(self, pictures: Tensor) -> list[Tensor]:
        return self.scores(self.resnet(pictures))

    def scores(self, features: list[Tensor]) -> list[Tensor]:
        """The same, from features that `resnet` has given already."""
        return [head(x)[-1].float() for head, x in zip(self.heads, features, strict=True)]


def latent_critic(w_dim: int) -> nn.Sequential:
    """e4e's discriminator: four dense layers that score single style vectors (..., w_dim)."""
    hidden = (spectral_norm(nn.Linear(w_dim, w_dim)) for _ in range(3))
    layers = [module for layer in hidden for module in (layer, nn.LeakyReLU(0.2))]
    return nn.Sequential(*layers, nn.Linear(w_dim, 1))
