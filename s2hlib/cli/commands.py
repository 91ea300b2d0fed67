"""One function for each command, called with its parsed arguments."""

import signal
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from s2hlib import images
from s2hlib.cli.batch import generate_folder
from s2hlib.errors import InputError, check_range
from s2hlib.pipeline import LAST_SEED, Sketch2Human
from s2hlib.tuning.reconstruction import Reconstruction


def generate(arguments: Namespace) -> None:
    """`s2h generate`."""
    sketch, reference, output = arguments.sketch, arguments.reference, arguments.output
    model = Sketch2Human.load(arguments.models, face_generator=arguments.face_generator)
    options = _given(arguments, "method", "seed", "fidelity", "size", "face")
    options["tuned"] = arguments.tuned and model.tuned(arguments.tuned)
    if arguments.face_generator and not (
        arguments.face and (arguments.tuned or arguments.method == "latent")
    ):
        raise InputError("--face-generator needs --face and the latent method")
    options |= {"wear": dict(arguments.wear), "scale": dict(arguments.scale)}
    if sketch.is_dir() or (reference and reference.is_dir()):
        if arguments.save_layout:
            raise InputError("--save-layout needs one sketch and one reference, not a folder")
        generate_folder(model, sketch, reference, output, options)
        return
    inputs = [sketch, reference, *map(Path, options["wear"].values())]
    inputs.append(arguments.face and Path(arguments.face))
    images.check_output(output, inputs)
    if arguments.save_layout:
        images.check_output(arguments.save_layout, [output, *inputs], lossless=True)
    layout = model.layout(sketch, options["tuned"])
    picture = model.generate(layout, reference, **options)
    if arguments.save_layout:
        images.save(layout.image(), arguments.save_layout)
    images.save(picture, output)


def tune(arguments: Namespace) -> None:
    """`s2h tune`."""
    photo, output = arguments.photo, arguments.output
    preview = arguments.reconstruction or output.parent / f"{output.stem}-reconstruction.png"
    images.check_output(preview, [photo])

    def show(reconstruction: Reconstruction) -> None:
        images.save(reconstruction.picture, preview)
        tqdm.write(f"{preview} shows the reconstruction: {reconstruction}")

    options = _given(arguments, "variant", "steps", "refine", "pivot", "seed")
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # save, as for Ctrl-C
    try:
        Sketch2Human.load(arguments.models).tune(photo, output, show=show, **options)
    except KeyboardInterrupt:
        print("s2h: stopped; the same command continues from what was saved", file=sys.stderr)
        raise
    finally:
        signal.signal(signal.SIGTERM, usual)
    print(f"wrote {output}; use it with s2h generate SKETCH --tuned {output}")


def sketch(arguments: Namespace) -> None:
    """`s2h sketch`."""
    images.check_output(arguments.output, [arguments.photo])
    images.save(Sketch2Human.load(arguments.models).sketch(arguments.photo), arguments.output)


def parse(arguments: Namespace) -> None:
    """`s2h parse`."""
    images.check_output(arguments.output, [arguments.photo], lossless=True)
    regions = Sketch2Human.load(arguments.models).parse(arguments.photo, arguments.labels)
    images.save(regions, arguments.output)


def sample(arguments: Namespace) -> None:
    """`s2h sample`."""
    people = Sketch2Human.load(arguments.models).sample(
        **_given(arguments, "count", "seed", "truncation")
    )
    for seed, person in enumerate(
        tqdm(people, total=arguments.count, disable=None), arguments.seed
    ):
        images.save(person, arguments.output / f"seed-{seed:04d}.png")


def demo(arguments: Namespace) -> None:
    """`s2h demo`."""
    from s2hlib.demo import demo_sheet

    images.check_output(arguments.output, [])
    images.save(demo_sheet(Sketch2Human.load(arguments.models)), arguments.output)
    print(f"wrote {arguments.output}")


def data(arguments: Namespace) -> None:
    """`s2h data`."""
    from s2hlib.data import people, prepare
    from s2hlib.nets import backbones

    if arguments.photos and not arguments.output:
        raise InputError("your own photos need a folder of their own: add -o DIR")
    folder = arguments.output or people.default_folder()
    photos = images.listed(arguments.photos) if arguments.photos else None
    parser = Sketch2Human.load(arguments.models).parser
    backbones.fetch_all()
    count = (
        prepare.prepare(parser, photos, folder) if photos else prepare.prepare_ccp(parser, folder)
    )
    print(f"{count} people in {folder}")


def train(arguments: Namespace) -> None:
    """`s2h train`."""
    from s2hlib.stages.catalogue import start

    check_range("steps", arguments.steps, 1, 10**9)
    check_range("minutes", arguments.minutes, 0.0, 1e6)
    check_range("seed", arguments.seed, 0, LAST_SEED)
    settings = dict(arguments.set)
    run = start(
        arguments.stage, arguments.output, settings, arguments.data, arguments.fresh, arguments.seed
    )
    run.train(arguments.steps, arguments.minutes, arguments.compile)
    print(f"{arguments.stage} is at step {run.step}; its weights are in {arguments.output}")


def evaluate(arguments: Namespace) -> None:
    """`s2h evaluate`."""
    from s2hlib.experiments.report import report

    model = Sketch2Human.load(arguments.models)
    check_range("count", arguments.count, 1, 20)
    places = arguments.output, arguments.sheets
    print(report(model, arguments.name, arguments.split, *places, count=arguments.count))


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    """The options that were set, so that the Python interface supplies the other defaults."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}
