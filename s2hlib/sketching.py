"""Sketch extraction (Section III-A1): semantic sketch = parsing × sketch."""

import cv2
import numpy as np
import torch
from torch import Tensor

from s2hlib.data.people import People, align
from s2hlib.device import device_of, to_tensor
from s2hlib.drawing import SIZE, thin
from s2hlib.edges import RETRACE, tidied
from s2hlib.frame import Frame, resize_labels
from s2hlib.labels import STROKE_OF, Region, Stroke
from s2hlib.nets.pix2pixhd import Pix2PixHD
from s2hlib.parsing import shrunk
from s2hlib.strokes import borders, inner, stroke_labels

# Whose colour a shared border takes, weakest first: what is worn lies over what is bare,
# except that a hand lies over the clothes.
_ORDER = "PAPER PLAIN TORSO_SKIN FOOT GARMENT HAND FACE HAIR SHOE HAT GLASSES"
RANK = torch.tensor([[_ORDER.split().index(stroke.name) for stroke in Stroke]])
FAINTEST = 10.0  # the least step in Lab between two garments that can be seen


@torch.no_grad()
def extract(sketcher: Pix2PixHD, photo: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """A photo (H, W, 3) with its regions to `Stroke` labels (H, W), in the photo's own framing."""
    if (small := shrunk(photo)) is not photo:  # the parser saw no more than this
        labels = cv2.resize(regions, small.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return resize_labels(extract(sketcher, small, labels), photo.shape[:2], smooth=0.5)
    frame = Frame.around(regions)
    picture, aligned = align(photo, regions, frame, SIZE)
    folds = inner_lines(sketcher, picture, aligned)
    # Borders come from the regions themselves, which are finer than the frame.
    lines = thin(frame.paste(folds.astype(np.float32), 0) > 0.4)
    maps = torch.as_tensor(regions)[None]
    widened = cv2.dilate(lines, RETRACE.T)  # upwards: the sketcher draws half a pixel low
    strokes = widened | visible_borders(photo, regions, frame.height)
    labelled = strokes * stroke_labels(maps, RANK)[0].byte().numpy()
    pen = np.ones((2 * int(frame.height / 660 - 0.75) + 1,) * 2, np.uint8)  # odd, so it is centred
    return np.where(labelled > 0, labelled, cv2.dilate(labelled, pen))


@torch.no_grad()
def inner_lines(sketcher: Pix2PixHD, picture: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """The folds and seams (H, W) that the sketcher draws for a person on white, 512 pixels tall."""
    ink = sketcher(to_tensor(picture, device_of(sketcher)))[0].cpu()
    return tidied(255 * thin(inner(ink > 0.42, torch.as_tensor(regions)[None])[0].numpy()), RETRACE)


def lines_of(people: People, sketcher: Pix2PixHD) -> Tensor:
    """Everyone's `inner_lines`, bool (N, H, W)."""
    pairs = zip(people.pictures.cpu().numpy(), people.regions.cpu().numpy(), strict=True)
    lines = np.stack([inner_lines(sketcher, *pair) for pair in pairs])
    return torch.as_tensor(lines, device=people.regions.device)


def visible_borders(photo: np.ndarray, regions: np.ndarray, height: int) -> np.ndarray:
    """The borders (H, W) between regions, less those in cloth where the photo shows no edge.

    A parser that is torn between a dress and a skirt cuts the garment in two. Nobody would draw
    that. `height` is the person's frame's, in pixels.
    """
    drawn, sure = borders(torch.as_tensor(np.stack([regions, STROKE_OF[regions]]))).numpy()
    reach = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (max(3, height // 100) | 1,) * 2)
    smooth = cv2.GaussianBlur(photo, (0, 0), height / 350)
    lab = cv2.cvtColor(smooth / np.float32(255), cv2.COLOR_RGB2Lab)
    step = np.linalg.norm(cv2.morphologyEx(lab, cv2.MORPH_GRADIENT, reach), axis=2)
    square = np.ones((3, 3), np.uint8)
    pair = cv2.dilate(regions, square).astype(int) * len(Region) + cv2.erode(regions, square)
    doubtful = drawn & ~sure
    for key in np.unique(pair[doubtful]):
        border = doubtful & (pair == key)
        sure |= border & (np.median(step[border]) > FAINTEST)
    return sure
