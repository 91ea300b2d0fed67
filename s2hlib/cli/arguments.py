"""The command line's grammar."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any, NoReturn

from s2hlib.cli.evaluation_arguments import COMPARISONS, add_pair_options, add_study

STAGES = """parser, sketcher, generator, polish, mapping, sketch-encoder, layout, renderer,
retoucher, clothnet-latent, clothnet-conditional, clothnet-portray, head-generator, head-polish,
head-mapping, or a baseline: psp, e4e, cocosnet, encoder-start, encoder-l2, encoder-lpips,
encoder-l2-lpips, encoder-all"""
VARIANTS = "cloth, paper, or one of Figure 12's: single-image, mix, mix-dice, full-layer"
CLOTHNET = ("clothnet", "clothnet-baselines", "clothnet-transfer")
TUNING = ("tuning", "tuning-variants", "tuning-speed", "reconstruction", "montage")


class BriefParser(ArgumentParser):
    """Reports a mistake in one line, without the whole usage text."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see {self.prog} --help\n")


def assignment(text: str) -> tuple[str, str]:
    """NAME=VALUE."""
    name, _, value = text.partition("=")
    if not (name and value):
        raise ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def factor(text: str) -> tuple[str, float]:
    """NAME=NUMBER."""
    name, value = assignment(text)
    return name, float(value)


def parser() -> ArgumentParser:
    """The parser of `s2h` and all its commands."""
    top = BriefParser(prog="s2h", description="A sketch sets the shape, a photo sets the look.")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    repeated: dict[str, Any] = {"action": "append", "default": []}

    def command(name: str, summary: str, output: str, default: str | None = None) -> Any:
        new = commands.add_parser(name, help=summary, description=summary)
        new.add_argument(
            "-o",
            "--output",
            type=Path,
            default=default,
            required=default is None and name not in ("data", "bench"),
            help=output,
        )
        if name in ("generate", "tune", "sample", "train", "bench", "evaluate"):
            what = "an official .pkl checkpoint, or a folder from s2h train fit"
            new.add_argument("--generator", type=Path, metavar="FILE", help=what)
        if name not in ("train", "bench"):
            new.add_argument(
                "--models", metavar="DIR", help="prefer the weight files in this folder"
            )
        return new.add_argument

    add = command("generate", "dress a drawing", "the picture; a folder if an input is one")
    add("sketch", type=Path, help="a drawing, a region map, or a folder of them")
    add("--reference", type=Path, metavar="PHOTO", help="the look: a photo, or a folder of them")
    add("--method", choices=("guided", "latent"), help="latent is the paper's (guided)")
    add("--seed", type=int, default=0)
    add(
        "--wear",
        type=assignment,
        metavar="REGION=IMAGE",
        help="a photo, swatch or colour",
        **repeated,
    )
    add("--scale", type=factor, metavar="REGION=FACTOR", help="resize a print", **repeated)
    add("--fidelity", type=float, help="0: plausible proportions, 1: the literal drawing (0.3)")
    add("--size", type=int, metavar="PIXELS", help="the picture's height")
    add("--save-layout", type=Path, metavar="FILE", help="also write the drawing's region map")
    add("--tuned", type=Path, metavar="FILE", help="the look from s2h tune, by the latent method")
    add("--face", metavar="PHOTO", help="take the face from this photo, or from the `reference`")
    add("--face-generator", type=Path, metavar="FILE", help="an FFHQ checkpoint for latent --face")

    add = command("tune", "tune the generator to one photo's look", "a .safetensors file")
    add("photo", type=Path)
    add("--variant", help=f"{VARIANTS} (cloth)")
    add("--steps", type=int, metavar="N", help="steps of the paper's Equation 2 (60)")
    add("--refine", type=int, metavar="N", help="first fit the code to the photo for N steps")
    add("--pivot", type=int, metavar="N", help="then the generator around that code for N steps")
    add("--seed", type=int, default=0, help="picks the figures to train on")
    add("--reconstruction", type=Path, metavar="FILE", help="the photo rebuilt (beside the output)")

    add = command("sketch", "photo to semantic sketch", "the sketch")
    add("photo", type=Path)

    add = command("parse", "photo to region map", "the map, a palette PNG")
    add("photo", type=Path)
    add(
        "--labels",
        choices=("regions", "paper"),
        default="regions",
        help="ours, or the paper's nine",
    )

    add = command("sample", "random people from the generator", "a folder")
    add("-n", "--count", type=int, default=8)
    add("--model", choices=("stylegan", "clothnet"), default="stylegan")
    add("--seed", type=int, default=0, help="the first person's")
    add("--truncation", type=float, help="lower is safer, higher more varied (0.9; clothnet 0.8)")
    add("--pose", help="clothnet: a pose's name, a six-part silhouette or a region map")
    add("--body", type=factor, metavar="NAME=NUMBER", help="such as weight=0.5", **repeated)
    add("--colour", type=assignment, metavar="REGION=COLOUR", help="such as top=navy", **repeated)
    add("--plain", action="store_true", help="leave the other colours to the network")
    add("--also", choices=("labels", "regions", "drawing"), help="write this too", **repeated)

    add = command("dataset", "labelled synthetic people on random backgrounds", "a folder")
    add("-n", "--count", type=int, default=1000)
    add("--source", choices=("clothnet", "guided"), default="clothnet", help="who paints them")
    add("--references", type=Path, metavar="DIR", help="photos for the guided source to copy")
    add("--backgrounds", type=Path, metavar="DIR", help="pictures to stand in (random shapes)")
    add("--seed", type=int, default=0, help="the first person's")

    add = command("demo", "a picture from the shipped samples", "the picture", "out/demo.png")

    add = command("data", "prepare CCP, or your own photos, for training", "a folder (the cache)")
    add("photos", type=Path, nargs="?", help="a folder of full-body photos (CCP)")
    add("--labels", type=Path, metavar="DIR", help="the photos' label maps, in place of the parser")
    add(
        "--scheme", choices=("atr", "lip", "deepfashion-multimodal"), help="what their indices mean"
    )
    add("--height", type=int, choices=(512, 1024), default=512, help="of the packed pictures")

    add = command("train", "train a model, or resume its run", "the runs' folder (runs)", "runs")
    add("stage", help=f"{STAGES}; or fit, for all that a --generator needs")
    add("--preset", choices=("cpu", "shhq", "deepfashion"), help="named settings and steps")
    add("--accumulate", type=int, default=1, metavar="N", help="batches in each process's step")
    add("--data", type=Path, metavar="DIR", help="a folder made by s2h data (CCP)")
    add("--steps", type=int, help="stop at this step (the preset's, or 20000)")
    add("--minutes", type=float, default=1e6, help="or after this long")
    add(
        "--set", type=assignment, metavar="NAME=VALUE", help="change the stage's config", **repeated
    )
    add("--seed", type=int, default=0)
    add("--fresh", action="store_true", help="start from random weights, not the shipped ones")
    add("--compile", action="store_true", help="use torch.compile: worth it on a GPU")

    add = command("bench", "time synthesis, or every interface", "also write this JSON file")
    add("what", nargs="?", choices=("synthesis", "interfaces"), default="synthesis")
    add("-n", "--count", type=int, default=100, help="pictures in the interfaces' folder run (100)")
    add("--only", nargs="+", default=[], metavar="WORD", help="interfaces' rows with such a word")
    add("--batch", type=int, default=4)
    add("--repeats", type=int, default=3)

    add = command(
        "evaluate", "measure the models", "a folder for the JSON (data/results)", "data/results"
    )
    names = ("parser", "reader", "cuts", *COMPARISONS, "speed", *TUNING, *CLOTHNET)
    add("name", nargs="?", choices=names, default="pairs")
    add("-n", "--count", type=int, help="pairs, or references for tuning and montage (8)")
    add("--split", choices=("test", "validation"), default="test")
    add("--sheets", type=Path, default="out", metavar="DIR", help="where pictures go (out)")
    add_pair_options(add)

    add_study(commands.add_parser("study", help="make, take and tally a user study"), assignment)
    return top
