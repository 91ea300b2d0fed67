"""Other datasets' label maps, as our regions.

The same index means different things in each: 5 is a skirt in ATR, upper clothes in LIP, and
trousers in DeepFashion-MultiModal. No map says which it follows, so the user has to.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from s2hlib.data import skin
from s2hlib.errors import InputError
from s2hlib.frame import Size, resize_labels
from s2hlib.labels import Region

_NAMES = {
    "atr": """background hat hair sunglasses upper-clothes skirt pants dress belt left-shoe
        right-shoe face left-leg right-leg left-arm right-arm bag scarf""",
    "lip": """background hat hair glove sunglasses upper-clothes dress coat socks pants jumpsuits
        scarf skirt face left-arm right-arm left-leg right-leg left-shoe right-shoe""",
    "deepfashion-multimodal": """background top outer skirt dress pants leggings headwear eyeglass
        neckwear belt footwear bag hair face skin ring wrist-wearing socks gloves necklace rompers
        earrings tie""",
}
SCHEMES = {scheme: names.split() for scheme, names in _NAMES.items()}
_GROUPS = {
    Region.HAT: "headwear",
    Region.GLASSES: "sunglasses eyeglass",
    Region.ARM: "left-arm right-arm glove gloves",
    Region.LEG: "left-leg right-leg",
    Region.SHOE: "left-shoe right-shoe footwear",
    Region.TOP: "upper-clothes tie",
    Region.OUTER: "coat",
    Region.DRESS: "jumpsuits rompers",
    Region.TROUSERS: "pants",
    Region.LEGWEAR: "socks leggings",
    Region.SCARF: "neckwear",
    skin.ANY_SKIN: "skin",
    skin.ACCESSORY: "ring wrist-wearing necklace earrings",
}
_CODE_OF = {region.name.lower(): int(region) for region in Region} | {
    name: code for code, names in _GROUPS.items() for name in names.split()
}


def translate(labels: np.ndarray, scheme: str) -> np.ndarray:
    """A map (H, W) of a scheme's indices to one of `Region`. Jewellery joins what it lies on."""
    codes = np.array([_CODE_OF[name] for name in SCHEMES[scheme]], np.uint8)[labels]
    bare, face = codes == skin.ANY_SKIN, codes == Region.FACE
    if bare.any():
        split = skin.split_skin(np.where(face, skin.ANY_SKIN, codes).astype(np.uint8))
        split[np.isin(split, (Region.FACE, skin.JAW))] = Region.TORSO_SKIN  # the face is known
        codes[bare] = split[bare]
    for code in sorted(set(np.unique(codes)) - set(Region)):  # in doubt: take the nearest
        allowed = skin.PARTIAL[code]
        if (known := np.isin(codes, allowed)).any():
            nearest = ndimage.distance_transform_edt(~known, None, False, True)
            codes = np.where(codes == code, codes[tuple(nearest)], codes)
        else:
            codes[codes == code] = allowed[0]
    return codes


@dataclass(frozen=True)
class LabelMaps:
    """A folder with `NAME.png` or `NAME_segm.png` for the photo `NAME.jpg`."""

    folder: Path
    scheme: str

    def __post_init__(self) -> None:
        if self.scheme not in SCHEMES:
            raise InputError(f"{self.scheme}: unknown scheme; choose from {', '.join(SCHEMES)}")
        if not self.folder.is_dir():
            raise InputError(f"{self.folder}: no such folder of label maps")

    def path(self, photo: Path) -> Path | None:
        """Where a photo's map is, if it has one."""
        paths = (self.folder / f"{photo.stem}{end}.png" for end in ("_segm", ""))
        return next((path for path in paths if path.is_file()), None)

    def regions(self, photo: Path, size: Size) -> np.ndarray:
        """The region map of a photo, at `size`."""
        if (path := self.path(photo)) is None:
            raise InputError(f"{photo}: it has no label map in {self.folder}")
        try:
            with Image.open(path) as image:
                labels = np.asarray(image)
        except (OSError, Image.DecompressionBombError) as error:
            raise InputError(f"{path}: not a readable image") from error
        if labels.ndim == 3 and (labels[..., :3] == labels[..., :1]).all():
            labels = labels[..., 0]
        if labels.ndim != 2 or labels.dtype.kind not in "ui":
            raise InputError(f"{path}: holds colours, not indices; use a palette or grey PNG")
        if labels.max() >= len(SCHEMES[self.scheme]):
            raise InputError(f"{path}: {self.scheme} has no label {labels.max()}; check --scheme")
        if abs(labels.shape[0] * size[1] / (labels.shape[1] * size[0]) - 1) > 0.02:
            raise InputError(f"{path}: its shape differs from its photo's")
        regions = translate(labels, self.scheme) if labels.any() else labels
        if not regions.any():
            raise InputError(f"{path}: it labels nobody")
        return resize_labels(regions, size)
