"""Choosing a device, and moving pictures between NumPy and torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

LAST_SEED = 2**31 - 1


def best_device() -> torch.device:
    """A CUDA card, else Apple's GPU, else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def device_of(model: nn.Module) -> torch.device:
    """Where a model's parameters are."""
    return next(model.parameters()).device


def has_bfloat16() -> bool:
    """Whether the training device does bfloat16 in hardware. Emulated, it is far slower."""
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def plain_cpu(x: Tensor) -> bool:
    """Whether `x` is worked on by a CPU in full precision, one operation at a time."""
    if torch.compiler.is_compiling():
        return False
    return x.is_cpu and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


@cache
@torch.inference_mode(False)
def constant(values: tuple, device: torch.device) -> Tensor:
    """A small table, sent to the device once. Sending it every step would stall a GPU."""
    return torch.tensor(values, device=device)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make a block's random numbers repeatable, and leave the caller's as they were."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def to_tensor(pictures: np.ndarray | Tensor, device: torch.device | None = None) -> Tensor:
    """uint8 (H, W, 3) or (B, H, W, 3) to float (B, 3, H, W) in [-1, 1]."""
    batch = torch.as_tensor(pictures, device=device)
    return batch.reshape(-1, *batch.shape[-3:]).permute(0, 3, 1, 2) / 127.5 - 1


def to_pictures(batch: Tensor) -> np.ndarray:
    """Float (B, 3, H, W) in [-1, 1] to uint8 (B, H, W, 3)."""
    levels = ((batch.detach().float() + 1) * 127.5).round().clamp(0, 255)
    return levels.byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()


def one_hot(labels: Tensor, count: int) -> Tensor:
    """Integer (B, H, W) to float masks (B, count, H, W), stored channels-last."""
    return F.embedding(labels.int(), torch.eye(count, device=labels.device)).permute(0, 3, 1, 2)


def ink_on_paper(ink: Tensor) -> Tensor:
    """Ink (B, 1, H, W) in [0, 1] as black-on-white pictures (B, 3, H, W) in [-1, 1]."""
    return (1 - 2 * ink).expand(-1, 3, -1, -1)
