"""`s2h data`: label photos with the parser, align them, and pack them for training."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from s2hlib import images
from s2hlib.data import ccp, people
from s2hlib.data.schemes import LabelMaps
from s2hlib.device import device_of, has_bfloat16
from s2hlib.errors import InputError
from s2hlib.frame import Frame
from s2hlib.labels import Region
from s2hlib.parsing import Parser, shrunk

log = logging.getLogger("s2hlib")


class Labelled(NamedTuple):
    confidence: float
    body: tuple[bytes, bytes]
    head: tuple[bytes, bytes] | None  # None for a person seen from behind


def prepare_ccp(parser: Parser, folder: Path, height: int = 512) -> int:
    """Pack CCP's training photos. Their own masks are rough, so the parser relabels them all."""
    numbers = ccp.SPLITS["train"] + ccp.SPLITS["unlabelled"]
    return prepare(parser, [ccp.photo_path(number) for number in numbers], folder, 0.1, height)


def prepare(
    parser: Parser | LabelMaps,
    photos: Sequence[Path],
    folder: Path,
    drop: float = 0.0,
    height: int = 512,
) -> int:
    """Pack photos, less the share `drop` that the parser is least sure of. Returns the count.

    A dataset's own label maps can take the parser's place. A file that cannot be used is reported
    and skipped.
    """

    def label(path: Path) -> Labelled | None:
        try:
            return _label(parser, path, height)
        except InputError as error:
            log.warning("skipped %s", error)
            return None

    with ThreadPoolExecutor(2) as pool:  # one decodes and packs while the other runs the network
        found = [p for p in tqdm(pool.map(label, photos), "labelling", len(photos)) if p]
    if not found:
        labelled = " with a usable label map" if isinstance(parser, LabelMaps) else ""
        raise InputError(f"{photos[0].parent}: none of its photos shows a person{labelled}")
    least = np.quantile([person.confidence for person in found], drop)
    kept = [person for person in found if person.confidence >= least]
    people.write(folder, "heads", [person.head for person in kept if person.head])
    people.write(folder, "bodies", [person.body for person in kept])
    return len(kept)


def _label(parser: Parser | LabelMaps, path: Path, height: int) -> Labelled:
    photo = shrunk(images.read(path, "photo"))
    if isinstance(parser, LabelMaps):
        regions, confidence = parser.regions(path, photo.shape[:2]), 1.0
    else:
        on_cpu = device_of(parser.head).type == "cpu"
        with torch.autocast("cpu", torch.bfloat16, on_cpu and has_bfloat16()):
            regions, confidence = parser.parse(photo, parser.find(photo, str(path)), str(path))
    body = people.align(photo, regions, Frame.around(regions), (height, height // 2))
    if (regions == Region.FACE).sum() < 0.008 * (regions > 0).sum():
        return Labelled(confidence, people.encode(body), None)
    head = people.align(photo, regions, Frame.around_head(regions), people.SIZES["heads"])
    return Labelled(confidence, people.encode(body), people.encode(head))
