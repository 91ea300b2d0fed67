"""InsetGAN: change a body's code and a face's code until the face can be pasted on unnoticed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.device import one_hot, to_pictures
from s2hlib.frame import Frame, Size, resize
from s2hlib.labels import SKIN, Region
from s2hlib.losses import Perceptual
from s2hlib.montage.portrait import Portrait
from s2hlib.statistics import region_means
from s2hlib.stylegan.generator import Person
from s2hlib.training import Terms
from s2hlib.tuning.optimise import Knob, optimise
from s2hlib.weights import place

FINE, COARSE = (64, 64), (16, 16)  # the sizes at which the two heads are compared
OUTLINE = 50_000


@dataclass(frozen=True)
class Turn:
    """Some steps on one of the two codes. A pair of weights is for L1 and for LPIPS."""

    who: Literal["face", "body"]
    steps: int
    rate: float
    coarse: tuple[float, float]
    border: tuple[float, float]
    preserve: tuple[float, float]
    prior: float = 0.0


# The weights are those of StyleGAN-Human's InsetGAN. It takes 675 steps, with a faster face.
FACE_FIRST = Turn("face", 3, 0.004, (50, 0.05), (1000, 0.1), (5000, 1.75))
BODY_FIRST = Turn("body", 14, 0.05, (500, 0.05), (2500, 0), (9000, 0.1), 15000)
JOINT_FACE = Turn("face", 4, 0.008, (500, 0.05), (25000, 0), (5000, 1.75))
JOINT_BODY = Turn("body", 6, 0.05, (500, 0.05), (2500, 0), (9000, 0.1), 25000)
SCHEDULE = (FACE_FIRST, BODY_FIRST, JOINT_FACE, JOINT_BODY, JOINT_FACE, JOINT_BODY)


class Code:
    """A starting code in W+, plus one shift for all its styles, plus a delta for each."""

    def __init__(self, start: Tensor) -> None:
        self.start = start.detach()
        self.shift, self.deltas = torch.zeros_like(start[:, :1]), torch.zeros_like(start)

    def __call__(self) -> Tensor:
        return self.start + self.shift + self.deltas


def scaled(maps: Tensor, size: Size) -> Tensor:
    """Resize maps (B, C, H, W), up or down."""
    return F.interpolate(maps, size, mode="bilinear", antialias=True)


def cut_out(pictures: Tensor, box: Frame) -> Tensor:
    """`Frame.cut` for pictures (B, 3, H, W), with gradients. Beyond the edge all is white."""
    below, right = box.top + box.height - box.canvas[0], box.left + box.width - box.canvas[1]
    return F.pad(pictures, (-box.left, right, -box.top, below), value=1)


class Montage:
    """One face and one body. `paint` is any generator, tuned or not; `box` is on its picture."""

    @torch.no_grad()
    def __init__(
        self, paint: Callable[[Tensor], Person], code: Tensor, box: Frame, portrait: Portrait
    ) -> None:
        self.paint, self.box, self.portrait = paint, box, portrait
        self.codes = {"body": Code(code), "face": Code(portrait.code)}
        self.perceptual = place(Perceptual(), code.device)
        self.alpha = scaled(portrait.alpha, FINE)
        self.rim = 4 * self.alpha * (1 - self.alpha)  # where the two pictures meet

        # What to preserve: the face within its rim, and the body below the head, in its new skin.
        person = paint(code)
        masks = one_hot(person.regions, len(Region))
        tone = region_means(person.picture, masks)[:, Region.FACE, :, None, None]
        tinted = (person.picture + 1) * (portrait.skin + 1) / (tone + 1).clamp(min=0.1) - 1
        body = torch.lerp(person.picture, tinted.clamp(-1, 1), masks[:, list(SKIN)].sum(1, True))
        rest = torch.ones_like(masks[:, :1])
        rest[0, 0][box.on_canvas] = 0.1
        self.kept = {"body": (body, rest), "face": (self.view("face")[1], self.alpha**4)}
        self.outline = person.logits.softmax(1)[:, 0]

    def code(self, who: str) -> Tensor:
        """The present code of the "body" or the "face"."""
        return self.codes[who]().detach()

    def view(self, who: str) -> tuple[Person, Tensor]:
        """All that one generator now paints, and the head in it at the size `FINE`."""
        if who == "body":
            person = self.paint(self.codes[who]())
            # Paint outside the parsing is rubbed out in the end, so it must earn nothing here.
            seen = 1 + (person.picture - 1) * (person.regions > 0)[:, None]
            return person, scaled(cut_out(seen, self.box), FINE)
        person = self.portrait.generator(self.codes[who]())
        return person, scaled(person.picture, FINE)

    def gap(self, a: Tensor, b: Tensor, mask: Tensor, weights: tuple[float, float]) -> Tensor:
        """L1 and LPIPS between two pictures under a mask. LPIPS sees them at most 64 tall."""
        gap = weights[0] * ((a - b).abs().mean(1, True) * mask).sum() / mask.sum()
        if weights[1]:
            shrink = max(1, a.shape[2] // FINE[0])
            gap = gap + weights[1] * self.perceptual(
                *(F.avg_pool2d(x * mask, shrink) for x in (a, b))
            )
        return gap

    def loss(self, turn: Turn, other: Tensor) -> Terms:
        """InsetGAN's terms for one generator, against the `other` one's head."""
        person, head = self.view(turn.who)
        picture = person.picture if turn.who == "body" else head
        own, theirs, alpha = (scaled(x, COARSE) for x in (head, other, self.alpha))
        terms = {
            "coarse": self.gap(own, theirs, alpha, turn.coarse),
            "border": self.gap(head, other, self.rim, turn.border),
            "preserve": self.gap(picture, *self.kept[turn.who], turn.preserve),
            "prior": turn.prior * self.codes[turn.who].shift.square().mean(),
        }
        if turn.who == "body":  # ours: without it, the drawn hair grows to match the photo's
            terms["outline"] = OUTLINE * F.l1_loss(person.logits.softmax(1)[:, 0], self.outline)
        return terms

    def take(self, turn: Turn) -> Iterator[Terms]:
        """One generator's turn. The other holds still, so it is painted only once."""
        with torch.no_grad():
            _, other = self.view("body" if turn.who == "face" else "face")
        code = self.codes[turn.who]
        knobs = [Knob(code.shift, turn.rate), Knob(code.deltas, turn.rate)]
        return optimise(knobs, lambda _: self.loss(turn, other), turn.steps)

    def run(self, schedule: tuple[Turn, ...] = SCHEDULE) -> list[Terms]:
        """Take turns. Gives the terms of every step."""
        return [terms for turn in schedule for terms in self.take(turn)]

    @torch.no_grad()
    def seam(self) -> float:
        """The mean difference between the two pictures where they meet, in levels of 255."""
        return float(self.gap(self.view("face")[1], self.view("body")[1], self.rim, (127.5, 0)))

    @torch.no_grad()
    def picture(self, size: Size) -> np.ndarray:
        """The body with the face set in, uint8 (*size, 3). The face keeps its finer detail."""
        person = self.paint(self.codes["body"]())
        inside = cv2.GaussianBlur((person.regions[0] > 0).float().cpu().numpy(), (0, 0), 1)
        inside = (3 * resize(inside, size) - 0.6).clip(0, 1)[..., None]  # an outline without steps
        body = 255 + inside * (resize(to_pictures(person.picture)[0], size) - np.float32(255))
        face = to_pictures(self.portrait.generator(self.codes["face"]()).picture)[0]
        box = self.box.scaled(size)
        alpha = box.paste(self.portrait.alpha[0, 0].cpu().numpy(), 0).clip(0, 1)[..., None]
        return np.rint(body + alpha * (box.paste(face) - body)).astype(np.uint8)
