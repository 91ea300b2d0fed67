"""The Clothing Co-Parsing dataset (Yang, Luo and Lin, CVPR 2014): fetching it and reading it."""

import hashlib
import os
import tempfile
import zipfile
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage
from scipy.io import loadmat
from torch.hub import download_url_to_file

from s2hlib import images
from s2hlib.data.skin import ACCESSORY, ANY_SKIN, ONE_PIECE, SUIT
from s2hlib.errors import InputError
from s2hlib.files import cache_folder
from s2hlib.labels import Region

COMMIT = "fe34fb77721a9973fbae92c05f7f12b664d10110"
URL = f"https://github.com/bearpaw/clothing-co-parsing/archive/{COMMIT}.zip"
DIGEST = "9de8dda1f09a967d761aeddf89fc070d9125f021cf738be96f258d8f11e82c9d"

# Photos 941 to 1004 are reserved. They are in no split, and so are never unpacked or read.
SPLITS = {
    "train": [number for number in range(1, 811) if number != 536],  # 536's mask is empty
    "validation": list(range(811, 851)),
    "test": list(range(851, 941)),
    "unlabelled": list(range(1005, 2099)),
}

NAMES = """null accessories bag belt blazer blouse bodysuit boots bra bracelet cape cardigan clogs
coat dress earrings flats glasses gloves hair hat heels hoodie intimate jacket jeans jumper leggings
loafers necklace panties pants pumps purse ring romper sandals scarf shirt shoes shorts skin skirt
sneakers socks stockings suit sunglasses sweater sweatshirt swimwear t-shirt tie tights top vest
wallet watch wedges"""
_GROUPS = {
    Region.BACKGROUND: "null",
    Region.HAT: "hat",
    Region.HAIR: "hair",
    Region.GLASSES: "glasses sunglasses",
    Region.SHOE: "boots clogs flats heels loafers pumps sandals shoes sneakers wedges",
    Region.TOP: "blouse bra hoodie intimate jumper shirt sweater sweatshirt t-shirt tie top",
    Region.OUTER: "blazer cape cardigan coat jacket vest",
    Region.DRESS: "dress",
    Region.SKIRT: "skirt",
    Region.TROUSERS: "jeans leggings panties pants shorts",
    Region.LEGWEAR: "socks stockings tights",
    Region.BELT: "belt",
    Region.SCARF: "scarf",
    Region.BAG: "bag purse wallet",
    ANY_SKIN: "skin",
    SUIT: "suit",
    ONE_PIECE: "bodysuit romper swimwear",
    ACCESSORY: "accessories bracelet earrings gloves necklace ring watch",
}
_CODE_OF = {name: code for code, names in _GROUPS.items() for name in names.split()}
CODES = np.array([_CODE_OF[name] for name in NAMES.split()], np.uint8)


def files() -> list[str]:
    """Every file that we use, relative to the dataset's folder."""
    photos = [_photo_file(n) for numbers in SPLITS.values() for n in numbers]
    return photos + [_mask_file(n) for s in ("train", "validation", "test") for n in SPLITS[s]]


def folder() -> Path:
    """The dataset's folder: `S2H_DATA`, or else a verified download in the cache."""
    if local := os.environ.get("S2H_DATA"):
        if not (Path(local) / "photos").is_dir():
            raise InputError(f"{local}: S2H_DATA must name a CCP folder, with photos/ inside")
        return Path(local)
    root = cache_folder() / "ccp"
    if not root.exists():
        download(URL, root)
    return root


def download(url: str, root: Path) -> None:
    """Fetch the archive, unpack the files that we use, and keep them if their digest is right."""
    root.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        inner, archive = f"clothing-co-parsing-{COMMIT}", Path(scratch) / "ccp.zip"
        try:
            download_url_to_file(url, str(archive))
            with zipfile.ZipFile(archive) as packed:
                packed.extractall(scratch, [f"{inner}/{file}" for file in files()])
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            advice = "check the network, or set S2H_DATA to a local copy"
            raise InputError(f"{url}: cannot download CCP ({error}); {advice}") from error
        if digest(Path(scratch) / inner) != DIGEST:
            raise InputError(f"{url}: the files differ from the pinned version of CCP")
        (Path(scratch) / inner).rename(root)


def digest(root: Path) -> str:
    """SHA-256 of the contents. GitHub does not promise that the archive's own bytes are stable."""
    total = hashlib.sha256()
    for file in files():
        total.update((root / file).read_bytes())
    return total.hexdigest()


def photo_path(number: int) -> Path:
    """Where a photo is."""
    return folder() / _photo_file(number)


def photo(number: int) -> np.ndarray:
    """A photo, uint8 (H, W, 3)."""
    return images.read(photo_path(number), "photo")


def mask(number: int) -> np.ndarray:
    """The authors' mask (H, W), untouched but for translation into `skin.PARTIAL` labels."""
    path = folder() / _mask_file(number)
    if not path.exists():
        raise InputError(f"{path}: this mask is missing from the CCP folder")
    return CODES[loadmat(path)["groundtruth"]]


def clean(codes: np.ndarray) -> np.ndarray:
    """Drop a rough mask's stray specks, and fill its pinholes from their surroundings."""
    person = codes > 0
    speck = 0.002 * person.sum()
    person &= ~_small_pieces(person, speck)
    holes = _small_pieces(~person, speck / 2)
    nearest = ndimage.distance_transform_edt(~person, return_distances=False, return_indices=True)
    return codes[tuple(nearest)] * (person | holes)


def _small_pieces(mask: np.ndarray, area: float) -> np.ndarray:
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return mask & (stats[:, cv2.CC_STAT_AREA] < area)[pieces]


def _photo_file(number: int) -> str:
    return f"photos/{number:04d}.jpg"


def _mask_file(number: int) -> str:
    return f"annotations/pixel-level/{number:04d}.mat"
