"""ClothNet's experiments (Section 5), behind `s2h evaluate clothnet` and its two siblings."""

from pathlib import Path
from typing import Any

from s2hlib.clothnet.corpus import Corpus
from s2hlib.data import ccp, prepare
from s2hlib.experiments.clothnet import baselines, modules, transfer
from s2hlib.files import cache_folder
from s2hlib.pipeline import Sketch2Human

EXPERIMENTS = {
    "clothnet": modules.evaluate,
    "clothnet-baselines": baselines.evaluate,
    "clothnet-transfer": transfer.evaluate,
}


def held_out(model: Sketch2Human, split: str) -> Corpus:
    """CCP's test or validation photos, labelled once by the parser, as the training photos are."""
    folder = cache_folder() / "clothnet" / split
    if not (folder / "bodies.zip").exists():
        prepare.prepare(model.parser, [ccp.photo_path(n) for n in ccp.SPLITS[split]], folder)
    return Corpus(folder)


def evaluate(model: Sketch2Human, name: str, split: str, sheets: Path) -> dict[str, Any]:
    """The figures of one of the `EXPERIMENTS`. Its pictures go to `sheets`."""
    train, test = Corpus(), held_out(model, split)
    return {"photos": len(test.sketches), **EXPERIMENTS[name](model, train, test, sheets)}
