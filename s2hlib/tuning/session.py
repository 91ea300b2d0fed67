"""`s2h tune`: a `Tuning` of the loaded models that saves as it goes, and resumes."""

import hashlib
import os
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor

from s2hlib import weights
from s2hlib.data.augment import mannequins
from s2hlib.device import device_of, seeded
from s2hlib.errors import InputError
from s2hlib.inversion import embed
from s2hlib.latent import LatentMethod
from s2hlib.nets.unet import UNet
from s2hlib.reference import Reference
from s2hlib.strokes import semantic_sketch
from s2hlib.tuning.config import TuningConfig
from s2hlib.tuning.file import Tuned, TunedConfig
from s2hlib.tuning.reconstruction import Reconstruction
from s2hlib.tuning.run import Tuning

SAVE_EVERY = 15  # seconds


@torch.no_grad()
def geometries(latent: LatentMethod, count: int, seed: int) -> Tensor:
    """Codes w_g to tune on. Our samples stand too much alike, so every other one is a mannequin."""
    generator = latent.generator
    codes = generator.sample(count, seed=seed).clone()
    regions = mannequins(len(codes[::2]), codes.device, novice=0.0)[0][:, ::2, ::2]
    sketches = semantic_sketch(regions, torch.zeros_like(regions[:, None], dtype=torch.float))
    codes[::2] = embed(latent.sketch_encoder, generator, sketches)
    return codes


def check_output(path: Path) -> None:
    """Refuse, before any work is done, a place where a tuned file cannot or should not go."""
    if path.suffix != ".safetensors":
        raise InputError(f"{path}: the name must end in .safetensors")
    if path.exists() and (kind := weights.read_card(path)["model"]) != Tuned.__name__:
        raise InputError(f"{path}: writing here would overwrite a {kind}; choose another name")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: cannot write it ({folder} is not a writable folder)")


class Session:
    """Tunes for one reference. `result` gives the work so far, also after an interruption."""

    def __init__(
        self, latent: LatentMethod, layout: UNet, reference: Reference, config: TuningConfig
    ) -> None:
        self.latent, self.layout, self.reference, self.config = latent, layout, reference, config
        code = latent.appearance(reference)
        self.tuning = Tuning(latent.generator, latent.cuts, reference, code, config)
        self.done, self.total = 0, config.refine_steps + config.pivot_steps + config.steps
        # This tells a rerun from a run with another photo, other settings or other weights.
        inputs = (code, latent.generator.begin(code, latent.generator.config.styles).features)
        digest = hashlib.sha256(repr(config).encode() + reference.photo.tobytes())
        digest.update(b"".join(tensor.cpu().numpy().tobytes() for tensor in inputs))
        self.digest = digest.hexdigest()[:16]

    def run(
        self,
        output: Path | None = None,
        progress: Callable[[int], object] = lambda done: None,
        show: Callable[[Reconstruction], object] | None = None,
    ) -> Tuned:
        """Project, `show` the reconstruction, and tune. An unfinished `output` is continued."""
        tuning, earlier, saved = self.tuning, output and self._unfinished(output), time.monotonic()
        try:
            for _ in tuning.project():
                self.done += 1
                progress(self.done)
            if show:
                show(self.reconstruction())
            teachers = tuning.teachers()
            if earlier:
                tuning.painter.load_state_dict(earlier.painter.state_dict())
                tuning.step = earlier.record["step"]
                self.done += tuning.step
            codes = geometries(self.latent, self.config.geometries, self.config.seed)
            for _ in tuning.tune(codes, teachers):
                self.done += 1
                progress(self.done)
                if output and time.monotonic() > saved + SAVE_EVERY:
                    self.result().save(output)
                    saved = time.monotonic()
        except KeyboardInterrupt:
            if output and self.done and (tuning.step or not output.exists()):
                self.result().save(output)
            raise
        tuned = self.result()
        if output:
            tuned.save(output)
        return tuned

    def _unfinished(self, path: Path) -> Tuned | None:
        if not path.exists():
            return None
        earlier = Tuned.open(path)
        ours = earlier.record["digest"] == self.digest
        return earlier if ours and 0 < earlier.record["step"] < self.config.steps else None

    @torch.no_grad()
    def reconstruction(self) -> Reconstruction:
        """The reference, as its code and the generator now paint it."""
        tuning = self.tuning
        person = tuning.painter(tuning.code)
        return Reconstruction.of(tuning.perceptual, person, tuning.photo, tuning.masks)

    @torch.no_grad()
    def result(self) -> Tuned:
        """A copy of the work so far, rounded as its file will be, so that both paint alike."""
        latent, tuning = self.latent, self.tuning
        networks = latent.generator, latent.sketch_encoder, self.layout
        generator, encoder, layout = (asdict(network.config) for network in networks)
        with seeded(0):
            tuned = Tuned(TunedConfig(generator, encoder, layout, latent.cuts.output))
        tuned.painter.load_state_dict(tuning.painter.state_dict())
        tuned.sketch_encoder.load_state_dict(latent.sketch_encoder.state_dict())
        tuned.layout.load_state_dict(self.layout.state_dict())
        tuned.appearance.copy_(tuning.code)
        tuned.colours.copy_(torch.as_tensor(self.reference.cues[:, :3]))
        for tensor in tuned.state_dict().values():
            tensor.copy_(tensor.half() if tensor.ndim > 1 else tensor)
        tuned.record = {"settings": asdict(self.config), "step": tuning.step, "digest": self.digest}
        return weights.place(tuned, device_of(latent.generator)).eval().requires_grad_(False)
