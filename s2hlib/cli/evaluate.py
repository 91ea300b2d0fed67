"""`s2h evaluate`: check the options, run one experiment, and write its figures down."""

import shlex
from argparse import Namespace
from pathlib import Path

from s2hlib import results
from s2hlib.errors import InputError, check_range
from s2hlib.experiments import outside
from s2hlib.experiments.report import EXPERIMENTS, Request, report
from s2hlib.pipeline import Sketch2Human

COUNTS = {name: experiment.count for name, experiment in EXPERIMENTS.items()}


def check(arguments: Namespace) -> None:
    """Refuse options that the named experiment would ignore."""
    name, experiment = arguments.name, EXPERIMENTS[arguments.name]
    if (arguments.images or arguments.export) and "images" not in experiment.options:
        raise InputError(f"{name}: --images and --export go only with pairs")
    if arguments.also and not arguments.export:
        raise InputError("--also needs --export")
    for option in ("data", "generator", "baselines"):
        if getattr(arguments, option) and option not in experiment.options:
            raise InputError(f"{name}: this experiment does not take --{option}")
    if name == "figure-1" and (arguments.count or not arguments.data):
        raise InputError("figure-1 needs --data DIR with the paper's pictures, and takes no -n")
    if arguments.count is not None:
        check_range("count", arguments.count, 1, experiment.most)


def evaluate(model: Sketch2Human, arguments: Namespace) -> None:
    """Run the named experiment, and write and print its JSON. Or only `--export` its inputs."""
    name = arguments.name
    options = ("split", "data", "images", "baselines")
    given = {option: value for option in options if (value := getattr(arguments, option))}
    request = Request(model, name, arguments.sheets, arguments.count or COUNTS[name], **given)
    if arguments.export:
        photos, count, real = request.chosen
        outside.export(model, photos, count, real, arguments.export, arguments.also)
        print(f"{len(photos[:count])} pairs in {arguments.export}")
        return
    command, stem = described(arguments)
    path = arguments.output / f"{stem}.json"
    print(results.write(path, command, report(request), EXPERIMENTS[name].digits))


def described(arguments: Namespace) -> tuple[str, str]:
    """The command, without the user's paths, and a name for its file that is this run's alone."""
    name, heeded = arguments.name, EXPERIMENTS[arguments.name].options
    words, stem = ["s2h", "evaluate", name], [name]
    if name == "figure-1":
        words += ["--data", "DIR"]
    elif "split" in heeded and not arguments.data:
        words += ["--split", arguments.split]
        stem += [] if arguments.split == "test" else [arguments.split]
    for option in ("images", "data", "models", "generator"):
        if (path := getattr(arguments, option)) and f"--{option}" not in words:
            words += [f"--{option}", Path(path).resolve().name]
            stem.append(words[-1])
    if "count" in heeded and arguments.count not in (None, COUNTS[name]):
        words += ["-n", str(arguments.count)]
        stem.append(str(arguments.count))
    return shlex.join(words), "-".join(stem)
