"""StyleGAN2's layers, with the arithmetic and the parameter names of the official checkpoints."""

import math
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Noise = Literal["const", "random", "none"]
LIMIT = 256  # activations are clamped to this, which keeps half precision from overflowing


def activate(x: Tensor) -> Tensor:
    """Leaky ReLU, scaled to keep the variance."""
    return F.leaky_relu(x, 0.2) * math.sqrt(2)


class Dense(nn.Module):
    """A linear layer with an equalised learning rate: weights are scaled at each use."""

    def __init__(self, inputs: int, outputs: int, bias: float = 0.0, rate: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs) / rate)
        self.bias = nn.Parameter(torch.full((outputs,), bias))
        self.gain, self.rate = rate / math.sqrt(inputs), rate

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight * self.gain, self.bias * self.rate)


def upsample(x: Tensor) -> Tensor:
    """Zero insertion and a [1, 3, 3, 1] blur, which is bilinear doubling with zeros outside."""
    return F.interpolate(F.pad(x, (1, 1, 1, 1)), scale_factor=2, mode="bilinear")[..., 2:-2, 2:-2]


class StyledConv(nn.Module):
    """A 3×3 convolution whose input channels a style scales. It may double the size."""

    noise_const: Tensor
    blur: Tensor

    def __init__(
        self, inputs: int, outputs: int, w_dim: int, size: tuple[int, int], up: bool
    ) -> None:
        super().__init__()
        self.up = up
        self.affine = Dense(w_dim, inputs, bias=1.0)
        self.weight = nn.Parameter(torch.randn(outputs, inputs, 3, 3))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.noise_strength = nn.Parameter(torch.zeros(()))
        self.register_buffer("noise_const", torch.randn(size))
        # blur @ kernel @ blur.T is the 3×3 kernel convolved with [1, 3, 3, 1]: one 6×6 kernel
        taps = torch.tensor([1.0, 3.0, 3.0, 1.0, 0.0, 0.0]) / 4
        self.register_buffer("blur", torch.stack([taps.roll(i) for i in range(3)], 1), False)

    def forward(self, x: Tensor, w: Tensor, noise: Noise) -> Tensor:
        """Features (B, inputs, h, w) and one style (B, w_dim) to (B, outputs, *size).

        Scaling the activations equals scaling the weights, and lets a batch share one kernel.
        """
        style = self.affine(w)
        variance = style.float().square() @ self.weight.square().sum((2, 3)).T
        x = x * style[:, :, None, None].to(x.dtype)  # modulate
        if self.up:
            kernel = self.blur @ self.weight.transpose(0, 1) @ self.blur.T
            x = F.conv_transpose2d(x, kernel, stride=2, padding=2)
        else:
            x = F.conv2d(x, self.weight, padding=1)
        x = x * torch.rsqrt(variance + 1e-8)[:, :, None, None].to(x.dtype)  # demodulate
        if noise != "none":
            grain = self.noise_const if noise == "const" else torch.randn_like(x[:, :1])
            x = x + (grain * self.noise_strength).to(x.dtype)
        return activate(x + self.bias[:, None, None].to(x.dtype)).clamp(-LIMIT, LIMIT)


class ToImage(nn.Module):
    """A styled 1×1 convolution without demodulation: toRGB, or toSeg with a channel per region."""

    def __init__(self, inputs: int, outputs: int, w_dim: int) -> None:
        super().__init__()
        self.affine = Dense(w_dim, inputs, bias=1.0)
        self.weight = nn.Parameter(0.1 * torch.randn(outputs, inputs, 1, 1))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        style = self.affine(w) / math.sqrt(x.shape[1])
        x = F.conv2d(x * style[:, :, None, None].to(x.dtype), self.weight, self.bias)
        return x.clamp(-LIMIT, LIMIT).float()
