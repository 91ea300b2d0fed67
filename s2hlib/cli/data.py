"""`s2h data`."""

import logging
from argparse import Namespace
from pathlib import Path

from s2hlib.data import people, prepare
from s2hlib.data.schemes import SCHEMES, LabelMaps
from s2hlib.errors import InputError
from s2hlib.folders import readable
from s2hlib.nets import backbones
from s2hlib.pipeline import Sketch2Human

log = logging.getLogger("s2hlib")


def data(arguments: Namespace) -> None:
    """Pack CCP or a folder of photos, with the parser's regions or the dataset's own."""
    if arguments.photos and not arguments.output:
        raise InputError("your own photos need a folder of their own: add -o DIR")
    if (arguments.labels or arguments.scheme) and not (
        arguments.labels and arguments.scheme and arguments.photos
    ):
        raise InputError(f"label maps need PHOTOS, --labels DIR and --scheme {'|'.join(SCHEMES)}")
    with readable(arguments.photos) as photos:
        _pack(photos, arguments)


def _pack(photos: list[Path], arguments: Namespace) -> None:
    folder, height = arguments.output or people.default_folder(), arguments.height
    if arguments.labels:
        maps = LabelMaps(arguments.labels, arguments.scheme)
        if not (paired := [photo for photo in photos if maps.path(photo)]):
            raise InputError(f"{maps.folder}: no map here is named after a photo, as NAME.png")
        if len(paired) < len(photos):
            log.warning("skipped %d photos without a label map", len(photos) - len(paired))
        backbones.fetch_all()
        count = prepare.prepare(maps, paired, folder, height=height)
    else:
        parser = Sketch2Human.load(arguments.models).parser
        backbones.fetch_all()
        if photos:
            count = prepare.prepare(parser, photos, folder, height=height)
        else:
            count = prepare.prepare_ccp(parser, folder, height)
    print(f"{count} people in {folder}")
