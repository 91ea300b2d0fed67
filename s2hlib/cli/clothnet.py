"""The commands that draw on ClothNet: `s2h sample --model clothnet` and `s2h dataset`."""

from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from s2hlib import images, synthetic
from s2hlib.clothnet.labels import PART_COLOURS
from s2hlib.clothnet.model import TRUNCATION, ClothNet, Person
from s2hlib.clothnet.poses import silhouette
from s2hlib.device import LAST_SEED
from s2hlib.errors import InputError, check_range
from s2hlib.folders import readable
from s2hlib.pipeline import Sketch2Human

EXTRAS = {"labels": Person.labels, "regions": Person.regions, "drawing": Person.drawing}


def sample(arguments: Namespace) -> None:
    """Write `seed-N.png` for each person, and `seed-N-KIND.png` for whatever else is asked for."""
    check_range("count", arguments.count, 1, 10**6)
    check_range("seed", arguments.seed, 0, LAST_SEED - arguments.count + 1)
    if arguments.generator:
        raise InputError("--generator needs --model stylegan")
    model, pose = ClothNet.load(arguments.models), None
    if arguments.pose or arguments.body:
        parts = silhouette(arguments.pose or "standing", dict(arguments.body))
        pose = PART_COLOURS[parts]
    truncation = TRUNCATION if arguments.truncation is None else arguments.truncation
    inputs = [Path(arguments.pose)] if arguments.pose else []
    for seed in tqdm(range(arguments.seed, arguments.seed + arguments.count), disable=None):
        person = model.sample(seed, pose, dict(arguments.colour), truncation, not arguments.plain)
        files = {"": person.picture} | {f"-{kind}": EXTRAS[kind](person) for kind in arguments.also}
        paths = [arguments.output / f"seed-{seed:04d}{ending}.png" for ending in files]
        for path in paths:
            images.check_output(path, inputs)
        for path, picture in zip(paths, files.values(), strict=True):
            images.save(picture, path)


def refuse_options(arguments: Namespace) -> None:
    """For another model, which would silently ignore ClothNet's options."""
    for option in ("pose", "body", "colour", "plain", "also"):
        if getattr(arguments, option):
            raise InputError(f"--{option} needs --model clothnet")


def dataset(arguments: Namespace) -> None:
    """`s2h dataset`."""
    model, folder, count = Sketch2Human.load(arguments.models), arguments.output, arguments.count
    with readable(arguments.references) as references, readable(arguments.backgrounds) as scenes:
        synthetic.write_dataset(
            model, folder, count, arguments.source, arguments.seed, references, scenes
        )
        print(f"{count} people in {folder}")
