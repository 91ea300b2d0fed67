"""Training in several processes, as `torchrun` and `accelerate launch` start them.

Each process draws batches of its own, and all take the same step along their mean gradient.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import torch
from torch import Tensor

if TYPE_CHECKING:
    from accelerate import PartialState


def team() -> "PartialState":
    """This process's place among the others. The first call joins them, and picks its card."""
    from accelerate import PartialState

    return PartialState(cpu=not torch.cuda.is_available())


def total(values: Tensor) -> Tensor:
    """The sum over all processes, in place."""
    if team().num_processes > 1:
        torch.distributed.all_reduce(values)
    return values


def anyone(condition: bool) -> bool:
    """Whether it holds in any process. All have to stop at the same step, or the rest hang."""
    if team().num_processes == 1:
        return condition
    return bool(total(torch.tensor(float(condition), device=team().device)))


@torch.no_grad()
def average(tensors: Sequence[Tensor], count: int, together: bool) -> None:
    """Divide tensors by `count`. If `together`, first sum them over all processes, in one go."""
    flat = torch.cat([tensor.flatten() for tensor in tensors])
    flat = (total(flat) if together else flat) / count
    for tensor, part in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
        tensor.copy_(part.view(tensor.shape))


@contextmanager
def undone(buffers: Sequence[Tensor], changes: Sequence[Tensor]) -> Iterator[None]:
    """Add to `changes` what the block does to running statistics, and then put them back.

    So each batch of a step meets the same network, whichever process it falls to.
    """
    before = [buffer.clone() for buffer in buffers]
    yield
    for buffer, old, change in zip(buffers, before, changes, strict=True):
        change += buffer - old
        buffer.copy_(old)
