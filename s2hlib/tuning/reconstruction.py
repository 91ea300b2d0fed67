"""How well a generator gives a photo back, with the face scored apart from the whole."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from s2hlib.device import to_pictures, to_tensor
from s2hlib.labels import Region
from s2hlib.latent import on_white
from s2hlib.losses import Perceptual
from s2hlib.sheets import sheet
from s2hlib.stylegan.generator import Person
from s2hlib.tuning.projection import cropped, window_around


@dataclass(frozen=True)
class Reconstruction:
    """A photo beside its reconstruction, and their LPIPS: `whole`, and `face` if there is one."""

    picture: Image.Image
    errors: dict[str, float]

    @classmethod
    @torch.no_grad()
    def of(
        cls, perceptual: Perceptual, person: Person, photo: Tensor, masks: Tensor
    ) -> "Reconstruction":
        """Compare a generated person with an aligned photo (1, 3, H, W) that has these masks."""
        rebuilt = on_white(person)[0]
        pair = torch.cat([to_tensor(rebuilt, photo.device), photo])
        parts = {"whole": cropped(pair, window_around(masks[0, 0] == 0))}
        if (face := masks[0, [Region.FACE, Region.GLASSES]].sum(0) > 0).any():
            parts["face"] = F.interpolate(
                cropped(pair, window_around(face, 0)), 64, mode="bilinear"
            )
        errors = {name: float(perceptual(*part.chunk(2))) for name, part in parts.items()}
        return cls(sheet([[to_pictures(photo)[0], rebuilt]], 512), errors)

    def __str__(self) -> str:
        face = f"{self.errors['face']:.3f} on the face" if "face" in self.errors else "no face"
        return f"LPIPS {self.errors['whole']:.3f} on the whole figure; {face}"
