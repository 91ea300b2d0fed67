"""The picture that `s2h demo` draws, from the shipped samples alone."""

from PIL import Image

from s2hlib import images
from s2hlib.pipeline import Sketch2Human
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.sheets import sheet

OUTFITS = {
    "dress": {"dress": "floral"},
    "skirt": {"top": "ivory", "skirt": "tartan"},
    "trousers": {"top": "stripes", "trousers": "denim"},
    "gown": {"dress": "darkred"},
    "coat": {"outer": "houndstooth"},
    "pencil-trousers": {"top": "gingham", "trousers": "tan"},
}


def demo_sheet(model: Sketch2Human) -> Image.Image:
    """Drawings above, and below them the people, in swatches and plain colours."""
    people = [
        model.generate(
            DRAWINGS[name], wear={r: SWATCHES.get(v, v) for r, v in wear.items()}, seed=seed
        )
        for seed, (name, wear) in enumerate(OUTFITS.items())
    ]
    return sheet([[images.read(DRAWINGS[name]) for name in OUTFITS], people], 576)
