"""A reference photo, parsed once so that any number of sketches can use it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from s2hlib.data.people import align
from s2hlib.device import one_hot, to_tensor
from s2hlib.frame import Frame, Size
from s2hlib.labels import Region

TALLEST = 4096  # pixels of frame that are kept from a larger photo


@dataclass(frozen=True, eq=False)
class Reference:
    """A person in their 2:1 frame, at the photo's own resolution."""

    photo: np.ndarray  # uint8 (H, W, 3)
    regions: np.ndarray  # uint8 (H, W) of `Region`

    @classmethod
    def cut_from(cls, photo: np.ndarray, regions: np.ndarray) -> "Reference":
        """From a whole photo and its region map, which may have been made at a smaller size."""
        small = Frame.around(regions)
        frame = small.scaled(photo.shape[:2])
        width = min(frame.width, TALLEST // 2)
        size = (2 * width, width)
        return cls(frame.crop(photo, size), small.crop_labels(regions, size))

    def tensors(self, size: Size, device: torch.device) -> tuple[Tensor, Tensor]:
        """The person on white (1, 3, *size), and their region masks (1, 18, *size)."""
        whole = Frame(0, 0, *self.regions.shape, self.regions.shape)
        picture, regions = align(self.photo, self.regions, whole, size)
        masks = one_hot(torch.as_tensor(regions, device=device)[None], len(Region))
        return to_tensor(picture, device), masks
