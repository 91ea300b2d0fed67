"""Weight files: half-precision safetensors that carry their config and training record."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import nn

from s2hlib.errors import InputError
from s2hlib.files import ASSETS, replacing

VERSION = 1


class Model(nn.Module):
    """A network that its frozen dataclass `config` is enough to rebuild."""

    Config: ClassVar[type]

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config


M = TypeVar("M", bound=Model)


def save(model: Model, path: Path, training: list[dict[str, Any]], exact: bool = False) -> None:
    """Write a model. `training` lists the runs that made it.

    Vectors stay in full precision, and so does all the rest if `exact`.
    """
    tensors = {
        name: (tensor.half() if tensor.ndim > 1 and not exact else tensor).cpu().contiguous()
        for name, tensor in model.state_dict().items()
    }
    card = {
        "version": VERSION,
        "model": type(model).__name__,
        "config": asdict(model.config),
        "training": training,
    }
    with replacing(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(tensors, {"s2hlib": json.dumps(card)}))


def read_card(path: Path) -> dict[str, Any]:
    """A weight file's version, model name, config and training record."""
    try:
        with safe_open(path, "pt") as file:
            card = json.loads((file.metadata() or {})["s2hlib"])
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such weight file") from error
    except (OSError, SafetensorError, KeyError) as error:
        raise InputError(f"{path}: not an s2hlib weight file") from error
    if card["version"] > VERSION:
        raise InputError(f"{path}: written by a newer s2hlib; upgrade to open it")
    return card


def load(kind: type[M], path: Path, device: torch.device | str = "cpu") -> M:
    """Read a model, frozen and ready for inference."""
    card = read_card(path)
    if card["model"] != kind.__name__:
        raise InputError(f"{path}: holds a {card['model']}, not a {kind.__name__}")
    settings = {key: tuple(v) if isinstance(v, list) else v for key, v in card["config"].items()}
    with torch.random.fork_rng(devices=[]):  # loading must not disturb a seeded experiment
        model = kind(kind.Config(**settings))
    model.load_state_dict(safetensors.torch.load_file(path))
    return place(model, device).eval().requires_grad_(False)


N = TypeVar("N", bound=nn.Module)


def place(model: N, device: torch.device | str) -> N:
    """Move a model to a device in channels-last layout, the fast one for convolutions."""
    return model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def check_models(folder: str | os.PathLike[str] | None) -> None:
    """Refuse a folder that was named for its weights and has none."""
    if folder is not None and not any(Path(folder).glob("*.safetensors")):
        raise InputError(f"{folder}: not a folder of weight files from `s2h train`")


@dataclass(frozen=True)
class Models:
    """Finds weights by name: in `folder` if they are there, else among the shipped ones."""

    folder: str | os.PathLike[str] | None = None
    device: torch.device | str = "cpu"

    def path(self, name: str) -> Path:
        """The file that `name` stands for."""
        file = f"{name}.safetensors"
        if self.folder is not None and (Path(self.folder) / file).exists():
            return Path(self.folder) / file
        return ASSETS / "weights" / file

    def load(self, kind: type[M], name: str) -> M:
        """A fresh, frozen copy of the model called `name`."""
        return load(kind, self.path(name), self.device)
