"""Table 2: train a segmenter on one source of pictures, and test it on every source.

The paper fine-tunes a pretrained DeepLab. We train a new parser head on frozen DINOv2.
Every source, real photos too, is cut out onto the same kind of random background.
"""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from s2hlib import images, synthetic, weights
from s2hlib.clothnet.corpus import Corpus
from s2hlib.clothnet.labels import LABELS, REGION_OF, SIZE
from s2hlib.clothnet.model import ClothNet
from s2hlib.data.people import People
from s2hlib.device import device_of, has_bfloat16, one_hot, seeded, to_pictures, to_tensor
from s2hlib.experiments.clothnet.measures import square_confusion
from s2hlib.labels import Region
from s2hlib.losses import cross_entropy, dice
from s2hlib.metrics import class_ious
from s2hlib.muon import Muon
from s2hlib.nets.blocks import scale_to
from s2hlib.nets.dino import Dino
from s2hlib.parsing import ParserConfig, ParserHead
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference
from s2hlib.sheets import sheet
from s2hlib.training import Batch, Phase, Terms, fit

SOURCES = ("full", "texture", "guided", "real")
PICTURES, STEPS = 240, 400  # for each segmenter
VIEW = (252, 126)  # in whole patches
UNSEEN = 10**6  # the first seed of the test pictures


class Examples(NamedTuple):
    pictures: Tensor  # uint8 (N, 256, 128, 3)
    regions: Tensor  # uint8 (N, 256, 128)
    features: Tensor  # (N, 768, 18, 9)


def _people(
    model: Sketch2Human, source: str, corpus: Corpus, first: int
) -> Iterator[synthetic.Example]:
    """A source's people on white. The guided one takes its references from the corpus."""
    clothnet, device = ClothNet(model.models), model.models.device
    if source == "full":
        yield from (synthetic.portrayed(clothnet.sample(seed)) for seed in count(first))
    elif source == "guided":
        people = People.load(corpus.folder, "bodies")
        for seed, *person in zip(count(first), people.pictures.numpy(), people.regions.numpy()):
            yield synthetic.dressed(model, clothnet.sample(seed), Reference(*person), seed)
    else:
        for seed, picture, sketch in zip(count(first), corpus.pictures.numpy(), corpus.sketches):
            if source == "texture":
                masks = one_hot(sketch[None].to(device), len(LABELS))
                picture = to_pictures(clothnet.portray.paint(masks, clothnet.draw(seed)[1]))[0]
            yield synthetic.Example(picture, REGION_OF[sketch.numpy()])


@torch.no_grad()
def _examples(dino: Dino, people: list[synthetic.Example], first: int) -> Examples:
    placed = [
        synthetic.on_background(person.resized(SIZE), synthetic.clutter(SIZE, seed))
        for seed, person in enumerate(people, first)
    ]
    pictures, regions = (
        torch.as_tensor(np.stack(part), device=device_of(dino))
        for part in zip(*placed, strict=True)
    )
    with torch.autocast(pictures.device.type, torch.bfloat16, has_bfloat16()):
        features = [dino(scale_to(to_tensor(chunk), VIEW)).float() for chunk in pictures.split(8)]
    return Examples(pictures, regions, torch.cat(features))


def train_segmenter(examples: Examples, steps: int) -> ParserHead:
    """A new head. The pixels that it sees are mirrored and tinted at random."""
    head = weights.place(ParserHead(ParserConfig((96, 48, 32, 16))), examples.features.device)

    def draw() -> Batch:
        index = torch.randint(len(examples.regions), (4,))
        pictures, regions, features = (part[index] for part in examples)
        pixels, masks = to_tensor(pictures), one_hot(regions[:, ::2, ::2], len(Region))
        pixels = pixels * (0.7 + 0.6 * torch.rand_like(pixels[:, :, :1, :1]))
        batch = {"pixels": pixels, "masks": masks, "features": features}
        return {key: x.flip(3) for key, x in batch.items()} if torch.rand(()) < 0.5 else batch

    def loss(batch: Batch) -> Terms:
        logits, masks = head(batch["features"], batch["pixels"]).contiguous(), batch["masks"]
        return {"labels": cross_entropy(logits, masks), "dice": dice(logits.softmax(1), masks)}

    optimizer = Muon(head.parameters(), 1e-2)
    for step, _ in enumerate(fit([Phase(optimizer, loss)], draw, tqdm(range(steps), disable=None))):
        optimizer.param_groups[0]["lr"] = 1e-2 * min(1, 2 - 2 * step / steps)
    return head.eval().requires_grad_(False)


def score(head: ParserHead, examples: Examples) -> dict[str, float]:
    """The mean IoU of the regions, and the accuracy of pixels in the paper's square."""
    pairs = zip(examples.features.split(8), examples.pictures.split(8), strict=True)
    found = [scale_to(head(x, to_tensor(pictures)), SIZE).max(1).indices for x, pictures in pairs]
    truth = examples.regions.cpu().numpy()
    counts = square_confusion(torch.cat(found).cpu().numpy(), truth, len(Region))
    return {
        "IoU": float(np.nanmean(class_ious(counts))),
        "accuracy": float(counts.trace() / counts.sum()),
    }


def evaluate(
    model: Sketch2Human,
    train: Corpus,
    test: Corpus,
    sheets: Path,
    pictures: int = PICTURES,
    steps: int = STEPS,
) -> dict[str, Any]:
    """The table, by the source trained on and then by the source tested on."""
    dino = weights.place(Dino(), model.models.device)

    def examples(source: str, corpus: Corpus, number: int, first: int) -> Examples:
        people = islice(_people(model, source, corpus, first), number)
        return _examples(dino, list(tqdm(people, source, number, disable=None)), first)

    tests = {source: examples(source, test, len(test.sketches), UNSEEN) for source in SOURCES}
    rows = [each.pictures[:12].cpu().numpy() for each in tests.values()]
    images.save(sheet(rows), sheets / "clothnet-transfer.png")
    table = {}
    for source in SOURCES:
        with seeded(0):
            head = train_segmenter(examples(source, train, pictures, 0), steps)
        table[source] = {name: score(head, each) for name, each in tests.items()}
    best = table["real"]["real"]["IoU"]
    for cell in (cell for row in table.values() for cell in row.values()):
        cell["share of real on real"] = cell["IoU"] / best
    return {"pictures": pictures, "steps": steps, "trained on": table}
