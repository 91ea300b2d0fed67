"""Sketch image inversion (Sketch2Human, Section III-A): from a semantic sketch to a code in W+."""

from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.device import ink_on_paper, one_hot
from s2hlib.labels import Region
from s2hlib.losses import Perceptual, cross_entropy, dice
from s2hlib.nets.encoder import Encoder
from s2hlib.nets.pix2pixhd import Pix2PixHD
from s2hlib.stylegan.generator import Generator
from s2hlib.training import Terms


@dataclass(frozen=True)
class EncoderWeights:
    """λ1 to λ5 of Equation 1, at the paper's values."""

    adversarial_weight: float = 0.1
    latent_weight: float = 10.0
    sketch_weight: float = 2.0
    cross_entropy_weight: float = 1.0
    dice_weight: float = 1.0


def embed(encoder: Encoder, generator: Generator, semantic: Tensor) -> Tensor:
    """The geometry code ŵ_g (B, styles, w_dim) of semantic sketches (B, 17, 256, 128)."""
    return generator.mapping.w_avg + encoder(semantic)


def encoder_loss(
    guess: Tensor,
    w: Tensor,
    regions: Tensor,
    sketch: Tensor,
    generator: Generator,
    sketcher: Pix2PixHD,
    perceptual: Perceptual,
    critic: nn.Module,
    weights: EncoderWeights,
) -> Terms:
    """Equation 1, for a `guess` at the code `w`, whose person has these `regions` and `sketch`.

    The generator and the sketcher are frozen, but the gradient passes through both.
    Only the first `len(sketch)` guesses are painted, which lets a CPU afford a large batch.
    """
    person, masks = generator(guess[: len(sketch)]), one_hot(regions[: len(sketch)], len(Region))
    terms = {
        "adversarial": weights.adversarial_weight * F.softplus(-critic(guess).float()).mean(),
        "latent": weights.latent_weight * F.mse_loss(guess, w),
        "cross-entropy": weights.cross_entropy_weight * cross_entropy(person.logits, masks),
        "dice": weights.dice_weight * dice(person.logits.softmax(1), masks),
    }
    if weights.sketch_weight:  # by far the costliest term
        redrawn = ink_on_paper(sketcher(person.picture))
        terms["sketch"] = weights.sketch_weight * perceptual(redrawn, ink_on_paper(sketch))
    return terms
