"""What the networks that keep score see in a picture: regions, strokes, a face, a person."""

from functools import cache, lru_cache

import cv2
import numpy as np
import torch
from torch import nn

from s2hlib import sketching
from s2hlib.data.people import Aligned, align
from s2hlib.device import to_tensor
from s2hlib.errors import NoPersonError
from s2hlib.experiments.memory import code_digest, remembered, weights_digest
from s2hlib.frame import Frame, resize
from s2hlib.guided.face import FEATURES, pose_of
from s2hlib.nets import backbones
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference
from s2hlib.weights import place

SIZE = (512, 256)
INCEPTION = "inception_v3.tv_in1k"
EXTRACTORS = {
    "regions and strokes": "s2hlib's parser and sketcher",
    "face similarity": "timm/vit_small_patch14_dinov2.lvd142m, mean face token, at 112×112",
    "FID, KID and IS": f"timm/{INCEPTION}, at 299×299",
    "DINOv2 distance": "timm/vit_small_patch14_dinov2.lvd142m, mean token, at 224×112",
}


def regions_in(model: Sketch2Human, picture: np.ndarray, name: str = "a result") -> np.ndarray:
    """The parser's regions (H, W), which are all background if it finds no one."""

    def parse() -> dict[str, np.ndarray]:
        try:
            return {"regions": model.parser(picture, name)}
        except NoPersonError:
            return {"regions": np.zeros(picture.shape[:2], np.uint8)}

    code = code_digest("parsing.py", "crowd.py", "refinement.py", "frame.py", "nets/dino.py")
    return remembered((code, weights_digest(model.models, "parser"), picture), parse)["regions"]


def strokes_in(model: Sketch2Human, picture: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """The extracted sketch (H, W) of a parsed picture."""
    if not regions.any():
        return np.zeros_like(regions)
    return remembered(
        (code_digest(), weights_digest(model.models, "sketcher"), picture, regions),
        lambda: {"strokes": sketching.extract(model.sketcher, picture, regions)},
    )["strokes"]


def cut_out(picture: np.ndarray, regions: np.ndarray) -> Aligned:
    """The person on white (*SIZE, 3) and their regions. With no one there, the whole picture."""
    if not regions.any():
        return resize(picture, SIZE), np.zeros(SIZE, np.uint8)
    return align(picture, regions, Frame.around(regions), SIZE)


@cache
def _inception(device: torch.device | str) -> nn.Module:
    return place(backbones.pretrained(INCEPTION), device)


def _tokens(model: Sketch2Human, picture: np.ndarray) -> np.ndarray:
    """DINOv2's last block, (H/14, W/14, 384)."""
    tokens = model.parser.dino(to_tensor(picture, torch.device(model.models.device)))
    return tokens[0, 384:].permute(1, 2, 0).float().cpu().numpy()


@lru_cache(4)
@torch.no_grad()
def face_features(model: Sketch2Human, person: Reference) -> np.ndarray | None:
    """DINOv2's mean token (384,) over a face, with all around it hidden. None without a face."""
    if (pose := pose_of(person.regions)) is None:
        return None
    side, face = 1.2 * max(pose.width, pose.height), np.isin(person.regions, FEATURES)
    box = Frame.centred(pose.chin - pose.height / 2, pose.middle, side, 1.0, face.shape)
    picture, mask = align(person.photo, face.astype(np.uint8), box, (112, 112))
    shares = cv2.resize(np.float32(mask), (8, 8), interpolation=cv2.INTER_AREA)
    return np.average(_tokens(model, picture).reshape(64, -1), 0, shares.ravel() + 1e-6)


@torch.no_grad()
def person_features(model: Sketch2Human, person: np.ndarray) -> dict[str, np.ndarray]:
    """Of a `cut_out`: Inception's features (2048,) and logits (1000,), and DINOv2's (384,)."""

    def look() -> dict[str, np.ndarray]:
        device = torch.device(model.models.device)
        network = _inception(device)
        maps = network.forward_features(to_tensor(resize(person, (299, 299)), device))  # type: ignore[operator]
        features = maps.mean((2, 3))[0]
        return {
            "inception": features.cpu().numpy(),
            "logits": network.get_submodule("fc")(features).cpu().numpy(),
            "dino": _tokens(model, resize(person, (224, 112))).mean((0, 1)),
        }

    return remembered((code_digest("experiments/seeing.py", "nets/dino.py"), person), look)
