"""How well a picture follows its sketch and its reference. Inputs are NumPy arrays."""

from collections.abc import Sequence

import cv2
import numpy as np

from s2hlib.labels import GARMENTS, STAND_INS, Region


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
    picture: np.ndarray, regions: np.ndarray, reference: np.ndarray, reference_regions: np.ndarray
) -> dict[Region, float]:
    """For each garment in a picture, the CIE76 distance from the reference's matching garment.

    Colours are medians. The match is the same region, or else its first stand-in that the
    reference wears. A garment counts if it is at least 2% of its person.
    """
    worn, errors = _garments(reference_regions), {}
    for region in _garments(regions):
        if matches := [other for other in (region, *STAND_INS[region]) if other in worn]:
            wanted = median_lab(reference, reference_regions == matches[0])
            errors[region] = float(np.linalg.norm(median_lab(picture, regions == region) - wanted))
    return errors


def _garments(regions: np.ndarray) -> list[Region]:
    areas = np.bincount(regions.ravel(), minlength=len(Region))
    return [region for region in GARMENTS if areas[region] > 0.02 * areas[1:].sum()]
