"""How well pictures follow their sketches and references, and how real they look.

Inputs are NumPy arrays. Sets of pictures come as features (N, D), one row for each picture.
"""

import warnings
from collections.abc import Sequence

import cv2
import numpy as np
import torch

from s2hlib.labels import GARMENTS, STAND_INS, Region

OFFSETS = [(n * y, n * x) for n in (1, 2, 4, 8) for y, x in ((0, 1), (1, 1), (1, 0), (1, -1))]


def iou(first: np.ndarray, second: np.ndarray) -> float:
    """Intersection over union of two masks; NaN if both are empty."""
    union = np.count_nonzero(first | second)
    return np.count_nonzero(first & second) / union if union else float("nan")


def silhouette_iou(first: np.ndarray, second: np.ndarray) -> float:
    """The IoU of the people in two label maps."""
    return iou(first > 0, second > 0)


def confusion(predicted: np.ndarray, truth: np.ndarray, count: int) -> np.ndarray:
    """Pixel counts (count, count), by true label and then by predicted label."""
    pairs = truth.astype(np.int64) * count + predicted
    return np.bincount(pairs.ravel(), minlength=count**2).reshape(count, count)


def class_ious(counts: np.ndarray) -> np.ndarray:
    """Each label's IoU from a confusion matrix; NaN for a label that is in neither map."""
    union = counts.sum(0) + counts.sum(1) - counts.diagonal()
    return np.where(union > 0, counts.diagonal() / np.maximum(union, 1), np.nan)


def mean_iou(predicted: np.ndarray, truth: np.ndarray, labels: Sequence[int]) -> float:
    """mIoU: the mean IoU of those `labels` that occur in either map."""
    return float(np.nanmean([iou(predicted == label, truth == label) for label in labels]))


def chamfer(first: np.ndarray, second: np.ndarray) -> float:
    """The symmetric Chamfer distance between two masks of strokes, in pixels.

    It is the mean distance from a stroke to the other sketch's nearest, averaged over both ways.
    """
    if not (first.any() and second.any()):
        return float("inf")

    def one_way(source: np.ndarray, target: np.ndarray) -> float:
        away = cv2.distanceTransform((~target).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return float(away[source].mean())

    return (one_way(first, second) + one_way(second, first)) / 2


def median_lab(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The median CIELAB colour (3,) of a picture's masked pixels."""
    return np.median(cv2.cvtColor(picture[mask][None] / np.float32(255), cv2.COLOR_RGB2Lab)[0], 0)


def colour_errors(
    picture: np.ndarray,
    regions: np.ndarray,
    reference: np.ndarray,
    reference_regions: np.ndarray,
    among: Sequence[Region] = GARMENTS,
) -> dict[Region, float]:
    """For each garment in a picture, the CIE76 distance from the reference's matching garment.

    Colours are medians. The match is the same region, or else its first stand-in that the
    reference wears. A garment counts if it is at least 2% of its person. `among` may name other
    regions too, which count from 0.2%.
    """
    errors = {}
    for region, match in _matches(regions, reference_regions, among).items():
        wanted = median_lab(reference, reference_regions == match)
        errors[region] = float(np.linalg.norm(median_lab(picture, regions == region) - wanted))
    return errors


def variogram(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """For each of the `OFFSETS`, the mean CIE76 distance between masked pixels that far apart.

    Both pixels must be in the mask, so its outline plays no part. NaN where no two are.
    """
    lab = cv2.cvtColor(picture / np.float32(255), cv2.COLOR_RGB2Lab)
    (rows, columns), padded = np.nonzero(mask), np.pad(mask, 8)
    means = []
    for down, across in OFFSETS:
        both = padded[rows + 8 + down, columns + 8 + across]
        y, x = rows[both], columns[both]
        gaps = np.linalg.norm(lab[y, x] - lab[y + down, x + across], axis=1)
        means.append(gaps.mean() if both.any() else np.nan)
    return np.array(means)


def texture_distance(
    picture: np.ndarray, regions: np.ndarray, reference: np.ndarray, reference_regions: np.ndarray
) -> float:
    """How far matching garments differ in contrast, over scales and directions: 1 is twofold.

    It is the mean gap between log2(1 + `variogram`) of the two, with garments weighted by area.
    Both people must be equally tall. NaN if they have no garments to compare.
    """

    def contrasts(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
        core = cv2.erode(mask.astype(np.uint8), np.ones((5, 5), np.uint8))  # borders are unsure
        return np.log2(1 + variogram(pixels, core > 0))

    gaps, areas = [], []
    for region, match in _matches(regions, reference_regions, GARMENTS).items():
        mask = regions == region
        gap = abs(contrasts(picture, mask) - contrasts(reference, reference_regions == match))
        if np.isfinite(gap).any():
            gaps.append(np.nanmean(gap))
            areas.append(mask.sum())
    return float(np.average(gaps, weights=areas)) if gaps else float("nan")


def _matches(regions: np.ndarray, others: np.ndarray, among: Sequence[Region]) -> dict[Region, int]:
    worn, matches = _shown(others, among), {}
    for region in _shown(regions, among):
        if found := [other for other in (region, *STAND_INS.get(region, ())) if other in worn]:
            matches[region] = int(found[0])
    return matches


def _shown(regions: np.ndarray, among: Sequence[Region]) -> list[Region]:
    areas = np.bincount(regions.ravel(), minlength=len(Region))
    return [r for r in among if areas[r] > (0.02 if r in GARMENTS else 0.002) * areas[1:].sum()]


def cosine(first: np.ndarray, second: np.ndarray) -> float:
    """The cosine of the angle between two vectors: 1 if they point the same way."""
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second)))


def frechet_distance(real: np.ndarray, made: np.ndarray) -> float:
    """The squared distance between Gaussians fitted to two sets. On Inception features: FID."""
    from torchmetrics.image.fid import FrechetInceptionDistance

    extractor = torch.nn.Identity()
    extractor.num_features = real.shape[1]  # type: ignore[assignment]
    metric = FrechetInceptionDistance(extractor)
    metric.update(torch.as_tensor(real).double(), real=True)
    metric.update(torch.as_tensor(made).double(), real=False)
    return float(metric.compute())


def in_their_span(real: np.ndarray, made: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two sets, turned so that they need no more columns than they have rows between them.

    No distance changes, and `frechet_distance` on a hundred pictures takes milliseconds.
    """
    both = np.concatenate([real, made]).astype(np.float64)
    turned = np.asarray(np.linalg.qr(both.T, mode="r")).T
    return turned[: len(real)], turned[len(real) :]


def kernel_distance(real: np.ndarray, made: np.ndarray) -> float:
    """The squared maximum mean discrepancy under a cubic kernel. On Inception features: KID.

    No picture is compared with itself, so sets of any size from one source score 0 on average.
    """

    def kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return (first.astype(np.float64) @ second.T / first.shape[1] + 1) ** 3

    def within(rows: np.ndarray) -> float:
        return kernel(rows, rows)[~np.eye(len(rows), dtype=bool)].mean()

    return float(within(real) + within(made) - 2 * kernel(real, made).mean())


def inception_score(logits: np.ndarray) -> float:
    """IS of a classifier's logits (N, classes): from 1 to the number of classes it tells apart."""
    from torchmetrics.image.inception import InceptionScore

    # It warns of its memory and of the spread of a single split, and it shuffles.
    with warnings.catch_warnings(action="ignore"), torch.random.fork_rng(devices=[]):
        metric = InceptionScore(torch.nn.Identity(), splits=1)
        metric.update(torch.as_tensor(logits).double())
        return float(metric.compute()[0])
