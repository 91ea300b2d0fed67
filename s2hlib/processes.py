"""Training in several processes, as `torchrun` and `accelerate launch` start them.

Each process draws batches of its own, and all take the same step along their mean gradient.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

if TYPE_CHECKING:
    from accelerate import PartialState

Named = dict[str, Tensor]  # a batch, or a loss's terms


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


class Shares:
    """The batches of a step that fall to this process: `accumulate` of them.

    Other processes take part only if they are given networks to keep `shared`.
    """

    def __init__(self, seed: int, accumulate: int, shared: nn.Module | None) -> None:
        self.seed, self.together = seed, shared is not None
        first = accumulate * team().process_index if self.together else 0
        self.numbers = range(first, first + accumulate)
        self.count = accumulate * team().num_processes if self.together else accumulate
        buffers = () if shared is None else shared.buffers()
        self.statistics = [buffer for buffer in buffers if buffer.is_floating_point()]

    def draw(self, draw: Callable[[], Named], step: int) -> None:
        """Draw a step's batches. Each one's seed depends on its number, not on its process."""
        self.step, self.phase, self.batches = step, 0, []
        for number in self.numbers:
            self._reseed(number)
            self.batches.append(draw())

    def mean(self, backward: Callable[[Named], Named], parameters: Sequence[Tensor]) -> Named:
        """Run `backward` on every batch. Average the gradients, and the terms that it returns."""
        if self.count == 1:
            return backward(self.batches[0])
        self.phase += 1
        before = [buffer.clone() for buffer in self.statistics]
        changes, results = [torch.zeros_like(buffer) for buffer in before], []
        for number, batch in zip(self.numbers, self.batches, strict=True):
            self._reseed(number)
            results.append(backward(batch))
            for buffer, old, change in zip(self.statistics, before, changes, strict=True):
                change += buffer - old
                buffer.copy_(old)  # each batch meets the same network, whoever it falls to
        terms = {key: torch.stack([each[key] for each in results]).sum() for key in results[0]}
        gradients = [p.grad for p in parameters if p.grad is not None]
        self._average([*terms.values(), *gradients, *changes])
        for buffer, change in zip(self.statistics, changes, strict=True):
            buffer += change
        return terms

    def _average(self, tensors: Sequence[Tensor]) -> None:
        flat = torch.cat([tensor.flatten() for tensor in tensors])  # one message is the fastest
        flat = (total(flat) if self.together else flat) / self.count
        for tensor, part in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
            tensor.copy_(part.view(tensor.shape))

    def _reseed(self, number: int) -> None:
        if self.count > 1:
            torch.manual_seed(hash((self.seed, self.step, self.phase, number)) % 2**32)
