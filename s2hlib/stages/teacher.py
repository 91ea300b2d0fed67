"""A target for the generator that a CPU can learn from: the renderer's picture of its parsing.

A code never gives back a photo's outline exactly, so the safest copy of a photo is a blur, and
only long training with critics cures that. This target always lines up.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.data import faces
from s2hlib.data.people import People
from s2hlib.device import one_hot, to_tensor
from s2hlib.labels import Region
from s2hlib.nets.blocks import scale_to
from s2hlib.nets.unet import UNet
from s2hlib.renderer import render
from s2hlib.retoucher import BLACK
from s2hlib.stages.stage import Setup
from s2hlib.statistics import paint, region_means

BOLD = 1.3  # an average face is faint, and a small one fainter: its contrast is raised this much
ROUND = 0.55  # how much darker a region is at its rim than deep within


class Teacher:
    """The renderer, and the average of the aligned faces."""

    def __init__(self, setup: Setup) -> None:
        self.renderer = setup.models.load(UNet, "renderer")
        heads = faces.frontal(People.load(setup.data, "heads", setup.models.device))
        mask = (heads.regions == Region.FACE).float()[:, None]
        light = ((to_tensor(heads.pictures) + 1) * mask).sum(0, True) + 0.01
        light, mask = light / (mask.sum(0, True) + 0.01), mask.mean(0, True)
        shade = (light / region_means(light, mask).view(1, 3, 1, 1)) ** (BOLD * mask)
        self.shade, self.place = F.avg_pool2d(shade, 2), _place(mask)

    @torch.no_grad()
    def lesson(self, logits: Tensor, cues: Tensor) -> Tensor:
        """Paint parsings (B, 18, H, W) in their cues (B, 18, 4 or more), with the average face."""
        masks = F.softmax(16 * logits, 1)
        face = one_hot(logits.argmax(1), len(Region))[:, [Region.FACE, Region.GLASSES]]
        middle, spread = _place(face.sum(1, True))
        grid = self.place[0] + (_grid(face) - middle) * self.place[1] / spread
        shade = F.grid_sample(
            self.shade.expand(len(grid), -1, -1, -1), grid, "bilinear", "border", False
        )
        pixels = (cues[:, Region.FACE, :3, None, None] + 1) * shade - 1
        known = face[:, :1]
        plain = torch.cat([cues[..., :3], cues[..., 3:4].clamp(max=0.0)], 2)  # or it paints ribs
        return render(self.renderer, masks, plain, 0 * known, pixels.clamp(-1, 1), known)


@torch.no_grad()
def rounded(lesson: Tensor, logits: Tensor) -> Tensor:
    """A lesson on pure white, with each region in shadow towards its rim, most on the right."""
    masks, size = F.softmax(16 * logits, 1), logits.shape[2:]
    soft = F.avg_pool2d(masks, size[0] // 128)
    for side in (3, 5):
        soft = F.avg_pool2d(soft, side, 1, side // 2, count_include_pad=False)
    depth = (masks * scale_to(soft.roll(-1, 3), size)).sum(1, True)
    light = 1 + ROUND * (depth - paint(region_means(depth, masks), masks))
    light = torch.lerp(light, torch.ones_like(light), 0.7 * masks[:, Region.FACE, None])
    return torch.lerp((lesson - BLACK) * light + BLACK, torch.ones_like(lesson), masks[:, :1])


def _grid(maps: Tensor) -> Tensor:
    """Each pixel's x and y in [-1, 1], (1, H, W, 2)."""
    return F.affine_grid(torch.eye(2, 3, device=maps.device)[None], [1, *maps.shape[1:]], False)


def _place(mask: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and the standard deviation of x and y under masks (B, 1, H, W), (B, 1, 1, 2)."""
    weight = (mask[:, 0, ..., None] + 1e-9) / (mask[:, 0, ..., None] + 1e-9).sum((1, 2), True)
    middle = (weight * _grid(mask)).sum((1, 2), True)
    return middle, (weight * (_grid(mask) - middle) ** 2).sum((1, 2), True).sqrt() + 1e-4
