"""What the notebooks show things with: source code, pictures, diagrams, plots and exercises."""

import inspect
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from IPython import display
from matplotlib.figure import Figure
from PIL import Image

from s2hlib.sheets import sheet


def source(*objects: Any) -> None:
    """Show the library's own code for some functions or classes."""
    text = "\n\n".join(inspect.getsource(each) for each in objects)
    display.display({"text/markdown": f"```python\n{text}```", "text/plain": text}, raw=True)


def show(*rows: Iterable[np.ndarray | Image.Image], height: int = 224) -> None:
    """Show rows of pictures, as one small JPEG."""
    file = io.BytesIO()
    sheet(rows, height).save(file, "jpeg", quality=82)
    display.display(display.Image(file.getvalue(), format="jpeg"))


def plot(figure: Figure) -> None:
    """Show a figure, as a small PNG."""
    drawn, file = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, dpi=90, bbox_inches="tight")
    Image.open(drawn).convert("RGB").quantize(64, Image.Quantize.MAXCOVERAGE).save(file, "png")
    display.display(display.Image(file.getvalue(), format="png"))


def curves(lines: Mapping[str, Sequence[float]], x: str = "step", y: str = "loss") -> None:
    """Plot named sequences against their index."""
    figure = Figure(figsize=(5.5, 2.6))
    axes = figure.subplots()
    for name, values in lines.items():
        axes.plot(values, label=name)
    axes.set(xlabel=x, ylabel=y)
    axes.legend(frameon=False)
    plot(figure)


def diagram(places: Mapping[str, tuple[float, float]], *paths: str) -> None:
    """Draw boxes at (column, row), joined along paths such as "photo > parser > regions".

    A name in square brackets is a network or an operation; any other is data.
    """
    columns, rows = np.max(list(places.values()), axis=0) + 1
    figure = Figure(figsize=(1.45 * columns, 0.75 * rows))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    axes.axis("off")
    boxes = {}
    for name, place in places.items():
        style = {"boxstyle": "round,pad=0.4", "fc": "#cfe3f5" if name[0] == "[" else "#f6f3ec"}
        text = axes.text(*place, name.strip("[]"), ha="center", va="center", size=9, bbox=style)
        boxes[name] = text.get_bbox_patch()
    for path in paths:
        names = path.split(" > ")
        for start, end in zip(names, names[1:], strict=False):
            arrow = {"arrowstyle": "->", "patchA": boxes[start], "patchB": boxes[end]}
            axes.annotate("", places[end], places[start], arrowprops=arrow, zorder=5)
    plot(figure)


def check(answer: Any, wanted: Any, tolerance: float = 1e-4) -> None:
    """Mark an exercise, whose answer is a number, a tensor, an array or a text."""
    if answer is None or answer is Ellipsis:
        print("Not answered yet.")
    elif isinstance(answer, str) or isinstance(wanted, str):
        print("Correct." if str(answer).lower() == str(wanted).lower() else "Not yet.")
    else:
        got, right = (torch.as_tensor(x).detach().cpu().double() for x in (answer, wanted))
        if got.shape != right.shape:
            print(f"Not yet: the shape is {tuple(got.shape)}, and should be {tuple(right.shape)}.")
        elif (gap := (got - right).abs().max().item()) <= tolerance:
            print("Correct.")
        else:
            print(f"Not yet: off by {gap:.3g}.")
