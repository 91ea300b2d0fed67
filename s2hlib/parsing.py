"""The human parser: from a photo to a region map."""

import logging
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from s2hlib import images
from s2hlib.crowd import check_photographed, most_prominent
from s2hlib.device import device_of, to_tensor
from s2hlib.frame import Frame, Size, resize
from s2hlib.labels import HEAD, Region
from s2hlib.nets.blocks import Residual, conv, scale_to
from s2hlib.nets.dino import PATCH, Dino
from s2hlib.refinement import on_edges, whole_garments
from s2hlib.weights import Model, Models, place

log = logging.getLogger("s2hlib")
BODY, HEAD_VIEW = (448, 224), (224, 224)  # the sizes at which the parser looks
WORKING_SIDE = 1280  # larger photos are parsed at this size
FAINT = 0.1  # a probability of being someone that is worth a second look


@dataclass(frozen=True)
class ParserConfig:
    widths: tuple[int, int, int, int] = (128, 96, 48, 24)  # at 1/14, 1/8, 1/4 and 1/2 size


class ParserHead(Model):
    """DINOv2's features say what is where; the pixels say exactly where it ends."""

    Config = ParserConfig

    def __init__(self, config: ParserConfig) -> None:
        super().__init__(config)
        tokens, eighth, quarter, half = config.widths
        self.tokens = nn.Sequential(
            nn.Dropout2d(0.15), conv(768, tokens, kernel=1), Residual(conv(tokens, tokens))
        )
        self.down = nn.ModuleList(
            [conv(3, half, 2), conv(half, quarter, 2), conv(quarter, eighth, 2)]
        )
        self.narrow = nn.ModuleList(
            nn.Conv2d(a, b, 1) for a, b in zip(config.widths, config.widths[1:], strict=False)
        )
        self.up = nn.ModuleList(
            nn.Sequential(conv(width, width), Residual(conv(width, width)))
            for width in config.widths[1:]
        )
        self.coarse, self.fine = nn.Conv2d(tokens, len(Region), 1), nn.Conv2d(half, len(Region), 1)

    def forward(self, features: Tensor, pictures: Tensor) -> Tensor:
        """Features (B, 768, H/14, W/14) and pictures (B, 3, H, W) to logits (B, 18, H/2, W/2)."""
        skips = [pictures]
        for layer in self.down:
            skips.append(layer(skips[-1]))
        x = tokens = self.tokens(features)
        for narrow, up, skip in zip(self.narrow, self.up, skips[::-1], strict=False):
            x = up(scale_to(narrow(x), skip.shape[2:]) + skip)
        return self.fine(x) + scale_to(self.coarse(tokens), x.shape[2:])


class Parser:
    """Looks three times: at the whole photo, at the person whom it found, and at their head."""

    def __init__(self, models: Models) -> None:
        self.head = models.load(ParserHead, "parser")
        self.dino = place(Dino(), models.device)

    def __call__(self, photo: np.ndarray, name: str = "the photo") -> np.ndarray:
        """The region map (H, W) of the most prominent person in a photo (H, W, 3)."""
        box, regions = self.close_up(photo, name)
        return regions if regions.shape == photo.shape[:2] else box.paste_labels(regions)

    def close_up(self, photo: np.ndarray, name: str) -> tuple[Frame, np.ndarray]:
        """A part of the photo that holds the person, and its regions, which may be coarser."""
        small, size = shrunk(photo), (photo.shape[0], photo.shape[1])
        box, frame = Frame(0, 0, *size, size), self.find(small, name)
        if small is not photo and frame.height < WORKING_SIDE / 2:  # there is more to see
            box = frame.scaled(size)
            small = shrunk(box.cut(photo, 255))
            frame = Frame(0, 0, len(small), small.shape[1], (len(small), small.shape[1]))
        return box, self.parse(small, frame, name)[0]

    def find(self, photo: np.ndarray, name: str) -> Frame:
        """A first, rough look, for the frame around the most prominent person."""
        size = photo.shape[0], photo.shape[1]
        box, belief = Frame(0, 0, *size, size), self._glance(photo)
        hint = 1 - belief[..., Region.BACKGROUND]
        if hint.max() > FAINT and (hint > FAINT).mean() < 0.03:  # someone far away: look nearer
            peak = np.unravel_index(cv2.GaussianBlur(hint, (0, 0), 3).argmax(), hint.shape)
            y, x = (np.array(peak) + 0.5) * size / hint.shape
            box = Frame.centred(y, x, min(1.3 * size[0], 0.45 * np.prod(size) ** 0.5), 1.3, size)
            belief = self._glance(box.cut(photo, 255))
        person, count = most_prominent(belief.argmax(2).astype(np.uint8), name)
        if count > 1:
            log.warning("%s: shows %d people; taking the most prominent", name, count)
        return Frame.around(box.paste_labels(person))

    def _glance(self, photo: np.ndarray) -> np.ndarray:
        """`probabilities`, for a picture of any shape at about 400 patches."""
        height, width = photo.shape[:2]
        zoom = (400 / (height * width)) ** 0.5
        rows, columns = (PATCH * min(80, max(2, round(side * zoom))) for side in (height, width))
        return self.probabilities(resize(photo, (rows, columns)))

    def parse(self, photo: np.ndarray, frame: Frame, name: str) -> tuple[np.ndarray, float]:
        """The regions of the person in `frame`, and the parser's mean confidence in them."""
        view = frame.cut(photo, 255)
        size = (frame.height, frame.width)
        small = resize(view, BODY)
        belief = resize(whole_garments(self.probabilities(small), small), size)
        regions, _ = most_prominent(belief.argmax(2).astype(np.uint8), name)

        if np.isin(regions, HEAD).any():
            head = Frame.around_head(regions)
            side = (head.height, head.width)
            close = resize(self.probabilities(head.crop(view, HEAD_VIEW)), side)
            trust = _fading(side)[..., None]
            blended = trust * close + (1 - trust) * head.cut(belief)
            belief[head.on_canvas] = blended[head.inverse().on_canvas]

        regions, _ = most_prominent(on_edges(belief, view), name)
        check_photographed(view, regions, name)
        confidence = float(belief.max(2)[regions > 0].mean())
        return frame.inverse().cut(regions), confidence

    @torch.no_grad()
    def probabilities(self, picture: np.ndarray) -> np.ndarray:
        """One pass of the network: (H, W, 3), in whole patches, to (H/2, W/2, 18)."""
        pixels = to_tensor(picture, device_of(self.head))
        logits = self.head(self.dino(pixels), pixels)
        return logits.float().softmax(1)[0].permute(1, 2, 0).contiguous().cpu().numpy()

    def read(self, source: images.Source, role: str = "photo") -> tuple[np.ndarray, np.ndarray]:
        """Open a photo, and return it with its region map."""
        photo = images.read(source, role)
        return photo, self(photo, images.describe(source, role))


def shrunk(photo: np.ndarray) -> np.ndarray:
    """The photo at the size at which it is parsed."""
    height, width = photo.shape[:2]
    zoom = WORKING_SIDE / max(height, width)
    return (
        photo
        if zoom >= 1
        else resize(photo, (max(1, round(height * zoom)), max(1, round(width * zoom))))
    )


def _fading(size: Size) -> np.ndarray:
    """A weight that is high in the middle of a box and falls to 0 at its edges."""
    rows, columns = (np.minimum(np.hanning(side) * 4, 1).astype(np.float32) for side in size)
    return 0.8 * rows[:, None] * columns
