"""StyleGAN2's two ways to double a picture's size, both with the blur [1, 3, 3, 1].

`forward` and `backward` are `doubled` for a CPU, on features (B, H, W, C) and kernels (O, 3, 3, I).
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.device import constant, plain_cpu
from s2hlib.stylegan.strips import Keep, Strip, empty, product, strips

TAPS = (0.25, 0.75, 0.75, 0.25)
BLUR = tuple(tuple(row * column for column in TAPS) for row in TAPS)
STRIP = 2**19  # numbers of the input at a time. Strips overlap, so much thinner ones waste work.


def upsample(x: Tensor) -> Tensor:
    """Zero insertion and the blur, which is bilinear doubling with zeros outside."""
    if plain_cpu(x) and not x.requires_grad:  # five times as fast, but its gradient is slow
        return F.conv_transpose2d(x, _blur(x), stride=2, padding=1, groups=x.shape[1])
    return F.interpolate(F.pad(x, (1, 1, 1, 1)), scale_factor=2, mode="bilinear")[..., 2:-2, 2:-2]


def doubled(x: Tensor, kernel: Tensor) -> Tensor:
    """A transposed 3×3 convolution with stride 2, then the blur: (B, I, h, w) to (B, O, 2h, 2w).

    Folding the two into one 6×6 kernel saves a pass, but takes four times the multiplications.
    """
    return _blurred(F.conv_transpose2d(x, kernel.transpose(0, 1), stride=2), (1, 1))


def forward(x: Tensor, kernel: Tensor, keep: Keep) -> None:
    """Double, and have each strip of the result kept."""
    if x.numel() <= kernel.numel():  # torch would take too long to rearrange the kernel
        whole = Strip(slice(None), 0, 2 * x.shape[1])
        keep(whole, _blurred(_painted(x, kernel), (1, 1)).permute(0, 2, 3, 1))
        return
    kernel = kernel.permute(3, 1, 2, 0).contiguous().permute(3, 0, 1, 2)  # the order torch reads
    for strip in strips(x, STRIP):
        first = max(strip.top - 1, 0)
        rows = doubled(x[strip.people, first : strip.bottom + 1].permute(0, 3, 1, 2), kernel)
        own = Strip(slice(None), strip.top - first, strip.bottom - first).doubled()
        keep(strip.doubled(), own.of(rows.permute(0, 2, 3, 1)))


def backward(x: Tensor, kernel: Tensor, slope: Tensor, keep: Keep | None, learn: bool) -> Tensor:
    """Have the slope of `x` kept, and give the kernel's, which is zero unless it is to `learn`.

    Both come from the slope in the 3×3 window that each input pixel painted. torch's own gradients
    for the two steps take three to five times as long.
    """
    taps = kernel.permute(1, 2, 0, 3).flatten(0, 2)
    total = torch.zeros_like(taps)
    for strip in strips(x, STRIP):
        spread = _blurred(strip.doubled().of(slope, 2).permute(0, 3, 1, 2), (0, 2))
        windows = spread.unfold(2, 3, 2).unfold(3, 3, 2).permute(0, 2, 3, 4, 5, 1)
        windows = empty(*windows.shape).copy_(windows).view(-1, len(taps))
        if keep:
            keep(strip, windows @ taps)
        if learn:
            total.addmm_(windows.T, strip.of(x).flatten(0, 2))
    return total.view(3, 3, len(kernel), -1).permute(2, 0, 1, 3)


def _painted(x: Tensor, kernel: Tensor) -> Tensor:
    """The transposed convolution, as a matrix product for each tap: (B, O, 2h + 1, 2w + 1)."""
    batch, height, width, _ = x.shape
    taps = kernel.contiguous().flatten(1, 2).permute(1, 2, 0)
    spread = empty(batch, 2 * height + 1, 2 * width + 1, len(kernel)).zero_()
    windows = spread.unfold(1, 3, 2).unfold(2, 3, 2)
    for tap, paint in enumerate(product(x.flatten(0, 2), taps)):
        windows[..., tap // 3, tap % 3].add_(paint.unflatten(0, x.shape[:3]))
    return spread.permute(0, 3, 1, 2)


def _blurred(x: Tensor, padding: tuple[int, int]) -> Tensor:
    return F.conv2d(x, _blur(x), padding=padding, groups=x.shape[1])


def _blur(x: Tensor) -> Tensor:
    return constant(BLUR, x.device).to(x.dtype).expand(x.shape[1], 1, 4, 4).contiguous()
