"""Running an experiment, and writing down its figures with what is needed to repeat it."""

from pathlib import Path

from s2hlib import results
from s2hlib.data import ccp
from s2hlib.experiments import clothnet, cuts, montage, parser, speed, tuning
from s2hlib.pipeline import Sketch2Human
from s2hlib.tuning.config import VARIANTS


def report(
    model: Sketch2Human, name: str, split: str, folder: Path, sheets: Path, count: int = 8
) -> str:
    """Write `folder/name.json`, and return its text. Pictures go to `sheets`."""
    numbers, command = ccp.SPLITS[split], f"s2h evaluate {name} --split {split}"
    if name == "cuts":
        command, figures = "s2h evaluate cuts", cuts.evaluate(model, sheets)
    elif name == "speed":
        command, figures = "s2h evaluate speed", speed.evaluate(model)
    elif name == "tuning-speed":
        command, figures = "s2h evaluate tuning-speed", tuning.speed(model)
    elif name in ("tuning", "tuning-variants", "reconstruction", "montage"):
        command, picture = f"{command} -n {count}", sheets / f"{name}.png"
        if name == "montage":
            figures = montage.evaluate(model, numbers, count, picture)
        elif name == "reconstruction":
            figures = tuning.reconstruction(model, numbers[:count], picture)
        else:
            variants = ["cloth"] if name == "tuning" else list(VARIANTS)
            figures = tuning.evaluate(model, numbers, count, variants, picture)
    elif name in clothnet.EXPERIMENTS:
        figures = clothnet.evaluate(model, name, split, sheets)
    else:
        figures = {"photos": len(numbers), **parser.evaluate(model.parser, numbers)}
    stem = name if split == "test" or "--split" not in command else f"{name}-{split}"
    return results.write(folder / f"{stem}.json", command, figures, 3)
