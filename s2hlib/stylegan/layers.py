"""StyleGAN2's layers, with the arithmetic and the parameter names of the official checkpoints."""

import math
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.stylegan.convolution import Finish, clamped, convolve
from s2hlib.stylegan.doubling import upsample as upsample

Noise = Literal["const", "random", "none"]
LIMIT = 256  # activations are clamped to this, which keeps half precision from overflowing
GAIN = math.sqrt(2)


def activate(x: Tensor) -> Tensor:
    """Leaky ReLU, scaled to keep the variance."""
    return F.leaky_relu(x, 0.2) * GAIN


class Dense(nn.Module):
    """A linear layer with an equalised learning rate: weights are scaled at each use."""

    def __init__(self, inputs: int, outputs: int, bias: float = 0.0, rate: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs) / rate)
        self.bias = nn.Parameter(torch.full((outputs,), bias))
        self.gain, self.rate = rate / math.sqrt(inputs), rate

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight * self.gain, self.bias * self.rate)


class StyledConv(nn.Module):
    """A 3×3 convolution whose input channels a style scales. It may double the size."""

    noise_const: Tensor

    def __init__(
        self,
        inputs: int,
        outputs: int,
        w_dim: int,
        size: tuple[int, int],
        up: bool,
        limit: float = LIMIT,
    ) -> None:
        super().__init__()
        self.up, self.limit = up, limit
        self.affine = Dense(w_dim, inputs, bias=1.0)
        self.weight = nn.Parameter(torch.randn(outputs, inputs, 3, 3))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.noise_strength = nn.Parameter(torch.zeros(()))
        self.register_buffer("noise_const", torch.randn(size))

    def forward(self, x: Tensor, w: Tensor, noise: Noise) -> Tensor:
        """Features (B, inputs, h, w) and one style (B, w_dim) to (B, outputs, *size).

        Scaling the activations equals scaling the weights, and lets a batch share one kernel.
        `activate`'s factor √2 is applied beforehand, where it costs nothing.
        """
        style = self.affine(w).float()
        variance = (style.square()[:, None] * self.weight.square().sum((2, 3))).sum(2) + 1e-8
        scale = GAIN * variance.rsqrt()
        finish = Finish(GAIN * self.bias, self._noise(x, noise), self.limit)
        if len(x) == 1 and x.numel() > self.weight.numel():  # the kernel is the smaller to scale
            return convolve(x, self.weight * (scale.T * style)[:, :, None, None], self.up, finish)
        size = scale.detach().mean(1, keepdim=True)  # moved ahead, or half precision overflows
        x = convolve(x * _each(style * size, x), self.weight, self.up)  # modulate
        return finish(x * _each(scale / size, x))  # demodulate, add bias and noise, activate

    def _noise(self, x: Tensor, noise: Noise) -> Tensor | None:
        if noise == "none":
            return None
        shape = len(x), x.shape[2] << self.up, x.shape[3] << self.up
        grain = self.noise_const if noise == "const" else torch.randn(shape, device=x.device)
        return (grain * (GAIN * self.noise_strength)).expand(shape)


class ToImage(nn.Module):
    """A styled 1×1 convolution without demodulation: toRGB, or toSeg with a channel per region."""

    def __init__(self, inputs: int, outputs: int, w_dim: int, limit: float = LIMIT) -> None:
        super().__init__()
        self.limit = limit
        self.affine = Dense(w_dim, inputs, bias=1.0)
        self.weight = nn.Parameter(0.1 * torch.randn(outputs, inputs, 1, 1))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        style = self.affine(w) / math.sqrt(x.shape[1])
        if len(x) == 1:
            x = F.conv2d(x, self.weight * style[:, :, None, None], self.bias)
        else:
            x = F.conv2d(x * _each(style, x), self.weight, self.bias)
        return clamped(x, self.limit).float()


def _each(factors: Tensor, x: Tensor) -> Tensor:
    """Factors (B, C), ready to scale each channel of `x`."""
    return factors[:, :, None, None].to(x.dtype)
