"""Writing one of our generators in the official layout, to try the loader with no download.

The official program cannot open the result: it needs each module's source code, which is left out.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from s2hlib.files import replacing
from s2hlib.stylegan.doubling import BLUR
from s2hlib.stylegan.layers import Dense, StyledConv, ToImage


class Persistent:
    """One module, pickled as the official code does it: as a call, with one dict to describe it."""

    def __init__(self, module: nn.Module, source: str = "") -> None:
        children = ((n, Persistent(m, source)) for n, m in module.named_children() if n != "toseg")
        self.name, self.source = type(module).__name__, source
        self.state: dict[str, Any] = {
            "_parameters": OrderedDict(module.named_parameters(recurse=False)),
            "_buffers": OrderedDict(module.named_buffers(recurse=False)),
            "_modules": OrderedDict(children),
            "_non_persistent_buffers_set": set(),
        }
        if isinstance(module, Dense):
            self.state |= {"weight_gain": np.float64(module.gain), "bias_gain": module.rate}
        if isinstance(module, StyledConv | ToImage):
            self.state["conv_clamp"] = module.limit if np.isfinite(module.limit) else None
        if isinstance(module, StyledConv):
            self.state["_buffers"]["resample_filter"] = torch.tensor(BLUR) / 4

    def __reduce__(self) -> tuple[Any, ...]:
        description = {"type": "class", "version": 6, "module_src": self.source}
        return Persistent, (description | {"class_name": self.name, "state": self.state},)


def save(network: Persistent, path: Path) -> None:
    """Write `Persistent(generator)`. Its semantic branch is left out, as in the official files."""
    data = pickle.dumps({"G": None, "D": None, "G_ema": network}, protocol=3)  # names are lines
    ours = f"c{__name__}\nPersistent\n".encode()
    theirs = b"ctorch_utils.persistence\n_reconstruct_persistent_obj\n"
    with replacing(path) as scratch:
        scratch.write_bytes(data.replace(ours, theirs, 1))
