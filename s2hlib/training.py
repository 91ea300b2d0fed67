"""The one training loop. Every model, and every live run in the course, goes through `fit`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from s2hlib.device import has_bfloat16
from s2hlib.processes import Shares

Batch = dict[str, Tensor]
Terms = dict[str, Tensor]


@dataclass(frozen=True)
class Phase:
    """One optimiser and the loss it lowers, as named and already weighted terms of shape ().

    A loss may add entries to the batch for later phases, as a generator does for its critic.
    """

    optimizer: Optimizer
    loss: Callable[[Batch], Terms]

    @property
    def parameters(self) -> list[Tensor]:
        """What this phase changes."""
        return [p for group in self.optimizer.param_groups for p in group["params"]]


def trainable(model: nn.Module) -> list[nn.Parameter]:
    """A model's parameters, less those of any frozen backbone inside it."""
    return [parameter for parameter in model.parameters() if parameter.requires_grad]


def adam(parameters: Iterable[Any], rate: float, momentum: float = 0.9) -> Optimizer:
    """Adam with the short memory for squared gradients that suits GANs and short runs."""
    return torch.optim.Adam(parameters, rate, (momentum, 0.99), fused=True)


def fit(
    phases: Sequence[Phase],
    draw: Callable[[], Batch],
    steps: Iterable[int],
    seed: int = 0,
    mixed: bool = False,
    compiled: bool = False,
    accumulate: int = 1,
    shared: nn.Module | None = None,
) -> Iterator[Terms]:
    """Train on batches from `draw`, and yield the loss terms after each of `steps`.

    A step's randomness depends on the seed and the step's number alone, so a run that resumes
    at step n continues exactly. `mixed` uses bfloat16 where the hardware has it, and `compiled`
    hands the losses to `torch.compile`, with CUDA graphs.

    A step averages `accumulate` batches. Given the networks as `shared`, it also averages over all
    launched processes: two of them take the very steps that one takes with twice the `accumulate`.
    """
    from accelerate import Accelerator, AutocastKwargs

    precision = "bf16" if has_bfloat16() else "no"
    accelerator = Accelerator(mixed_precision=precision, cpu=not torch.cuda.is_available())
    mode = (
        "reduce-overhead" if accumulate == 1 else "default"
    )  # a replay overwrites its last result
    losses = [
        torch.compile(phase.loss, mode=mode, dynamic=False) if compiled else phase.loss
        for phase in phases
    ]
    shares = Shares(seed, accumulate, shared)

    def backward(loss: Callable[[Batch], Terms], batch: Batch) -> Terms:
        with accelerator.autocast(AutocastKwargs(enabled=mixed)):
            terms = loss(batch)
        values = torch.stack([term.float() for term in terms.values()])
        accelerator.backward(values.sum())
        return dict(zip(terms, values.detach(), strict=True))

    for step in steps:
        torch.manual_seed(seed * 1_000_003 + step)
        if compiled:
            torch.compiler.cudagraph_mark_step_begin()
        shares.draw(draw, step)
        record: Terms = {}
        for phase, loss in zip(phases, losses, strict=True):
            for other in phases:  # a generator's step needs no gradients for its critic's weights
                for parameter in other.parameters:
                    parameter.requires_grad_(other is phase)
            record |= shares.mean(partial(backward, loss), phase.parameters)
            phase.optimizer.step()
            phase.optimizer.zero_grad()
        yield record


@torch.no_grad()
def follow(average: nn.Module, model: nn.Module, step: int) -> None:
    """Move `average` towards `model`. It remembers about a tenth of the run, up to 1000 steps."""
    slow, fast = (
        [t for t in (*net.parameters(), *net.buffers()) if t.is_floating_point()]
        for net in (average, model)
    )
    torch._foreach_lerp_(slow, fast, max(9 / (9 + step), 0.001))
