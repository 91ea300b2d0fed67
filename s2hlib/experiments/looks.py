"""Tuned generators, kept in the cache. They are the dearest part of any table."""

import time
from functools import lru_cache

import torch

from s2hlib.experiments.memory import FITTED, PACKAGE, code_digest, remembered, weights_digest
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference
from s2hlib.tuning.config import TuningConfig
from s2hlib.tuning.file import Tuned
from s2hlib.tuning.run import Tuning

WEIGHTS = ("generator", "image-encoder", "sketch-encoder", *FITTED)
CODE = ("losses.py", "statistics.py", *sorted(map(str, (PACKAGE / "tuning").glob("*.py"))))


@lru_cache(2)
def _projected(model: Sketch2Human, reference: Reference, config: TuningConfig) -> Tuning:
    tuning = model.tuning(reference, config).tuning
    list(tuning.project())
    return tuning


@lru_cache(1)
def tuned(model: Sketch2Human, reference: Reference, config: TuningConfig) -> tuple[Tuned, float]:
    """What `model.tuning(reference, config).run()` gives, and the CPU seconds of its Equation 2.

    Variants that differ only in Equation 2 share one refinement and pivot.
    """
    session = model.tuning(reference, config)
    look = session.result()
    state = look.state_dict()

    def tune() -> dict[str, object]:
        if config.refine_steps or config.pivot_steps:
            first = TuningConfig(
                config.refine_steps, config.pivot_steps, cloth=False, all_layers=config.all_layers
            )
            session.tuning.adopt(_projected(model, reference, first))
        start = time.process_time()
        after = session.run().state_dict()
        changed = {name: x.cpu() for name, x in after.items() if not x.equal(state[name])}
        return {"seconds": time.process_time() - start, **changed}

    inputs = reference.photo, reference.regions, session.tuning.painter.prints.cpu().numpy()
    key = code_digest(*CODE), weights_digest(model.models, *WEIGHTS), config, *inputs
    kept = remembered(key, tune)
    seconds = float(kept.pop("seconds"))
    look.load_state_dict(state | {name: torch.as_tensor(x) for name, x in kept.items()})
    return look, seconds
