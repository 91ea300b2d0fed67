"""Reading an official checkpoint without running it.

A pickle is a program: it names functions and calls them. The official ones go further, and carry
each network's source code for `exec`. Here every name is looked up in one short table, whose
entries only store their arguments or build a tensor. Any other name stops the reading.
"""

import io
import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from s2hlib.errors import InputError


class Record:
    """Stands for a module, and keeps its attributes in `state`. Its source code is dropped."""

    def __init__(self, description: dict[str, Any] | None = None) -> None:
        self.state = description["state"] if description else {}

    def __setstate__(self, state: Any) -> None:
        self.state = state


class Settings(dict):
    """Stands for the official code's own kind of dict."""


def _storage(data: bytes) -> Any:
    """torch would unpickle these bytes without any limits."""
    storage = torch.load(io.BytesIO(data), "cpu", weights_only=True)
    if not torch.is_storage(storage):
        raise ValueError("not a tensor's data")
    return storage


def _tensor(storage: Any, offset: int, size: Any, stride: Any, *_: Any) -> Tensor:
    whole = torch.empty(0, dtype=storage.dtype).set_(storage)
    tensor = whole.as_strided(size, stride, offset)
    if tensor.numel() > len(whole):
        raise ValueError("a tensor is larger than its data")
    return tensor


def _number(kind: Record, data: bytes) -> Any:
    """A NumPy scalar. NumPy's own function would unpickle one whose type is `object`."""
    return np.frombuffer(data, kind.code)[0].item()  # type: ignore[attr-defined]


class _NumberType(Record):
    def __init__(self, code: str, *_: Any) -> None:
        self.code = code


class _Array(Record):
    """Stands for a NumPy array, which no generator needs."""

    def __init__(self, *_: Any) -> None:
        pass


STAND_INS: dict[str, Any] = {
    "torch_utils.persistence._reconstruct_persistent_obj": Record,
    "dnnlib.util.EasyDict": Settings,
    "collections.OrderedDict": OrderedDict,
    "builtins.set": set,
    "__builtin__.set": set,
    "_codecs.encode": lambda text, _: text.encode("latin1"),  # how old pickles hold bytes
    "torch.storage._load_from_bytes": _storage,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
    "torch.Size": tuple,
    "numpy.dtype": _NumberType,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray.scalar": _number,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.numeric._frombuffer": _Array,
}


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        wanted = f"{module}.{name}".replace("numpy._core", "numpy.core")
        if wanted == "dnnlib.tflib.network.Network":
            raise InputError("this is a TensorFlow network, such as StyleGAN-Human v1; use v2")
        layer = module.startswith(("torch.nn.modules.", "training.networks"))
        stand_in = STAND_INS.get(wanted, Record if layer else None)
        if stand_in is None:
            raise InputError(f"refused, since it asks to run {wanted!r:.80}; nothing was run")
        # A pickle can set attributes on what it is given, so it gets a copy that is thrown away.
        if isinstance(stand_in, type):
            return type(stand_in.__name__, (stand_in,), {})
        return lambda *arguments: stand_in(*arguments)


def read(path: Path) -> Any:
    """A pickle's contents: plain values, tensors, and a `Record` for each module."""
    try:
        with path.open("rb") as file:
            _check_start(file.peek(512))
            return _Reader(file).load()
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror})") from error
    except Exception as error:  # a damaged pickle can fail in any way
        cut = isinstance(error, EOFError) or "truncated" in str(error)
        cause = "is cut off" if cut else "is damaged"
        raise InputError(f"{path}: the file {cause}; download it again") from error


def _check_start(start: bytes) -> None:
    if not start:
        raise InputError("the file is empty; download it again")
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise InputError("this is a web page, not a checkpoint; download the file in a browser")
    if start.startswith(b"version https://git-lfs"):
        raise InputError("this is only a Git LFS pointer; run `git lfs pull`")
    if start.startswith(b"PK"):
        raise InputError("this is a zip or .pt archive; use the official .pkl file")
    if not start.startswith(pickle.PROTO):
        raise InputError("not a pickle; use an official .pkl file")
