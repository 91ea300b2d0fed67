"""Aligning a person to the networks' frame, and putting the result back."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from s2hlib.labels import HEAD, Region

Size = tuple[int, int]  # height, width
MARGIN = 0.05  # of the body's height, above and below, as in StyleGAN-Human


def resize(array: np.ndarray, size: Size) -> np.ndarray:
    """Resize a picture or a float map: area averages going down, cubic going up."""
    method = cv2.INTER_AREA if size[0] < array.shape[0] else cv2.INTER_CUBIC
    if array.ndim == 3 and array.shape[2] > 4:  # OpenCV resizes deep maps only linearly
        method = cv2.INTER_LINEAR
    return cv2.resize(array, size[::-1], interpolation=method)


def resize_labels(labels: np.ndarray, size: Size, smooth: float = 0.0) -> np.ndarray:
    """Resize a label map by resizing each label's mask: indices must never be interpolated.

    `smooth` rounds the borders with a Gaussian of that many source pixels.
    """
    best, result = np.zeros(size, np.uint8), np.zeros(size, np.uint8)
    for label in np.flatnonzero(np.bincount(labels.ravel())):
        mask = (labels == label).astype(np.uint8) * 255
        share = resize(cv2.GaussianBlur(mask, (0, 0), smooth) if smooth else mask, size)
        left, top, width, height = cv2.boundingRect(share)
        near = np.s_[top : top + height, left : left + width]
        np.copyto(result[near], np.uint8(label), where=share[near] > best[near])
        np.maximum(best[near], share[near], out=best[near])
    return result


@dataclass(frozen=True)
class Frame:
    """A box on a canvas, in the canvas's pixels. It may reach past the edges."""

    top: int
    left: int
    height: int
    width: int
    canvas: Size

    @classmethod
    def centred(cls, y: float, x: float, height: float, aspect: float, canvas: Size) -> "Frame":
        """The box around (y, x) that is `aspect` times as tall as it is wide."""
        width = max(1, round(height / aspect))
        height = max(1, round(width * aspect))
        return cls(round(y - height / 2), round(x - width / 2), height, width, canvas)

    @classmethod
    def around(cls, mask: np.ndarray, aspect: float = 2.0) -> "Frame":
        """Frame the figure in a mask (H, W): centred on the torso, with nothing cropped."""
        left, top, width, height = cv2.boundingRect((mask > 0).astype(np.uint8))
        torso = np.nonzero(mask[top + height // 6 : top + height // 2 + 1])[1]
        centre = float(torso.mean()) + 0.5 if torso.size else left + width / 2
        span = max(height * (1 + 2 * MARGIN) / aspect, width * 1.04)
        slack = (span - width * 1.04) / 2
        centre = float(np.clip(centre, left + width / 2 - slack, left + width / 2 + slack))
        return cls.centred(top + height / 2, centre, span * aspect, aspect, _size(mask))

    @classmethod
    def around_head(cls, regions: np.ndarray) -> "Frame":
        """A square around the face, a quarter of the body tall, in a map that has a head."""
        face = np.isin(regions, (Region.FACE, Region.GLASSES))
        rows, columns = np.nonzero(face if face.any() else np.isin(regions, HEAD))
        side = 0.24 * cv2.boundingRect((regions > 0).astype(np.uint8))[3]
        return cls.centred(float(rows.mean()), float(columns.mean()), side, 1.0, _size(regions))

    def scaled(self, canvas: Size) -> "Frame":
        """The same box on a resized copy of the canvas."""
        zoom = canvas[0] / self.canvas[0]
        y, x = (self.top + self.height / 2) * zoom, (self.left + self.width / 2) * zoom
        return self.centred(y, x, self.height * zoom, self.height / self.width, canvas)

    def inverse(self) -> "Frame":
        """The canvas, seen as a box on this frame."""
        height, width = self.canvas
        size = (self.height, self.width)
        return replace(
            self, top=-self.top, left=-self.left, height=height, width=width, canvas=size
        )

    @property
    def on_canvas(self) -> tuple[slice, slice]:
        """The rows and columns of the canvas that the box covers."""
        bottom, right = self.top + self.height, self.left + self.width
        return slice(max(self.top, 0), max(bottom, 0)), slice(max(self.left, 0), max(right, 0))

    def cut(self, array: np.ndarray, fill: float = 0) -> np.ndarray:
        """The box's pixels, unscaled, with `fill` wherever it leaves the canvas."""
        box = np.full((self.height, self.width, *array.shape[2:]), fill, array.dtype)
        box[self.inverse().on_canvas] = array[self.on_canvas]
        return box

    def crop(self, array: np.ndarray, size: Size, fill: float = 255) -> np.ndarray:
        """Canvas to frame, for a picture or a float map."""
        return resize(self.cut(array, fill), size)

    def paste(self, array: np.ndarray, fill: float = 255) -> np.ndarray:
        """Frame to canvas: the inverse of `crop`."""
        return self.inverse().cut(resize(array, (self.height, self.width)), fill)

    def crop_labels(self, labels: np.ndarray, size: Size) -> np.ndarray:
        """Canvas to frame, for a label map."""
        return resize_labels(self.cut(labels), size)

    def paste_labels(self, labels: np.ndarray) -> np.ndarray:
        """Frame to canvas: the inverse of `crop_labels`."""
        return self.inverse().cut(resize_labels(labels, (self.height, self.width)))


def _size(array: np.ndarray) -> Size:
    return array.shape[0], array.shape[1]


def figure_columns(labels: np.ndarray, margin: int = 0) -> slice:
    """The columns that hold a map's figure, in sixteens. Half of a frame is usually empty."""
    left, _, width, _ = cv2.boundingRect((labels > 0).view(np.uint8))
    return slice(max(left - margin, 0) // 16 * 16, (left + width + margin + 15) // 16 * 16)


def used_width(labels: np.ndarray, margin: int) -> float:
    """The share of a map's width, around its middle, that holds its figure and a margin."""
    left, _, width, _ = cv2.boundingRect((labels > 0).view(np.uint8))
    return 1 - 2 * max(min(left, labels.shape[1] - left - width) - margin, 0) / labels.shape[1]
