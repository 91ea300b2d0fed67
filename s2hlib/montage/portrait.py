"""A real face, projected into a face generator, ready to be set into any number of bodies."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from s2hlib.data import faces
from s2hlib.data.people import align
from s2hlib.device import device_of, one_hot, to_tensor
from s2hlib.errors import InputError
from s2hlib.frame import Frame
from s2hlib.guided.face import FEATURES, Pose, pose_of
from s2hlib.labels import Region
from s2hlib.losses import Perceptual
from s2hlib.reference import Reference
from s2hlib.statistics import region_means
from s2hlib.stylegan.generator import Generator
from s2hlib.stylegan.image_encoder import ImageEncoder
from s2hlib.tuning.optimise import tunable
from s2hlib.tuning.projection import Target, pivot, refine, window_around
from s2hlib.weights import place

# How large a generator paints a face: the square root of its area, over the picture's side.
HEADS, FFHQ = faces.FACE / 128, 0.53
LARGEST = 256  # pixels at which a face is compared with its photo


def face_in(person: Reference, name: str) -> Pose:
    """Where a person's face is. Errors call the picture `name`."""
    if (pose := pose_of(person.regions)) is None:
        raise InputError(f"{name}: no face found; use a photo of someone who faces the camera")
    return pose


def box_around(pose: Pose, share: float, canvas: tuple[int, int]) -> Frame:
    """The square in which a face has this `share`, and lies where both generators paint it."""
    side = pose.area**0.5 / share
    return Frame.centred(pose.chin - pose.height / 2 - 0.047 * side, pose.middle, side, 1.0, canvas)


@dataclass(frozen=True)
class Portrait:
    """A face generator that has been tuned around the code of one face."""

    generator: Generator
    code: Tensor  # (1, styles, w_dim)
    share: float
    alpha: Tensor  # (1, 1, S, S): the inset's opacity, which fades out across the face's outline
    skin: Tensor  # (1, 3, 1, 1): the face's mean colour

    @classmethod
    def of(
        cls,
        person: Reference,
        generator: Generator,
        encoder: ImageEncoder | None = None,
        steps: tuple[int, int] = (8, 40),
    ) -> "Portrait":
        """Project a person's face, with `steps` of refinement and then of pivotal tuning.

        Our head generator comes with an `encoder`. Any other is taken to be aligned as FFHQ is,
        and starts from its average face. Its parsing is never used, so it needs none.
        """
        device, side = device_of(generator), min(generator.config.size[0], LARGEST)
        share = HEADS if encoder else FFHQ
        box = box_around(face_in(person, "the photo"), share, person.regions.shape)
        pixels, regions = align(person.photo, person.regions, box, (side, side))
        picture = to_tensor(pixels, device)
        masks = one_hot(torch.as_tensor(regions, device=device)[None], len(Region))
        alpha = torch.as_tensor(_opacity(regions), device=device)[None, None]

        with torch.no_grad():
            w = encoder(picture, masks) if encoder else generator.mapping.w_avg[None]
        code, tuned = generator.broadcast(w).clone(), tunable(generator, 0)
        target = Target(place(Perceptual(), device), picture, window_around(alpha[0, 0] > 0, 2))
        list(refine(generator, code, target, steps[0]))
        list(pivot(tuned, code, target, 0, steps[1]))
        skin = region_means(picture, masks)[:, Region.FACE, :, None, None]
        return cls(tuned.requires_grad_(False), code.detach(), share, alpha, skin)


def _opacity(regions: np.ndarray) -> np.ndarray:
    """1 on a face, with any fringe over it, and 0 a little outside it or off the person."""
    outline = cv2.convexHull(cv2.findNonZero(np.isin(regions, FEATURES).astype(np.uint8)))
    face = cv2.fillConvexPoly(np.zeros_like(regions), outline, 1)
    inside, outside = (cv2.distanceTransform(mask, cv2.DIST_L2, 3) for mask in (face, 1 - face))
    depth = cv2.distanceTransform((regions > 0).astype(np.uint8), cv2.DIST_L2, 3)
    fade = 0.08 * len(regions)
    alpha = np.minimum(0.6 + (inside - outside) / fade, (depth - 1) / (0.3 * fade)).clip(0, 1)
    return (alpha**2 * (3 - 2 * alpha)).astype(np.float32)
