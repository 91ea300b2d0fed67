"""Montage on real photos: in turn the reference's face, and that of the sketch's own photo."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from s2hlib import images, metrics
from s2hlib.device import to_tensor
from s2hlib.experiments.tuning import drawn, means, people
from s2hlib.frame import Frame, resize
from s2hlib.guided.face import FEATURES, pose_of
from s2hlib.losses import Perceptual
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference
from s2hlib.sheets import sheet
from s2hlib.stylegan.mixing import mix

SIZE, FACE = (1024, 512), (64, 64)


def face_distance(perceptual: Perceptual, head: np.ndarray, owner: Reference) -> float:
    """LPIPS between a person's face and the place in a head (S, S, 3) that is most like it.

    The place and size are searched for, so that no method's own idea of them is trusted.
    """
    inside = np.isin(owner.regions, FEATURES).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(inside)
    box = Frame(top, left, height, width, inside.shape)
    wanted, mask = box.crop(owner.photo, FACE), box.crop(inside, FACE, 0)
    matches = []
    for side in range(96, 180, 3):  # the head's size when its face is `FACE`
        scaled = resize(head, (side, round(side * height / width)))
        if scaled.shape[1] >= FACE[1]:
            error, _, (x, y), _ = cv2.minMaxLoc(
                cv2.matchTemplate(scaled, wanted, cv2.TM_SQDIFF, mask=mask)
            )
            matches.append((error, scaled[y : y + FACE[0], x : x + FACE[1]]))
    found = min(matches, key=lambda match: match[0])[1]
    pair = (to_tensor(face) * torch.as_tensor(mask) for face in (found, wanted))
    return float(perceptual(*pair))


def evaluate(model: Sketch2Human, numbers: list[int], count: int, path: Path) -> dict[str, Any]:
    """The face's distance and the seam, before and after. Faceless photos are passed over."""
    latent, perceptual, scores = model.latent, Perceptual(), []
    rows: list[Any] = []
    for first, second in zip(numbers[::2], numbers[1::2], strict=False):
        (reference,), sketch = people(model, [first]), drawn(model, second)
        owner = sketch.owner if len(rows) % 2 else reference
        if pose_of(owner.regions) is None or pose_of(sketch.layout.regions) is None:
            continue
        code = mix(latent.geometry(sketch.layout), latent.appearance(reference), latent.cuts.output)
        montage = model.montage.begin(latent.generator, code, sketch.layout.regions, owner)
        pictures = [resize(latent.paint(code, code), SIZE), montage.picture(SIZE)]
        row = {"seam, pasted": montage.seam()}
        montage.run()
        pictures.append(montage.picture(SIZE))
        heads = [montage.box.scaled(SIZE).cut(picture, 255) for picture in pictures]
        bodies = (
            latent.generator(w).regions[0].cpu().numpy() for w in (code, montage.code("body"))
        )
        row |= {
            "seam, optimised": montage.seam(),
            "face LPIPS, before": face_distance(perceptual, heads[0], owner),
            "face LPIPS, after": face_distance(perceptual, heads[2], owner),
            "silhouette IoU, before with after": metrics.silhouette_iou(*bodies),
        }
        scores.append(row)
        rows.append([Frame.around_head(owner.regions).cut(owner.photo, 255), *heads, pictures[2]])
        images.save(sheet((sum(rows[i : i + 2], []) for i in range(0, len(rows), 2)), 224), path)
        if len(rows) == count:
            break
    ratios = [row["face LPIPS, after"] / row["face LPIPS, before"] for row in scores]
    return {"faces": len(scores), **means(scores), "LPIPS ratio by face": ratios}
