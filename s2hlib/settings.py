"""The settings of one picture: their limits, the size that they give, and their record."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from s2hlib import images
from s2hlib.device import LAST_SEED
from s2hlib.errors import InputError, check_range
from s2hlib.frame import Frame

METHODS = ("guided", "latent")


@dataclass(frozen=True)
class Settings:
    """What `Sketch2Human.generate` was asked for. Settings that do not go together are refused."""

    method: str
    seed: int
    fidelity: float
    size: int | None
    wear: Mapping[str, object]
    scale: Mapping[str, float]
    tuned: bool
    face: bool

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"{self.method}: unknown method; choose from {', '.join(METHODS)}")
        if self.method == "latent" and (self.wear or self.scale):
            raise InputError("wear and scale need the guided method")
        if self.method == "guided" and self.tuned:
            raise InputError("a tuned generator needs the latent method")
        if self.face and "face" in map(str.lower, self.wear):
            raise InputError("face and wear both name a face; give one")
        check_range("seed", self.seed, 0, LAST_SEED)
        check_range("fidelity", self.fidelity, 0.0, 1.0)
        if self.size is not None:
            check_range("size", self.size, 64, 8192)

    def output_frame(self, frame: Frame) -> Frame:
        """The figure's frame on a picture `size` pixels tall.

        By default the picture is as large as the sketch, within limits for the figure's frame: at
        least 576 pixels, which leaves 512 for the figure, and at most 2048.
        """
        height, width = frame.canvas
        if self.size is None:
            zoom = min(max(1, 576 / frame.height), 2048 / frame.height, 8192 / max(height, width))
        else:
            zoom = self.size / height
        canvas = round(height * zoom), max(1, round(width * zoom))
        if canvas[0] * canvas[1] > images.MAX_PIXELS:
            raise InputError(
                f"size {self.size}: the picture would be {canvas[1]} pixels wide; choose less"
            )
        return frame.scaled(canvas)

    def record(self, size: int, worn: list[str], tuned: str | None) -> str:
        """The picture's metadata, with no paths: its height, regions and tuned file's digest."""
        record: dict[str, Any] = {"version": 1, "method": self.method, "seed": int(self.seed)}
        record |= {"fidelity": self.fidelity, "size": size, "wear": sorted(worn)}
        record |= {"scale": dict(self.scale), "tuned": tuned, "face": self.face}
        return json.dumps(record, default=float)
