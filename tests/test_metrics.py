import numpy as np
import pytest

from s2hlib import metrics
from s2hlib.labels import Region


def test_chamfer_of_parallel_lines_is_their_gap():
    first, second = np.zeros((2, 20, 20), bool)
    first[:, 3], second[:, 8] = True, True
    assert metrics.chamfer(first, second) == pytest.approx(5)


def test_chamfer_counts_both_directions():
    one, two = np.zeros((2, 20, 20), bool)
    one[0, 0] = two[0, 0] = two[0, 8] = True
    assert metrics.chamfer(one, two) == metrics.chamfer(two, one) == pytest.approx(2)


def test_mean_iou_skips_absent_labels():
    predicted, truth = np.array([1, 1, 2, 0]), np.array([1, 2, 2, 0])
    assert metrics.mean_iou(predicted, truth, [1, 2, 3]) == pytest.approx(0.5)
    ious = metrics.class_ious(metrics.confusion(predicted, truth, 4))
    assert ious == pytest.approx([1, 0.5, 0.5, np.nan], nan_ok=True)


def test_a_dress_is_compared_with_the_top_that_stands_in_for_it():
    reference = np.zeros((4, 4, 3), np.uint8)
    reference[:2] = 255
    worn = np.repeat([Region.TOP, Region.TROUSERS], 8).reshape(4, 4)
    errors = metrics.colour_errors(0 * reference, np.full((4, 4), Region.DRESS), reference, worn)
    assert errors == {Region.DRESS: pytest.approx(100, abs=0.1)}
