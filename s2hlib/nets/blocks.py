"""Small pieces that the networks are built from."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    """Convolution, batch normalisation and ReLU."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Sequential):
    """Layers that add their output to their input."""

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def scale_to(x: Tensor, size: tuple[int, ...]) -> Tensor:
    """Bilinear resizing of (B, C, h, w) to `size`."""
    return F.interpolate(x, size, mode="bilinear")


def stacked(*maps: Tensor) -> Tensor:
    """The channels of maps (B, C, H, W) together, stored channels-last, in a single copy."""
    return torch.cat([each.permute(0, 2, 3, 1) for each in maps], 3).permute(0, 3, 1, 2)


def coordinates(x: Tensor) -> Tensor:
    """Each pixel's row and column (B, 2, H, W), in [-1, 1]: shoes are low in the frame."""
    rows, columns = (torch.linspace(-1, 1, side, device=x.device) for side in x.shape[2:])
    grid = torch.stack(torch.meshgrid(rows, columns, indexing="ij"))
    return grid.to(x.dtype).expand(len(x), -1, -1, -1)


def with_coordinates(x: Tensor) -> Tensor:
    """Maps (B, C, H, W), and their `coordinates` as two more channels."""
    return stacked(x, coordinates(x))
