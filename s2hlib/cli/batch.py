"""`s2h generate` over folders: every sketch with every reference, and a contact sheet."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps
from tqdm import tqdm

from s2hlib import images
from s2hlib.errors import InputError
from s2hlib.pipeline import Sketch2Human
from s2hlib.sheets import sheet

log = logging.getLogger("s2hlib")
ON_SHEET, ACROSS, THUMBNAIL = 200, 10, (160, 320)


def generate_folder(
    model: Sketch2Human, sketch: Path, reference: Path | None, output: Path, options: dict[str, Any]
) -> None:
    """Write SKETCH--REFERENCE.png for each pair. A bad file is reported, and the rest go on."""
    for folder in (sketch, reference):
        if folder and folder.resolve() == output.resolve():
            raise InputError(f"{output}: this folder holds inputs; choose another for the output")
    sketches = _named(sketch)
    references = _named(reference) if reference else {"": None}
    looks = [Path(v) for v in (*options["wear"].values(), options.get("face")) if v]
    images.check_output(output / "contact-sheet.jpg", [sketch, reference, *looks])
    options = options | {"wear": {k: model.wearable(v) for k, v in options["wear"].items()}}
    own_face = options.get("face") == "reference"
    if "face" in options and not own_face:
        options["face"] = model.face(options["face"])
    thumbnails: list[Image.Image] = []
    problems: set[str] = set()

    @contextmanager
    def carrying_on() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if str(error) not in problems:
                log.error("%s", error)
            problems.add(str(error))

    for look, photo in references.items():
        with carrying_on():
            prepared = photo and (model.face if own_face else model.prepare)(photo)
            for shape, drawing in tqdm(sketches.items(), look, disable=None):
                with carrying_on():
                    path = output / (f"{shape}--{look}.png" if look else f"{shape}.png")
                    images.check_output(path, [drawing, photo, *looks])
                    picture = model.generate(drawing, prepared, **options)
                    images.save(picture, path)
                    if len(thumbnails) < ON_SHEET:
                        thumbnails.append(ImageOps.pad(picture, THUMBNAIL, color="white"))
    if thumbnails:
        across = min(len(sketches), ACROSS) if len(sketches) > 1 else ACROSS
        rows = (thumbnails[i : i + across] for i in range(0, len(thumbnails), across))
        images.save(sheet(rows, THUMBNAIL[1]), output / "contact-sheet.jpg")
    if problems:
        raise InputError(f"some pictures are missing from {output}, for the reasons above")


def _named(path: Path) -> dict[str, Path]:
    """A file, or a folder's images, by stem; by whole name where two would share a stem."""
    files = images.listed(path) if path.is_dir() else [path]
    stems = Counter(file.stem.lower() for file in files)
    return {file.stem if stems[file.stem.lower()] == 1 else file.name: file for file in files}
