"""How long each baseline trains, and finding its weights afterwards."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from s2hlib.errors import InputError

START = "encoder-start"  # the four encoders of Table IV go on from this one
RIVALS = {"psp": 360, "e4e": 390, "cocosnet": 420}  # steps, which take equal CPU time
ENCODERS = dict.fromkeys(("encoder-l2", "encoder-lpips", "encoder-l2-lpips", "encoder-all"), 120)
STEPS = RIVALS | {START: 210} | ENCODERS


def trained(folder: str | os.PathLike[str], names: Iterable[str]) -> dict[str, Path]:
    """The weight files of some baselines. If any is missing, the error says how to train it."""
    paths = {name: Path(folder) / f"{name}.safetensors" for name in names}
    if missing := [name for name, path in paths.items() if not path.is_file()]:
        if ENCODERS.keys() & missing and not (Path(folder) / f"{START}.safetensors").is_file():
            missing.insert(0, START)
        commands = (
            f"s2h train {name} --steps {STEPS[name]} -o {shlex.quote(str(folder))}"
            for name in missing
        )
        raise InputError(f"{folder}: these are not shipped; train them by {' && '.join(commands)}")
    return paths
