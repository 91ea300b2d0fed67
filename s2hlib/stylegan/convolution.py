"""A layer's convolution and all that follows it. On a CPU, each strip goes through all of it."""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.device import plain_cpu
from s2hlib.stylegan import doubling, winograd
from s2hlib.stylegan.strips import Strip, empty, strips

LEAK = 0.2
STRIP = 2**19  # numbers whose slope goes back through the activation at a time


class Finish(NamedTuple):
    """What follows a convolution: bias, noise, leaky ReLU and a clamp."""

    bias: Tensor  # (C,)
    noise: Tensor | None  # (B, H, W)
    limit: float

    def __call__(self, x: Tensor) -> Tensor:
        """Finish features (B, C, H, W), which are used up."""
        x = x.add_(self.bias[:, None, None])
        x = x if self.noise is None else x.add_(self.noise[:, None])
        return F.leaky_relu_(clamped(x, self.limit, 1 / LEAK), LEAK)


def clamped(x: Tensor, limit: float, below: float = 1.0) -> Tensor:
    """Between `-below * limit` and `limit`. In place, unless a gradient needs the old values."""
    return F.hardtanh(x, -below * limit, limit, inplace=not x.requires_grad)


def convolve(x: Tensor, kernel: Tensor, up: bool, finish: Finish | None = None) -> Tensor:
    """Features (B, I, h, w) through a kernel (O, I, 3, 3), doubled if `up`, and then `finish`."""
    if plain_cpu(x) and (up or winograd.pays(*x.shape[1:])):
        x, kernel = (tensor.permute(0, 2, 3, 1) for tensor in (x, kernel))
        rest = finish or (None, None, None)
        return _InStrips.apply(x.contiguous(), kernel, up, *rest)
    x = doubling.doubled(x, kernel) if up else F.conv2d(x, kernel, padding=1)
    return finish(x) if finish else x


class _InStrips(torch.autograd.Function):
    """Only the finished features are stored: they show where the activation leaked or clamped."""

    @staticmethod
    def forward(
        context: Any,
        x: Tensor,
        kernel: Tensor,
        up: bool,
        bias: Tensor | None,
        noise: Tensor | None,
        limit: float,
    ) -> Tensor:
        result = empty(len(x), x.shape[1] << up, x.shape[2] << up, len(kernel))

        def keep(strip: Strip, values: Tensor) -> None:
            rows = strip.of(result)
            if bias is None:
                rows.view(values.shape).copy_(values)
                return
            torch.add(values, bias, out=rows.view(values.shape))
            if noise is not None:
                rows.add_(strip.of(noise[..., None]))
            F.leaky_relu_(rows, LEAK).clamp_(-limit, limit)

        context.method, context.limit = doubling if up else winograd, limit
        context.method.forward(x, kernel, keep)
        features = result.permute(0, 3, 1, 2).detach()
        context.save_for_backward(x, kernel, None if bias is None else features)
        return features

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        x, kernel, features = context.saved_tensors
        of_x, of_kernel, _, of_bias, of_noise, _ = context.needs_input_grad
        slope, x_slope = slope.permute(0, 2, 3, 1).contiguous(), empty(*x.shape)
        if features is not None:
            slope = _before_activation(slope, features.permute(0, 2, 3, 1), context.limit)

        def keep(strip: Strip, values: Tensor) -> None:
            strip.of(x_slope).view(values.shape).copy_(values)

        kernel_slope = context.method.backward(x, kernel, slope, keep if of_x else None, of_kernel)
        return (
            x_slope if of_x else None,
            kernel_slope if of_kernel else None,
            None,
            slope.sum((0, 1, 2)) if of_bias else None,
            slope.sum(3) if of_noise else None,
            None,
        )


def _before_activation(slope: Tensor, features: Tensor, limit: float) -> Tensor:
    earlier = empty(*slope.shape)
    for strip in strips(slope, STRIP):
        seen = strip.of(features)
        free = torch.ops.aten.hardtanh_backward(strip.of(slope), seen, -limit, limit)
        torch.ops.aten.leaky_relu_backward(free, seen, LEAK, True, grad_input=strip.of(earlier))
    return earlier
