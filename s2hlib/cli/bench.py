"""`s2h bench`."""

import shlex
from argparse import Namespace

from s2hlib import results
from s2hlib.device import best_device
from s2hlib.errors import InputError, check_range
from s2hlib.experiments import bench as experiment
from s2hlib.experiments import interfaces
from s2hlib.fitting.folder import choose_models
from s2hlib.pipeline import Sketch2Human
from s2hlib.stylegan.generator import Generator


def bench(arguments: Namespace) -> None:
    """Print the times, and write them to `--output` if that is given."""
    check_range("batch", arguments.batch, 2, 256)
    check_range("repeats", arguments.repeats, 1, 1000)
    if arguments.output and arguments.output.suffix != ".json":
        raise InputError(f"{arguments.output}: the name must end in .json")
    if arguments.what == "interfaces":
        check_range("count", arguments.count, 1, 10**5)
        if arguments.generator:
            raise InputError("--generator is for the synthesis benchmark")
        result = interfaces.bench(Sketch2Human.load(), arguments.count, arguments.only)
        print(interfaces.table(result))
    else:
        if arguments.only:
            raise InputError("--only is for the interfaces benchmark")
        if arguments.generator:
            models = choose_models(None, arguments.generator, "cpu")
            generator = models.load(Generator, "generator")
        else:
            generator = experiment.random_generator()
        result = experiment.bench(generator, best_device(), arguments.batch, arguments.repeats)
        print(experiment.table(result))
    if arguments.output:
        words = ["s2h", "bench", arguments.what]
        words += ["-n", str(arguments.count)] if arguments.what == "interfaces" else []
        words += ["--only", *arguments.only] if arguments.only else []
        results.write(arguments.output, shlex.join(words), result)
