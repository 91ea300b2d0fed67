"""What a training recipe has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from torch import nn

from s2hlib import weights
from s2hlib.errors import InputError
from s2hlib.training import Batch, Phase
from s2hlib.weights import M, Models

N = TypeVar("N", bound=nn.Module)


@dataclass(frozen=True)
class Setup:
    """What a stage starts from."""

    models: Models
    data: Path | None = None  # a folder made by `s2h data`; None means CCP
    fresh: bool = False  # start from random weights, even where trained ones exist


def configured(config: Any, settings: Mapping[str, str], stage: str) -> Any:
    """A stage's config with some fields changed, as `--set` gives them."""
    values = asdict(config)
    for key, text in settings.items():
        if key not in values:
            raise InputError(f"{key}: not a setting of {stage}; choose from {', '.join(values)}")
        least = 1 if key == "batch" else 0
        try:
            value = type(values[key])(text)
            if not least <= value < float("inf"):
                raise ValueError(value)
        except ValueError as error:
            raise InputError(f"{key}={text}: expected a value like {values[key]}") from error
        config = replace(config, **{key: value})
    return config


class Stage(ABC):
    """A recipe: networks, data, losses and a sample sheet, under a frozen `Config`."""

    Config: ClassVar[type]
    phases: Sequence[Phase]

    def __init__(self, config: Any, setup: Setup) -> None:
        self.config, self.models, self.fresh = config, setup.models, setup.fresh
        self.device = torch.device(setup.models.device)
        self.products = nn.ModuleDict()  # averaged, and saved as weight files
        self.helpers = nn.ModuleList()  # trained too, but needed only to resume
        self.earlier: dict[str, list[dict[str, Any]]] = {}  # each product's training record

    def product(self, name: str, new: M) -> M:
        """Register a network to train. Unless `fresh`, existing weights replace `new`."""
        path, model = self.models.path(name), new
        self.earlier[name] = []
        if path.exists() and not self.fresh:
            model = weights.load(type(new), path)
            self.earlier[name] = weights.read_card(path)["training"]
        self.products[name] = weights.place(model, self.device).train().requires_grad_(True)
        return model

    def helper(self, network: N) -> N:
        """Register a network, such as a critic, that is trained but not shipped."""
        self.helpers.append(weights.place(network, self.device))
        return network

    @abstractmethod
    def draw(self) -> Batch:
        """A random batch. All randomness must come from torch's global generator."""

    @abstractmethod
    def sheet(self, products: dict[str, Any]) -> Sequence[np.ndarray]:
        """Rows of pictures, each uint8 (B, H, W, 3), that show how good `products` are."""
