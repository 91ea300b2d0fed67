"""The grammar of `s2h study`, and of what `s2h evaluate` does with pairs."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

COMPARISONS: tuple[str, ...] = (
    "pairs",
    "baselines",
    "encoders",
    "methods",
    "strokes",
    "parts",
    "tuned",
)
COMPARISONS += ("fidelity", "figure-1")


def add_pair_options(add: Callable[..., Any]) -> None:
    """Add to `s2h evaluate`."""
    add("--data", type=Path, metavar="DIR", help="pair the photos in this folder (CCP)")
    add("--export", type=Path, metavar="DIR", help="write the pairs' inputs, for another system")
    add("--images", type=Path, metavar="DIR", help="score another system's results for them")
    add("--baselines", type=Path, metavar="DIR", help="where s2h train put their weights (runs)")
    methods = ("guided", "latent", "tuned", "warp")
    add("--also", nargs="+", choices=methods, default=[], help="export our results too")


def add_study(study: ArgumentParser, assignment: Callable[[str], tuple[str, str]]) -> None:
    """Fill in `s2h study`."""
    actions = study.add_subparsers(dest="action", required=True, metavar="ACTION")
    folder: dict[str, Any] = {"type": Path, "metavar": "DIR", "required": True}

    def action(name: str, summary: str, count: int | None = None) -> Any:
        add = actions.add_parser(name, help=summary, description=summary).add_argument
        add("folder", type=Path, help="the study's own folder")
        if count:
            add("-n", "--count", type=int, default=count, help=f"of each folder, at most ({count})")
            add("--seed", type=int, default=0)
        return add

    add = action("preference", "make Sketch2Human's four-question vote", 50)
    add("--sketches", **folder)
    add("--references", help="named as the sketches are", **folder)
    add(
        "--system",
        type=assignment,
        action="append",
        required=True,
        metavar="NAME=DIR",
        help="one system's results, named likewise; give two or more",
    )

    add = action("realism", "make ClothNet's one-second test: real or generated?", 75)
    add("--real", **folder)
    add("--generated", **folder)

    add = action("run", "take a study in the browser, or go on with it")
    add("participant", help="a name or a code for their answers")
    add("--port", type=int, default=0, help="on this machine (any that is free)")
    add("--no-browser", action="store_true", help="only print the address")

    add = action("tally", "count the answers so far")
    add("--json", action="store_true")
