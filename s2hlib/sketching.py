"""Sketch extraction (Section III-A1): semantic sketch = parsing × sketch."""

import cv2
import numpy as np
import torch

from s2hlib.data.people import align
from s2hlib.device import device_of, to_tensor
from s2hlib.drawing import SIZE, thin
from s2hlib.edges import tidied
from s2hlib.frame import Frame
from s2hlib.labels import Stroke
from s2hlib.nets.pix2pixhd import Pix2PixHD
from s2hlib.strokes import borders, inner, stroke_labels

# Whose colour a shared border takes, weakest first: what is worn lies over what is bare.
_ORDER = "PAPER PLAIN TORSO_SKIN FOOT HAND GARMENT FACE HAIR SHOE HAT GLASSES"
RANK = torch.tensor([[_ORDER.split().index(stroke.name) for stroke in Stroke]])


@torch.no_grad()
def extract(sketcher: Pix2PixHD, photo: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """A photo (H, W, 3) with its regions to `Stroke` labels (H, W), in the photo's own framing."""
    frame = Frame.around(regions)
    picture, aligned = align(photo, regions, frame, SIZE)
    ink = sketcher(to_tensor(picture, device_of(sketcher)))[0].cpu()
    drawn = inner(ink > 0.42, torch.as_tensor(aligned)[None])[0].numpy()
    folds = tidied(255 * thin(drawn))
    # Borders come from the full-size regions, and so keep the accuracy of a large photo.
    lines = thin(frame.paste(folds.astype(np.float32), 0) > 0.4)
    pen = np.ones((max(2, round(frame.height / 330)),) * 2, np.uint8)
    maps = torch.as_tensor(regions)[None]
    strokes = cv2.dilate(lines, pen[:2, :2]) | borders(maps)[0].numpy()
    labelled = strokes * stroke_labels(maps, RANK)[0].byte().numpy()
    return np.where(labelled > 0, labelled, cv2.dilate(labelled, pen[1:, 1:]))
