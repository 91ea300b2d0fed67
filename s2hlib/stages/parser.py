"""Training the parser's head on CCP's masks, over frozen DINOv2 features that are computed once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from s2hlib.data import ccp, skin
from s2hlib.device import has_bfloat16, to_pictures, to_tensor
from s2hlib.frame import Frame, Size, resize_labels
from s2hlib.labels import REGION_COLOURS, SKIN, Region
from s2hlib.losses import dice
from s2hlib.nets.dino import Dino
from s2hlib.parsing import BODY, HEAD_VIEW, ParserConfig, ParserHead
from s2hlib.stages.stage import Setup, Stage
from s2hlib.training import Batch, Phase, Terms, adam
from s2hlib.weights import place

View = tuple[np.ndarray, np.ndarray]  # a picture (H, W, 3) and its partial labels (H/2, W/2)


@dataclass(frozen=True)
class ParserTraining:
    batch: int = 8  # bodies, and as many heads
    rate: float = 2e-3
    photos: int = len(ccp.SPLITS["train"])


class ParserStage(Stage):
    Config = ParserTraining

    def __init__(self, config: ParserTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.head = self.product("parser", ParserHead(ParserConfig()))
        self.allowed = torch.as_tensor(skin.ALLOWED, device=self.device).float()
        dino = place(Dino(), self.device)
        self.views: dict[Size, list[tuple[Tensor, ...]]] = {BODY: [], HEAD_VIEW: []}
        for number in tqdm(ccp.SPLITS["train"][: config.photos], "features"):
            for picture, codes in views(number):
                with (
                    torch.no_grad(),
                    torch.autocast(self.device.type, torch.bfloat16, has_bfloat16()),
                ):
                    features = (
                        dino(to_tensor(picture, self.device))[0].permute(1, 2, 0).half().cpu()
                    )
                view = (features, torch.as_tensor(picture), torch.as_tensor(codes))
                self.views[picture.shape[0], picture.shape[1]].append(view)
        self.phases = [Phase(adam(self.head.parameters(), config.rate), self.loss)]

    def draw(self) -> Batch:
        batch = {}
        for kind, pool in zip(("body", "head"), self.views.values(), strict=True):
            chosen = [pool[i] for i in torch.randint(len(pool), (self.config.batch,)).tolist()]
            mirrored = [[t.flip(1) if i % 2 else t for t in view] for i, view in enumerate(chosen)]
            features, pictures, codes = (
                torch.stack(t).to(self.device) for t in zip(*mirrored, strict=True)
            )
            batch[f"{kind} features"] = features.permute(0, 3, 1, 2).float()
            batch[f"{kind} pictures"], batch[f"{kind} codes"] = to_tensor(pictures), codes.long()
        return batch

    def loss(self, batch: Batch) -> Terms:
        """-log of the probability that falls on allowed regions, and dice for the small regions.

        Bodies and heads pass the batch normalisation together, a pair of heads as one body.
        """
        features, pictures = (
            torch.cat([batch[f"body {key}"], torch.cat(batch[f"head {key}"].chunk(2), 2)])
            for key in ("features", "pictures")
        )
        codes = torch.cat([batch["body codes"], torch.cat(batch["head codes"].chunk(2), 1)])
        belief = self.head(features, pictures).float().permute(0, 2, 3, 1).softmax(3)
        allowed = self.allowed[codes]
        sure = (codes < len(Region))[..., None]
        return {
            "likelihood": -((belief * allowed).sum(3) + 1e-6).log().mean(),
            "dice": 0.5 * dice(*((x * sure).permute(0, 3, 1, 2) for x in (belief, allowed))),
        }

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        batch = self.draw()
        pictures = batch["body pictures"]
        regions = products["parser"](batch["body features"], pictures).argmax(1)
        return [to_pictures(pictures), REGION_COLOURS[regions.cpu().numpy()]]


def views(number: int) -> Iterator[View]:
    """A photo as the parser's three looks may meet it: near, far, and at the head."""
    rng = np.random.default_rng(number)
    photo, codes = ccp.photo(number), skin.split_skin(ccp.clean(ccp.mask(number)))
    body = Frame.around(codes)
    frames = [(_moved(body, rng, 0.97, 1.1, 0.02), BODY) for _ in range(2)]
    if number % 3 == 0:  # from afar
        frames.append((_moved(body, rng, 1.1, 2.6, 0.15), BODY))
    elif number % 12 == 1:  # a part of the body
        frames.append((_moved(body, rng, 0.5, 0.8, 0.25), BODY))
    elif number % 6 == 2:  # the street alone
        free = int(np.flatnonzero(codes.any(0))[0])
        top = int(rng.integers(len(photo) // 2))
        frames.append((Frame(top, 0, 2 * max(free, 60), max(free, 60), body.canvas), BODY))
    if np.isin(codes, (Region.FACE, Region.HAIR)).any():
        frames += [
            (_moved(Frame.around_head(codes), rng, 0.85, 1.2, 0.06), HEAD_VIEW) for _ in range(2)
        ]
    for index, (frame, size) in enumerate(frames):
        picture = frame.crop(_restaged(photo, codes, rng) if index else photo, size)
        labels = resize_labels(frame.cut(codes), (size[0] // 2, size[1] // 2))
        if rng.random() < 0.5:
            picture, labels = picture[:, ::-1].copy(), labels[:, ::-1].copy()
        yield picture, labels


def _moved(frame: Frame, rng: np.random.Generator, low: float, high: float, shift: float) -> Frame:
    height = frame.height * rng.uniform(low, high)
    y, x = rng.uniform(-shift, shift, 2) * height
    y, x = y + frame.top + frame.height / 2, x + frame.left + frame.width / 2
    return Frame.centred(y, x, height, frame.height / frame.width, frame.canvas)


def _restaged(photo: np.ndarray, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """What CCP has too little of: dark skin, studio backdrops and other light."""

    def soft(mask: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.2)[..., None]

    picture = photo.astype(np.float32)
    if rng.random() < 0.2:
        bare = soft(np.isin(codes, (*SKIN, skin.JAW, skin.SHOULDER, skin.LIMB)))
        picture *= 1 - bare * (1 - np.array([0.55, 0.45, 0.4]) ** rng.uniform(0.5, 1.5))
    if rng.random() < 0.2:
        backdrop = 255 if rng.random() < 0.6 else rng.uniform(150, 245) + rng.uniform(-10, 10, 3)
        picture += soft(codes == 0) * (backdrop - picture)
    else:
        picture *= rng.uniform(0.75, 1.15) * rng.uniform(0.93, 1.07, 3)
    return picture.clip(0, 255).astype(np.uint8)
