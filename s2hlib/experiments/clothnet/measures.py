"""Scores of sketches. Maps are NumPy arrays (..., 256, 128)."""

import numpy as np
import torch
from torch import Tensor

from s2hlib import metrics
from s2hlib.labels import Region


def square_confusion(predicted: np.ndarray, truth: np.ndarray, count: int) -> np.ndarray:
    """The confusion matrix in the paper's square, half of which lies outside our 2:1 frame."""
    counts = metrics.confusion(predicted, truth, count)
    counts[0, 0] += truth.size
    return counts


def table_row(counts: np.ndarray) -> dict[str, float]:
    """Table 1: the accuracy of pixels, and the other scores averaged over the labels that occur."""
    right, true, claimed = counts.diagonal(), counts.sum(1), counts.sum(0)
    scores = {
        "precision": right / np.maximum(claimed, 1),
        "recall": right / np.maximum(true, 1),
        "F1": 2 * right / np.maximum(true + claimed, 1),
    }
    means = {name: float(values[true + claimed > 0].mean()) for name, values in scores.items()}
    return {"accuracy": float(right.sum() / counts.sum()), **means}


def coverage(sketch: np.ndarray, silhouette: np.ndarray) -> float:
    """The share of a body's pixels on which the sketch has a person."""
    return float((sketch[silhouette > 0] > 0).mean())


def outfit(sketch: np.ndarray) -> str:
    """The kind of outfit, one of six: the largest lower garment, with or without a coat."""
    areas = np.bincount(sketch.ravel(), minlength=len(Region))
    lower = max((Region.TROUSERS, Region.SKIRT, Region.DRESS), key=lambda region: areas[region])
    return lower.name.lower() + " and coat" * bool(areas[Region.OUTER] > 0.1 * areas[1:].sum())


def nearest(sketch: np.ndarray, others: np.ndarray) -> tuple[int, float]:
    """Which of `others` is most like a sketch, and on what share of their union the two agree."""
    sketch, others = sketch[::2, ::2], others[:, ::2, ::2]
    union = (others > 0) | (sketch > 0)
    shares = ((others == sketch) & union).sum((1, 2)) / union.sum((1, 2))
    return int(shares.argmax()), float(shares.max())


def walk(codes: Tensor, steps: int = 7, reach: float = 1.0) -> tuple[Tensor, float]:
    """Figure 6: codes (steps, D) along the first principal axis of the codes' CDF values.

    They run from -`reach` to `reach` standard deviations. Also gives the axis's share of variance.
    """
    uniform = torch.special.ndtr(codes)
    mean = uniform.mean(0)
    _, lengths, axes = torch.linalg.svd(uniform - mean, full_matrices=False)
    axis = axes[0] * axes[0, axes[0].abs().argmax()].sign()  # an SVD's signs are arbitrary
    stride = axis * lengths[0] / (len(codes) - 1) ** 0.5
    path = mean + torch.linspace(-reach, reach, steps, device=codes.device)[:, None] * stride
    share = float(lengths[0] ** 2 / lengths.square().sum())
    return torch.special.ndtri(path.clamp(1e-3, 1 - 1e-3)), share
