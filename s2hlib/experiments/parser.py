"""The parser against CCP's own, untouched masks."""

from typing import Any

import numpy as np
from tqdm import tqdm

from s2hlib import metrics
from s2hlib.data import ccp, skin
from s2hlib.labels import GARMENTS, SKIN, Region
from s2hlib.parsing import Parser

# The classes that CCP really labels. Bags and jewellery are "other": never right as one of these.
CLASSES = {
    "background": (Region.BACKGROUND,),
    "other": (Region.BAG, skin.ACCESSORY),
    "hair": (Region.HAIR,),
    "skin": (*SKIN, skin.ANY_SKIN),
    "garment": (*GARMENTS, Region.LEGWEAR, Region.BELT, Region.SCARF, skin.SUIT, skin.ONE_PIECE),
    "shoe": (Region.SHOE,),
    "hat": (Region.HAT,),
    "glasses": (Region.GLASSES,),
}
CLASS_OF = np.zeros(len(skin.PARTIAL), np.uint8)
for _index, _codes in enumerate(CLASSES.values()):
    CLASS_OF[list(_codes)] = _index


def scores(counts: np.ndarray) -> dict[str, Any]:
    """Person IoU, and IoU by class, from a confusion matrix over `CLASSES`."""
    by_class = dict(list(zip(CLASSES, metrics.class_ious(counts).tolist(), strict=True))[2:])
    return {
        "person IoU": float(counts[1:, 1:].sum() / (counts.sum() - counts[0, 0])),
        "mIoU": float(np.nanmean(list(by_class.values()))),
        "IoU by class": by_class,
    }


def evaluate(parser: Parser, numbers: list[int]) -> dict[str, Any]:
    """Scores with pixels pooled over whole photos, at their own size."""
    counts = [
        metrics.confusion(CLASS_OF[parser(ccp.photo(n))], CLASS_OF[ccp.mask(n)], len(CLASSES))
        for n in tqdm(numbers, "parser")
    ]
    return scores(np.sum(counts, 0))
