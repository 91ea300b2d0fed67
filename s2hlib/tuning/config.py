"""The settings of a tuning, and the variants of the paper's Figure 12."""

from dataclasses import dataclass, replace

from s2hlib.errors import InputError, check_range


@dataclass(frozen=True)
class TuningConfig:
    refine_steps: int = 0  # Section IV-C: first fit the code to the photo,
    pivot_steps: int = 0  # then the generator around that code,
    steps: int = 60  # and then run Equation 2
    geometries: int = 12  # how many figures it trains on
    style_weight: float = 1.0  # λ6 to λ9. Our terms are relative errors, so ours are all near 1
    overlap_weight: float = 0.3
    content_weight: float = 0.1
    dice_weight: float = 1.0
    photo_share: float = (
        1.0  # of the style target; the rest is the appearance-transferred picture's
    )
    cloth: bool = True  # show the generator the photo's cloth; see `painter` and `cloth`
    all_layers: bool = False  # also tune the convolutions below the cut
    cached: bool = True  # False gives the plain loop, which redoes everything at every step
    rate: float = 0.03
    noise_rate: float = 0.8
    inlet_rate: float = 0.35
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("refine_steps", "pivot_steps", "steps"):
            check_range(name.removesuffix("_steps"), getattr(self, name), 0, 10**6)
        check_range("geometries", self.geometries, 1, 10**6)
        check_range("photo_share", self.photo_share, 0.0, 1.0)
        check_range("seed", self.seed, 0, 2**31 - 1)


# Only a pivot gives our generator a print to pass on through mixing.
PAPER = TuningConfig(refine_steps=10, pivot_steps=30, photo_share=0.0, cloth=False)
_STYLE_ALONE = replace(PAPER, overlap_weight=0.0, content_weight=0.0, dice_weight=0.0)
VARIANTS = {
    "cloth": TuningConfig(),
    "paper": PAPER,  # the column "Ours"
    "single-image": replace(_STYLE_ALONE, photo_share=1.0),  # w/ I_a
    "mix": replace(PAPER, content_weight=0.0, dice_weight=0.0),  # w/ I_mix6
    "mix-dice": replace(PAPER, content_weight=0.0),  # w/ I_mix6 + L_dice
    "full-layer": replace(PAPER, all_layers=True),
}


def variant_named(name: str) -> TuningConfig:
    """One of the `VARIANTS`."""
    if name not in VARIANTS:
        raise InputError(f"{name}: unknown variant; choose from {', '.join(VARIANTS)}")
    return VARIANTS[name]
