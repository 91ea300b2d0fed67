"""A reference photo, parsed once so that any number of sketches can use it."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
import torch
from torch import Tensor

from s2hlib.crowd import check_upright
from s2hlib.data.people import align
from s2hlib.device import one_hot, to_tensor
from s2hlib.fabric import Fabric, from_photo, wrinkles
from s2hlib.frame import Frame, Size, resize
from s2hlib.labels import Region
from s2hlib.parsing import Parser
from s2hlib.statistics import colour_cues, donors, with_stand_ins

TALLEST = 2800  # pixels of frame that are kept from a larger photo
FACE_SIZE = 0.086  # in CCP, the square root of an uncovered face's area, over its owner's height


@dataclass(frozen=True, eq=False)
class Reference:
    """A person in their frame, at the photo's own resolution."""

    photo: np.ndarray  # uint8 (H, W, 3)
    regions: np.ndarray  # uint8 (H, W) of `Region`
    _fabrics: dict[int, Fabric] = field(default_factory=dict, repr=False)
    _wrinkles: dict[int, np.ndarray] = field(default_factory=dict, repr=False)

    @classmethod
    def find(cls, parser: Parser, photo: np.ndarray, name: str) -> "Reference":
        """The most prominent person in a photo. Errors call it `name`."""
        box, regions = parser.close_up(photo, name)
        check_upright(regions, name)
        return cls.cut_from(box.cut(photo, 255), regions)

    @classmethod
    def cut_from(cls, photo: np.ndarray, regions: np.ndarray) -> "Reference":
        """The person in a photo whose regions are known, at the same size or a smaller one."""
        small = Frame.around(regions)
        frame = small.scaled(photo.shape[:2])
        width = min(frame.width, TALLEST // 2)
        return cls(
            frame.crop(photo, (2 * width, width)), small.crop_labels(regions, (2 * width, width))
        )

    def tensors(self, size: Size, device: torch.device | None = None) -> tuple[Tensor, Tensor]:
        """The person on white (1, 3, *size), and their region masks (1, 18, *size)."""
        step = max(1, len(self.regions) // (2 * size[0]))  # finer labels change nothing
        labels = self.regions[step // 2 :: step, step // 2 :: step]
        height, width = labels.shape
        whole = Frame(0, 0, height, width, (height, width))
        picture, regions = align(resize(self.photo, (height, width)), labels, whole, size)
        masks = one_hot(torch.as_tensor(regions, device=device)[None], len(Region))
        return to_tensor(picture, device), masks

    @cached_property
    def _summary(self) -> tuple[np.ndarray, np.ndarray]:
        height, width = self.regions.shape
        picture, masks = self.tensors((512, 256) if height > width else (128, 128))
        cues = with_stand_ins(colour_cues(picture, masks), masks)
        return cues[0].numpy(), donors(masks)[0].numpy()

    @property
    def cues(self) -> np.ndarray:
        """Each region's colour and contrast (18, 4), or its stand-in's if the person lacks it."""
        return self._summary[0]

    @cached_property
    def colours(self) -> np.ndarray:
        """Each region's median (18, 3) in [-1, 1], or its stand-in's, clear of its rim.

        The means in `cues` take in some of the backdrop, which turns a thin arm ashen.
        """
        step, colours = 1 + len(self.regions) // 1024, self.cues[:, :3].copy()
        photo, regions = self.photo[::step, ::step], self.regions[::step, ::step]
        for donor in np.intersect1d(self._summary[1], regions[regions > 0]):
            depth = cv2.distanceTransform(np.uint8(regions == donor), cv2.DIST_L2, 3)
            core = photo[depth >= 0.25 * depth.max()]
            colours[self._summary[1] == donor] = np.median(core, 0) / 127.5 - 1
        return colours

    @cached_property
    def height(self) -> float:
        """The person's, in pixels. If the photo ends above their shoes, their face tells it."""
        counts = np.bincount(self.regions[::2, ::2].ravel(), minlength=len(Region))
        seen = cv2.boundingRect(self.regions)[3]
        by_face = 2 * counts[[Region.FACE, Region.GLASSES]].sum() ** 0.5 / FACE_SIZE
        return float(seen if self.has(Region.SHOE) or by_face < 1.2 * seen else by_face)

    def has(self, region: Region) -> bool:
        """Whether the person has enough of this very region to take a look from."""
        return self._summary[1][region] == region

    def shows(self, region: Region) -> bool:
        """Whether the person has this region or a stand-in for it."""
        return self._summary[1][region] >= 0

    def fabric(self, region: Region) -> Fabric | None:
        """The cloth of a region or of its stand-in, made on first use."""
        if (donor := int(self._summary[1][region])) < 0:
            return None
        if donor not in self._fabrics:
            self._fabrics[donor] = from_photo(self.photo, self.regions == donor, self.height)
        return self._fabrics[donor]

    def wrinkles(self, region: Region) -> np.ndarray | None:
        """Those of a garment or of its stand-in, if that is plain and hangs in the same way."""
        donor, cloth = int(self._summary[1][region]), self.fabric(region)
        unlike = (donor == Region.TROUSERS) != (region == Region.TROUSERS)
        if cloth is None or cloth.kind != "plain" or unlike:
            return None
        if donor not in self._wrinkles:
            height, width = (
                round(side * wrinkles.HEIGHT / self.height) for side in self.regions.shape
            )
            shares = resize((self.regions == donor).astype(np.float32), (height, width))
            mask = shares > 0.5 * shares.max()
            self._wrinkles[donor] = wrinkles.lifted(resize(self.photo, mask.shape), mask)
        return self._wrinkles[donor]
