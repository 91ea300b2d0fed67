"""Sections 5.1 to 5.3: reconstruction, the walk, conditional samples, neighbours and colours."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from s2hlib import images
from s2hlib.clothnet.body import POSES
from s2hlib.clothnet.corpus import Corpus
from s2hlib.clothnet.labels import LABEL_COLOURS, LABELS, NAMES, PART_COLOURS, Part
from s2hlib.clothnet.model import ClothNet
from s2hlib.clothnet.sketch import SketchModule
from s2hlib.device import device_of, one_hot, to_pictures
from s2hlib.experiments.clothnet import measures
from s2hlib.labels import GARMENTS, Region
from s2hlib.metrics import median_lab
from s2hlib.pipeline import Sketch2Human
from s2hlib.sheets import sheet

TRAINING_PHOTOS = 200  # that Table 1 scores
SAMPLES = 32
OUTFITS = 8  # that are drawn for each body


@torch.no_grad()
def evaluate(model: Sketch2Human, train: Corpus, test: Corpus, sheets: Path) -> dict[str, Any]:
    """The figures, and the sheets `clothnet-*.png`."""
    clothnet = ClothNet(model.models)
    people = [clothnet.sample(seed) for seed in range(SAMPLES)]
    _save(sheets, "full", *np.array([p.picture for p in people]).reshape(2, -1, 256, 128, 3))
    table = {
        f"{name}, {part}": reconstruction(module, corpus, count)
        for name, module in (("latent", clothnet.latent), ("conditional", clothnet.conditional))
        for part, corpus, count in (("train", train, TRAINING_PHOTOS), ("held out", test, None))
    }
    known = train.sketches.numpy()
    return {
        "faces kept": float(train.kept.float().mean()),
        "reconstruction": table,
        "variance on the first axis": _walk(clothnet, test, sheets),
        "held-out bodies": _dress(clothnet, test.silhouettes.numpy(), known, sheets, "body"),
        "named poses": _dress(
            clothnet, np.stack([body.draw() for body in POSES.values()]), known, sheets, "poses"
        ),
        "agreement with the nearest training sketch": {
            name: float(np.mean([measures.nearest(sketch, known)[1] for sketch in sketches]))
            for name, sketches in (
                ("samples", [person.sketch for person in people]),
                ("held-out photos", test.sketches.numpy()),
            )
        },
        "colour error": _colours(clothnet, test, sheets),
    }


def reconstruction(module: SketchModule, corpus: Corpus, count: int | None) -> dict[str, Any]:
    """A row of Table 1, for the first `count` sketches, each decoded from its μ."""
    truth, decoded, device = corpus.sketches[:count], [], device_of(module)
    for index in torch.arange(len(truth)).split(8):
        parts = None
        if module.config.conditional:
            parts = one_hot(corpus.silhouettes[index].to(device), len(Part))
        z = module.code(one_hot(truth[index].to(device), len(LABELS)), parts)
        decoded.append(_labels(module(z, parts)))
    counts = measures.square_confusion(np.concatenate(decoded), truth.numpy(), len(LABELS))
    each = 2 * counts.diagonal() / np.maximum(counts.sum(0) + counts.sum(1), 1)
    return measures.table_row(counts) | {"F1 by label": dict(zip(NAMES, each, strict=True))}


def _walk(clothnet: ClothNet, test: Corpus, sheets: Path) -> float:
    chunks = test.sketches.to(clothnet.models.device).split(8)
    codes = torch.cat([clothnet.latent.code(one_hot(chunk, len(LABELS))) for chunk in chunks])
    path, share = measures.walk(codes.cpu())
    _save(sheets, "walk", LABEL_COLOURS[_labels(clothnet.latent(path.to(codes.device)))])
    return share


def _dress(
    clothnet: ClothNet, bodies: np.ndarray, known: np.ndarray, sheets: Path, name: str
) -> dict[str, float]:
    """Eight samples on each body, with new seeds each time. The sheet is Figure 7."""
    covered, kinds, rows = [], [], []
    for index, body in enumerate(bodies):
        seeds = range(OUTFITS * index, OUTFITS * (index + 1))
        parts = one_hot(torch.as_tensor(body, device=clothnet.models.device)[None], len(Part))
        codes = torch.cat([clothnet.draw(seed, True)[0] for seed in seeds])
        sketches = _labels(clothnet.conditional(codes, parts))
        covered.append([measures.coverage(sketch, body) for sketch in sketches])
        kinds.append(len(set(map(measures.outfit, sketches))))
        if index < len(POSES):
            colours = torch.cat([clothnet.draw(seed, True)[1] for seed in seeds])
            pictures = to_pictures(clothnet(codes, parts, colours)[0])
            neighbour = known[measures.nearest(sketches[-1], known)[0]]
            rows.append([PART_COLOURS[body], *pictures, *LABEL_COLOURS[[sketches[-1], neighbour]]])
    _save(sheets, name, *rows)
    return {
        "coverage": float(np.mean(covered)),
        "coverage of the worst body": float(np.mean(covered, 1).min()),
        "kinds of outfit in eight": float(np.mean(kinds)),
        "share of bodies with three kinds or more": float(np.mean(np.array(kinds) >= 3)),
    }


def _colours(clothnet: ClothNet, test: Corpus, sheets: Path) -> dict[str, float]:
    """Figure 8. The median CIE76 distance of garments from random colours, asked for or not."""
    rng, device = np.random.default_rng(0), clothnet.models.device
    errors: dict[str, list[float]] = {"with cues": [], "without": []}
    columns = []
    for sketch in test.sketches.numpy():
        wanted = rng.integers(20, 236, (len(Region), 3), np.uint8)
        cues = torch.full((2, len(Region), 3), torch.nan)
        cues[0, list(GARMENTS)] = torch.from_numpy(wanted[list(GARMENTS)] / np.float32(127.5) - 1)
        masks = one_hot(torch.as_tensor(sketch, device=device).expand(2, -1, -1), len(LABELS))
        pictures = to_pictures(clothnet.portray.paint(masks, cues.to(device)))
        columns.append([LABEL_COLOURS[sketch], *pictures])
        for region in GARMENTS:
            if (mask := sketch == region).sum() > 0.02 * np.count_nonzero(sketch):
                target = median_lab(wanted, np.arange(len(Region)) == region)
                for found, picture in zip(errors.values(), pictures, strict=True):
                    found.append(float(np.linalg.norm(median_lab(picture, mask) - target)))
    _save(sheets, "colours", *zip(*columns[:12], strict=True))
    return {name: float(np.median(found)) for name, found in errors.items()}


def _labels(logits: Tensor) -> np.ndarray:
    return logits.max(1).indices.byte().cpu().numpy()


def _save(sheets: Path, name: str, *rows: Any) -> None:
    images.save(sheet(rows), sheets / f"clothnet-{name}.png")
