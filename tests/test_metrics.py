import numpy as np
import pytest
import torch
from torchmetrics.image.kid import poly_mmd

from s2hlib import intervals, metrics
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


def test_hair_counts_only_when_asked_for():
    hair, black = np.full((4, 4), Region.HAIR), np.zeros((4, 4, 3), np.uint8)
    assert metrics.colour_errors(black, hair, black + 255, hair) == {}
    errors = metrics.colour_errors(black, hair, black + 255, hair, [Region.HAIR])
    assert errors == {Region.HAIR: pytest.approx(100, abs=0.1)}


def cloth(columns):
    return np.ascontiguousarray(np.broadcast_to(np.uint8(columns)[:, None], (64, 64, 3)))


TOP = np.full((64, 64), Region.TOP, np.uint8)
STRIPES, GREY = cloth([0, 255] * 32), cloth([128] * 64)


def test_the_variogram_of_fine_stripes():
    # Black and white are 100 apart. Only a step of one column, level or slanted, crosses a stripe.
    wanted = [100 * (abs(across) == 1) for _, across in metrics.OFFSETS]
    assert metrics.variogram(STRIPES, TOP > 0) == pytest.approx(wanted, abs=0.1)


@pytest.mark.parametrize(
    ("other", "differing"),
    [(255 - STRIPES, 0), (GREY, 3), (STRIPES.transpose(1, 0, 2).copy(), 2)],
    ids=["moved", "plain", "turned"],
)
def test_texture_distance_sees_print_and_direction_but_not_position(other, differing):
    wanted = differing / 16 * np.log2(101)
    assert metrics.texture_distance(other, TOP, STRIPES, TOP) == pytest.approx(wanted, abs=0.01)


def test_texture_distance_ignores_colour_outline_and_surroundings():
    small = np.pad(TOP[:30, :20], ((9, 25), (30, 14)))
    picture = np.where(small[..., None] > 0, np.uint8([200, 0, 0]), STRIPES)
    assert metrics.texture_distance(picture, small, GREY, TOP) == pytest.approx(0, abs=1e-3)
    assert np.isnan(metrics.texture_distance(picture, 0 * small, GREY, TOP))


def test_cosine():
    assert metrics.cosine(np.array([2, 0]), np.array([3, 3])) == pytest.approx(0.5**0.5)


def test_frechet_distance_of_a_moved_and_stretched_set():
    points = np.random.default_rng(0).normal(size=(50, 4))
    points -= points.mean(0)
    wanted = 4 * 3**2 + (2 - 1) ** 2 * np.trace(np.cov(points.T))
    assert metrics.frechet_distance(points, 2 * points + 3) == pytest.approx(wanted)


def test_the_span_keeps_the_frechet_distance():
    real, made = np.split(np.random.default_rng(0).normal(size=(13, 60)), [5])
    turned = metrics.in_their_span(real, made)
    assert turned[0].shape == (5, 13)
    wanted = metrics.frechet_distance(real, made)
    assert metrics.frechet_distance(*turned) == pytest.approx(wanted, rel=1e-5)


def test_kernel_distance_by_hand_and_by_torchmetrics():
    assert metrics.kernel_distance(np.zeros((2, 5)), np.ones((3, 5))) == 1 + 2**3 - 2
    real, made = np.random.default_rng(0).normal(size=(2, 20, 8))
    wanted = float(poly_mmd(torch.tensor(real), torch.tensor(made + 1)))
    assert metrics.kernel_distance(real, made + 1) == pytest.approx(wanted)


def test_only_the_kernel_distance_is_fair_to_small_sets():
    sets = np.random.default_rng(0).normal(size=(50, 2, 12, 32))
    assert abs(np.mean([metrics.kernel_distance(*two) for two in sets])) < 0.03
    assert metrics.frechet_distance(*sets[0]) > 10


@pytest.mark.parametrize(("logits", "wanted"), [(50 * np.eye(7), 7), (np.eye(7)[[0] * 5], 1)])
def test_inception_score_counts_the_classes_told_apart(logits, wanted):
    assert metrics.inception_score(logits) == pytest.approx(wanted)


def test_the_bootstrap_of_a_mean_agrees_with_its_standard_error():
    values = np.random.default_rng(0).normal(5, 2, 400)
    wanted = values.mean() + 1.96 * values.std() / 20 * np.array([-1, 1])
    assert intervals.bootstrap(values) == pytest.approx(wanted, abs=0.025)


def test_an_interval_around_a_value_takes_only_the_spread_of_its_draws():
    assert intervals.around(1, np.array([9, 10, 11])) == pytest.approx((-0.96, 2.96), abs=1e-3)


@pytest.mark.parametrize(("hits", "wanted"), [(0, (0, 0.2775)), (5, (0.2366, 0.7634))])
def test_wilson_intervals_of_ten_votes(hits, wanted):
    assert intervals.wilson(hits, 10) == pytest.approx(wanted, abs=1e-4)
