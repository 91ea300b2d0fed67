"""Named settings for `s2h train --preset`. Those for GPUs are starting points, and are untried."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from s2hlib.errors import InputError


@dataclass(frozen=True)
class Plan:
    """One stage's part of a preset. Batch sizes are for each process."""

    steps: int
    settings: Mapping[str, float] = field(default_factory=dict)
    fresh: bool = False  # its networks are larger than the shipped ones


def _full_size(length: float, mannequins: int, photos: int) -> dict[str, Plan]:
    """StyleGAN-Human's 18 styles and channels, and Pix2PixHD's own size."""
    generator = {"doublings": 2, "narrowest": 32, "widest": 512, "judged": 4, "rate": 0.008}
    sketcher = {"width": 64, "downsamplings": 4, "blocks": 9, "rate": 5e-4}
    encoder = {"wider": 4, "samples": 8, "painted": 8, "rate": 5e-4}
    plans = {
        "generator": (300_000, generator | {"photos": 6, "mannequins": mannequins}),
        "sketcher": (40_000, sketcher),
        "sketch-encoder": (100_000, encoder | {"layouts": 8}),
        "photo-encoder": (100_000, encoder | {"photos": photos}),
    }
    return {
        **{
            name: Plan(round(length * steps), values, True)
            for name, (steps, values) in plans.items()
        },
        "mapping": Plan(20_000, {"mannequins": 0, "dyed": 0.0}),
        "samples": Plan(4000),
        "semantic-branch": Plan(5000),
    }


PRESETS = {
    "cpu": {
        "samples": Plan(96),
        "sketcher": Plan(60, {"batch": 2, "judged": 0, "rate": 5e-4}),
        "semantic-branch": Plan(400, {"batch": 2}),
        "sketch-encoder": Plan(1000, {"samples": 6, "painted": 1}),
        "photo-encoder": Plan(
            1000, {"samples": 6, "photos": 2, "painted": 1, "first": 30, "rate": 5e-4}
        ),
    },
    "shhq": _full_size(1.0, mannequins=1, photos=6),  # 40,000 photos in every pose
    "deepfashion": _full_size(0.5, mannequins=2, photos=4),  # 12,701 studio photos with label maps
}


def plan(preset: str, stage: str) -> Plan:
    """What a preset says about a stage."""
    if preset not in PRESETS:
        raise InputError(f"{preset}: unknown preset; choose from {', '.join(PRESETS)}")
    if stage not in PRESETS[preset]:
        raise InputError(f"the preset {preset} has no settings for {stage}; use --set")
    return PRESETS[preset][stage]
