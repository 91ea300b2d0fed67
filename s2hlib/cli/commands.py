"""One function for each command, called with its parsed arguments."""

import signal
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from s2hlib import images
from s2hlib.cli import clothnet
from s2hlib.cli.batch import generate_folder
from s2hlib.errors import InputError
from s2hlib.outfits import as_separates
from s2hlib.pipeline import Sketch2Human
from s2hlib.tuning.reconstruction import Reconstruction


def generate(arguments: Namespace) -> None:
    """`s2h generate`."""
    sketch, reference, output = arguments.sketch, arguments.reference, arguments.output
    model = Sketch2Human.load(
        arguments.models, face_generator=arguments.face_generator, generator=arguments.generator
    )
    if arguments.generator and arguments.method == "guided":
        raise InputError("--generator needs the latent method")
    options = _given(arguments, "method", "seed", "fidelity", "size", "face")
    options["tuned"] = arguments.tuned and model.tuned(arguments.tuned)
    if arguments.face_generator and not (
        arguments.face and (arguments.tuned or arguments.generator or arguments.method == "latent")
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
        worn = replace(layout, regions=as_separates(layout.regions, options["wear"]))
        images.save(worn.image(), arguments.save_layout)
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
        Sketch2Human.load(arguments.models, generator=arguments.generator).tune(
            photo, output, show=show, **options
        )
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
    if arguments.model == "clothnet":
        clothnet.sample(arguments)
        return
    clothnet.refuse_options(arguments)
    people = Sketch2Human.load(arguments.models, generator=arguments.generator).sample(
        **_given(arguments, "count", "seed", "truncation")
    )
    for seed, person in enumerate(
        tqdm(people, total=arguments.count, disable=None), arguments.seed
    ):
        images.save(person, arguments.output / f"seed-{seed:04d}.png")


def dataset(arguments: Namespace) -> None:
    """`s2h dataset`."""
    clothnet.dataset(arguments)


def demo(arguments: Namespace) -> None:
    """`s2h demo`."""
    from s2hlib.demo import demo_sheet

    images.check_output(arguments.output, [])
    images.save(demo_sheet(Sketch2Human.load(arguments.models)), arguments.output)
    print(f"wrote {arguments.output}")


def data(arguments: Namespace) -> None:
    """`s2h data`."""
    from s2hlib.cli.data import data

    data(arguments)


def train(arguments: Namespace) -> None:
    """`s2h train`."""
    from s2hlib.cli.train import train

    train(arguments)


def bench(arguments: Namespace) -> None:
    """`s2h bench`."""
    from s2hlib.cli.bench import bench

    bench(arguments)


def evaluate(arguments: Namespace) -> None:
    """`s2h evaluate`."""
    from s2hlib.cli.evaluate import check, evaluate

    check(arguments)
    evaluate(Sketch2Human.load(arguments.models, generator=arguments.generator), arguments)


def study(arguments: Namespace) -> None:
    """`s2h study`."""
    from s2hlib.cli.study import study

    study(arguments)


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    """The options that were set, so that the Python interface supplies the other defaults."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}
