"""Figure 10: what becomes of the portray module without skip connections, or without a sketch.

Three small networks get the same photos, loss and steps, so that only the one change differs.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from s2hlib import images, weights
from s2hlib.clothnet.corpus import Corpus
from s2hlib.clothnet.labels import LABEL_COLOURS, LABELS, PART_COLOURS, Part
from s2hlib.device import device_of, one_hot, seeded, to_pictures, to_tensor
from s2hlib.metrics import iou
from s2hlib.muon import Muon
from s2hlib.nets.blocks import with_coordinates
from s2hlib.nets.unet import UNet, UNetConfig
from s2hlib.pipeline import Sketch2Human
from s2hlib.sheets import sheet
from s2hlib.strokes import borders, grow
from s2hlib.training import Batch, Phase, Terms, fit

SMALL = UNetConfig(len(LABELS), 3, (16, 24, 32, 48, 64), 256)
STEPS = 300


class ContextEncoder(UNet):
    """The same layers with no skip connections: everything has to pass through an 8×4 map."""

    def forward(self, *maps: Tensor, used: float = 1.0) -> Tensor:
        x = self.first(with_coordinates(torch.cat(maps, 1)))
        for down in self.down:
            x = down(x)
        for narrow, up in zip(self.narrow, self.up, strict=True):
            x = up(F.interpolate(narrow(x), scale_factor=2))
        return F.pixel_shuffle(self.last(x), 2)


def translate(network: UNet, maps: Tensor) -> Tensor:
    """Label maps (B, H, W) to pictures (B, 3, H, W). An untrained network paints white."""
    return 1 + 4 * network(one_hot(maps.to(device_of(network)), network.config.inputs))


def teach(network: UNet, maps: Tensor, pictures: Tensor, steps: int) -> None:
    """Train a network to `translate` maps into their pictures, under an L1 loss."""

    def draw() -> Batch:
        index = torch.randint(len(maps), (4,))
        return {"maps": maps[index], "pictures": to_tensor(pictures[index], device_of(network))}

    def loss(batch: Batch) -> Terms:
        return {"l1": F.l1_loss(translate(network, batch["maps"]), batch["pictures"])}

    optimizer = Muon(network.parameters(), 6e-3)
    for step, _ in enumerate(fit([Phase(optimizer, loss)], draw, tqdm(range(steps), disable=None))):
        optimizer.param_groups[0]["lr"] = 6e-3 * min(1, 2 - 2 * step / steps)
    network.eval().requires_grad_(False)


def evaluate(
    model: Sketch2Human, train: Corpus, test: Corpus, sheets: Path, steps: int = STEPS
) -> dict[str, Any]:
    """Each network's error in grey levels, and the IoU of what it and the photo leave not white."""
    rivals = {
        "U-Net from the sketch": (UNet, SMALL, "sketches"),
        "context encoder": (ContextEncoder, SMALL, "sketches"),
        "U-Net from the silhouette": (UNet, replace(SMALL, inputs=len(Part)), "silhouettes"),
    }
    photos, edge = test.pictures.numpy(), (grow(borders(test.sketches), 1) > 0).numpy()
    rows = [LABEL_COLOURS[test.sketches[:12]], PART_COLOURS[test.silhouettes[:12]]]
    figures: dict[str, Any] = {"steps": steps}
    for name, (kind, config, source) in rivals.items():
        with seeded(0):
            network = weights.place(kind(config), model.models.device)
            teach(network, getattr(train, source), train.pictures, steps)
        chunks = getattr(test, source).split(8)
        painted = np.concatenate([to_pictures(translate(network, chunk)) for chunk in chunks])
        errors = abs(painted.astype(np.float32) - photos).mean(3)
        figures[name] = {
            "error": float(errors.mean()),
            "error at borders": float(errors[edge].mean()),
            "silhouette IoU": iou(painted.min(3) < 220, photos.min(3) < 220),
        }
        rows.append(painted[:12])
    images.save(sheet([*rows, photos[:12]]), sheets / "clothnet-baselines.png")
    return figures
