"""Training data made by mixing (Section III-B1), and the loss on it (Equation 2)."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.device import one_hot
from s2hlib.labels import Region
from s2hlib.losses import dice
from s2hlib.nets.backbones import Pyramid
from s2hlib.statistics import paint, region_means
from s2hlib.stylegan.generator import Generator, Person
from s2hlib.stylegan.mixing import Cuts, mix
from s2hlib.training import Terms
from s2hlib.tuning.cloth import CLOTHED, worn
from s2hlib.tuning.config import TuningConfig
from s2hlib.tuning.projection import EVERYTHING, Window, cropped, window_around
from s2hlib.tuning.style import Seen, Styles, content_loss, style_loss

PIXELS, MIDDLE, HIGH = 0, 2, 3  # in `Seen.features`: the picture, relu2_2 and relu3_3
FACE_WEIGHT = 4  # a face is a fortieth of a person, and the first thing that people look at


def masks_of(person: Person) -> Tensor:
    """A generated person's parsing, as hard masks (B, 18, H, W)."""
    return one_hot(person.regions, len(Region))


def look_at(vgg: Pyramid, person: Person, window: Window) -> Seen:
    """A window of a generated person, through VGG."""
    return Seen.by(vgg, cropped(person.picture, window), cropped(masks_of(person), window))


@dataclass(frozen=True)
class Lesson:
    """All that Equation 2 needs to know of one geometry. None of it changes during tuning."""

    window: Window  # where the person is; VGG need not look at blank paper
    styles: Styles  # the Gram matrices to match
    transferred: tuple[Tensor, Tensor]  # I_mix6: its pixels, and its middle features
    transferred_masks: Tensor  # P_mix6
    preserved: Tensor  # I_mix10: its high-level features
    drawn: Tensor  # P_g, at half size


@dataclass(frozen=True)
class Teachers:
    """The frozen networks and the reference, from which any number of lessons can be mixed."""

    base: Generator  # knows shapes
    pivoted: Generator  # knows the reference. It is the base if there was no pivotal tuning
    vgg: Pyramid
    cuts: Cuts
    appearance: Tensor  # w_a (1, styles, w_dim)
    photo: Styles
    cloth: Tensor | None

    def pair(self, geometry: Tensor) -> tuple[Person, Person]:
        """The appearance-transferred and the geometry-preserved person for a code w_g."""
        transferred = self.pivoted(mix(geometry, self.appearance, self.cuts.appearance))
        if self.cloth is not None:  # each garment trades its mean colour for cloth; shading stays
            picture, masks = transferred.picture, masks_of(transferred)
            flat = paint(region_means(picture, masks[:, CLOTHED]), masks[:, CLOTHED])
            transferred = transferred._replace(picture=picture - flat + worn(self.cloth, masks))
        return transferred, self.base(mix(geometry, self.appearance, self.cuts.geometry))

    @torch.no_grad()
    def lesson(self, geometry: Tensor, config: TuningConfig) -> Lesson:
        """Paint a geometry's pair, and keep what VGG sees in it."""
        pair, drawn = self.pair(geometry), masks_of(self.base(geometry))
        window = window_around(drawn[0, 0] == 0) if config.cached else EVERYTHING
        transferred, preserved = (look_at(self.vgg, person, window) for person in pair)
        styles = self.photo
        if config.photo_share < 1:
            styles = {
                region: [
                    torch.lerp(mixed, real, config.photo_share)
                    for mixed, real in zip(grams, self.photo.get(region, grams), strict=True)
                ]
                for region, grams in transferred.styles().items()
            }
        kept = transferred.features[PIXELS], transferred.features[MIDDLE]
        half = drawn[..., ::2, ::2].clone()
        return Lesson(window, styles, kept, transferred.masks, preserved.features[HIGH], half)


def decoder_loss(person: Person, lesson: Lesson, vgg: Pyramid, config: TuningConfig) -> Terms:
    """Equation 2, for I_syn and P_syn: the person that the tuned generator paints from w_mix8."""
    seen = look_at(vgg, person, lesson.window)
    shared = seen.masks * lesson.transferred_masks  # M_i, for every region i
    overlap = shared[:, 1:].sum(1, True) + (FACE_WEIGHT - 1) * shared[:, Region.FACE, None]
    pixels, middle = lesson.transferred
    near = 10 * content_loss(seen.features[PIXELS], pixels, overlap)
    near = near + 0.3 * content_loss(seen.features[MIDDLE], middle, overlap)
    body = 1 - seen.masks[:, :1]
    belief = F.softmax(2 * person.logits[..., ::2, ::2], 1)
    return {
        "style": config.style_weight * style_loss(seen, lesson.styles),
        "overlap": config.overlap_weight * near,
        "content": config.content_weight
        * content_loss(seen.features[HIGH], lesson.preserved, body),
        "dice": config.dice_weight * dice(belief, lesson.drawn),
    }
