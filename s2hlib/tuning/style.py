"""Per-region style (Gatys et al. 2016): Gram matrices of the features inside each region."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.labels import Region
from s2hlib.nets.backbones import Pyramid
from s2hlib.statistics import donors, present, region_gram
from s2hlib.strokes import grow

# Statistics cannot describe a face: matching them scatters eyes and lips.
STYLED = [r for r in Region if r not in (Region.BACKGROUND, Region.FACE, Region.GLASSES)]
Styles = dict[int, list[Tensor]]  # for each region, a Gram matrix at each stage


@dataclass(frozen=True)
class Seen:
    """One person, as a pretrained network sees them."""

    features: list[Tensor]  # the pixels, and then each of the network's stages: (1, C, h, w)
    masks: Tensor  # (1, 18, H, W)

    @classmethod
    def by(cls, network: Pyramid, picture: Tensor, masks: Tensor) -> "Seen":
        """Look at a picture (1, 3, H, W), on white. Beside a 1, the pixels' Gram has their mean."""
        picture = torch.lerp(torch.ones_like(picture), picture, grow(1 - masks[:, :1], 1))
        picture = picture.contiguous(memory_format=torch.channels_last)
        return cls([F.pad(picture, (0, 0, 0, 0, 0, 1), value=1), *network(picture)], masks)

    def grams(self, region: int) -> list[Tensor]:
        """A region's Gram matrix at each stage."""
        mask = self.masks[:, region, None]
        return [
            region_gram(f, F.adaptive_avg_pool2d(mask, (f.shape[2], f.shape[3])))
            for f in self.features
        ]

    def styles(self) -> Styles:
        """The `grams` of each region that this person has, or has a stand-in for."""
        lenders = donors(self.masks)[0].tolist()
        grams = {lender: self.grams(lender) for lender in set(lenders) if lender > 0}
        return {region: grams[lenders[region]] for region in STYLED if lenders[region] > 0}


def style_gaps(seen: Seen, wanted: Styles) -> dict[int, Tensor]:
    """For each region that has a wanted style, |G - wanted| / |wanted| at each stage: (stages,)."""
    worn = present(seen.masks)[0].tolist()
    return {
        region: torch.stack(
            [(g - w).norm() / w.norm() for g, w in zip(seen.grams(region), grams, strict=True)]
        )
        for region, grams in wanted.items()
        if worn[region]
    }


def style_loss(seen: Seen, wanted: Styles) -> Tensor:
    """The mean of `style_gaps`, in which a larger region counts for more."""
    areas = seen.masks.sum((0, 2, 3)) ** 0.75
    total = sum(areas[region] * gaps.mean() for region, gaps in style_gaps(seen, wanted).items())
    return total / areas[STYLED].sum().clamp(min=1)


def content_loss(features: Tensor, wanted: Tensor, mask: Tensor) -> Tensor:
    """The relative squared error of features (1, C, h, w) under a mask (1, 1, H, W)."""
    mask = F.adaptive_avg_pool2d(mask, (wanted.shape[2], wanted.shape[3]))
    error, size = ((x.square().sum(1, True) * mask).sum() for x in (features - wanted, wanted))
    return error / size.clamp(min=1e-6)
