"""Tuning on real photos: the first few are references, and the next few lend their sketches."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image

from s2hlib import images, metrics, sketching
from s2hlib.data import ccp
from s2hlib.experiments import looks, seeing
from s2hlib.experiments.summaries import NINE
from s2hlib.frame import Frame
from s2hlib.labels import GARMENTS, STROKE_COLOURS, STROKE_OF
from s2hlib.layout import Layout
from s2hlib.nets import backbones
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.sheets import sheet
from s2hlib.tuning.config import PAPER, VARIANTS, TuningConfig
from s2hlib.tuning.projection import cropped, window_around
from s2hlib.tuning.session import geometries
from s2hlib.tuning.style import Seen, style_gaps
from s2hlib.weights import place

SIZE = (256, 128)
EACH = 3  # sketches for each reference


class Drawn(NamedTuple):
    """A photo's sketch, and the person that it came from."""

    layout: Layout
    regions: np.ndarray
    owner: Reference
    preview: np.ndarray


def people(model: Sketch2Human, numbers: list[int]) -> list[Reference]:
    """CCP's photos as references."""
    return [model.prepare(ccp.photo_path(number)) for number in numbers]


def drawn(model: Sketch2Human, number: int) -> Drawn:
    """One of CCP's photos as a sketch."""
    photo, regions = model.parser.read(ccp.photo_path(number))
    sketch = STROKE_COLOURS[sketching.extract(model.sketcher, photo, regions)]
    preview = Frame.around(regions).crop(sketch, (512, 256))
    return Drawn(model.layout(sketch), regions, Reference.cut_from(photo, regions), preview)


def _seen(network: backbones.Pyramid, person: Reference) -> Seen:
    picture, masks = person.tensors(SIZE)
    window = window_around(masks[0, 0] == 0)
    return Seen.by(network, cropped(picture, window), cropped(masks, window))


class Judge:
    """Scores pictures against one reference. Tuning never sees through ResNet-18."""

    def __init__(self, model: Sketch2Human, reference: Reference) -> None:
        self.model, self.reference = model, reference
        self.networks = {"VGG": backbones.vgg(), "ResNet": backbones.resnet()}
        self.wanted = {
            name: _seen(place(network, "cpu"), reference).styles()
            for name, network in self.networks.items()
        }

    def __call__(self, picture: Image.Image, sketch: Drawn) -> tuple[dict[str, float], np.ndarray]:
        """The scores of a picture that is parsed afresh, and the picture in its frame.

        One that shows no person has the worst geometry, and no colour or style.
        """
        pixels, reference = np.asarray(picture), self.reference
        if not (found := seeing.regions_in(self.model, pixels)).any():
            nothing = dict.fromkeys(("person found", "mIoU", "silhouette IoU"), 0.0)
            return nothing, Frame.around(sketch.regions).crop(pixels, seeing.SIZE)
        person = Reference.cut_from(pixels, found)
        colours = metrics.colour_errors(pixels, found, reference.photo, reference.regions)
        scores = {
            "person found": 1.0,
            "mIoU": metrics.mean_iou(STROKE_OF[found], STROKE_OF[sketch.regions], NINE),
            "silhouette IoU": metrics.silhouette_iou(found, sketch.regions),
            "garment colour error": float(np.median(list(colours.values()) or [np.nan])),
        }
        for name, network in self.networks.items():
            seen = _seen(network, person)
            areas = seen.masks.sum((0, 2, 3))
            gaps = {
                r: g[1:].square().mean() for r, g in style_gaps(seen, self.wanted[name]).items()
            }
            for part, regions in {"all regions": list(gaps), "garments": GARMENTS}.items():
                kept = [region for region in regions if region in gaps]
                total = sum(areas[region] * gaps[region] for region in kept)
                scores[f"{name} style distance, {part}"] = float(total / areas[kept].sum())
        return scores, person.photo


def means(rows: Iterable[dict[str, float]]) -> dict[str, float]:
    """Each score's mean over the rows that have it."""
    table = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            table[name].append(value)
    return {name: float(np.nanmean(values)) for name, values in table.items()}


def evaluate(
    model: Sketch2Human, numbers: list[int], count: int, variants: list[str], path: Path
) -> dict[str, Any]:
    """Mean scores before tuning and after each variant, and a sheet of them in that order."""
    sketches = [drawn(model, number) for number in numbers[count : count + max(count, EACH)]]
    scores, seconds, rows = defaultdict(list), defaultdict(list), []
    for index, reference in enumerate(people(model, numbers[:count])):
        judge, tunings = Judge(model, reference), {}
        for name in variants:
            tunings[name], spent = looks.tuned(model, reference, VARIANTS[name])
            seconds[name].append(spent)
        rows.append([reference.photo])
        for sketch in (sketches[(index + i) % len(sketches)] for i in range(EACH)):
            rows[-1].append(sketch.preview)
            for name, tuned in {"untuned": None, **tunings}.items():
                size = len(sketch.regions)
                picture = model.generate(sketch.layout, reference, "latent", size=size, tuned=tuned)
                row, framed = judge(picture, sketch)
                scores[name].append(row)
                rows[-1].append(framed)
        images.save(sheet(rows, 384), path)
    figures: dict[str, Any] = {"references": count, "pictures": len(scores["untuned"])}
    for name, found in scores.items():
        each = [means(found[start : start + EACH]) for start in range(0, len(found), EACH)]
        distances = [row.get("VGG style distance, garments") for row in each]
        figures[name] = means(found) | {"VGG garment distance by reference": distances}
        if name in seconds:
            figures[name]["CPU seconds"] = float(np.median(seconds[name]))
    return figures


def reconstruction(model: Sketch2Human, numbers: list[int], path: Path) -> dict[str, Any]:
    """Mean LPIPS to the photo after the encoder, after refinement, and after pivotal tuning."""
    after = {"encoder": 0, "refined": PAPER.refine_steps}
    after["pivoted"] = PAPER.refine_steps + PAPER.pivot_steps
    errors, rows = defaultdict(list), []
    for reference in people(model, numbers):
        session = model.tuning(reference, PAPER)
        found = {0: session.reconstruction()}
        for step, _ in enumerate(session.tuning.project(), 1):
            if step in after.values():
                found[step] = session.reconstruction()
        for name, step in after.items():
            errors[name].append(found[step].errors)
        rows.append([each.picture for each in found.values()])
    images.save(sheet(rows, 384), path)
    return {"photos": len(numbers)} | {name: means(each) for name, each in errors.items()}


def speed(model: Sketch2Human) -> dict[str, Any]:
    """The cached and the plain loop take steps in turn, on one reference of our own making.

    Each is timed, with the filling of its cache, until its mean loss over one round of the
    geometries is as low as the worse of the two ever gets.
    """
    wear = {"top": SWATCHES["floral"], "trousers": SWATCHES["denim"]}
    reference, config = (
        model.prepare(model.generate(DRAWINGS["trousers"], wear=wear)),
        TuningConfig(),
    )
    codes, loops = geometries(model.latent, config.geometries, config.seed), {}
    model.tuning(reference, replace(config, steps=1)).run()  # or the first loop pays for imports
    for name in ("cached", "plain"):
        tuning = model.tuning(reference, replace(config, cached=name == "cached")).tuning
        loops[name] = tuning.tune(codes, tuning.teachers())
    losses, seconds = defaultdict(list), defaultdict(list)
    for _ in range(config.steps):
        for name, loop in loops.items():
            start = time.process_time()
            losses[name].append(float(sum(next(loop).values())))
            seconds[name].append(time.process_time() - start)
    window = np.ones(config.geometries) / config.geometries
    smooth = {name: np.convolve(values, window, "valid") for name, values in losses.items()}
    goal = max(values.min() for values in smooth.values())
    figures: dict[str, Any] = {"threads": torch.get_num_threads(), "loss": float(goal)}
    for name, values in smooth.items():
        steps = int(np.argmax(values <= goal)) + config.geometries
        figures[name] = {"steps": steps, "CPU seconds": sum(seconds[name][:steps])}
    return figures | {
        "speed-up": figures["plain"]["CPU seconds"] / figures["cached"]["CPU seconds"]
    }
