"""95% intervals: how far a figure might move with another sample of the same size."""

from collections.abc import Callable

import numpy as np

Z = 1.959964  # 95% of a normal distribution lies within this many deviations of its mean
Interval = tuple[float, float]


def resamples(count: int, rounds: int = 1000, seed: int = 0) -> np.ndarray:
    """Indices (rounds, count): each row draws `count` of `count` items, with replacement."""
    return np.random.default_rng(seed).integers(count, size=(rounds, count))


def middle(draws: np.ndarray) -> Interval:
    """The range of the middle 95% of some draws. Those that are NaN do not count."""
    low, high = np.nanpercentile(draws, (2.5, 97.5))
    return float(low), float(high)


def bootstrap(values: np.ndarray, statistic: Callable[[np.ndarray], float] = np.mean) -> Interval:
    """The percentile interval of a statistic of independent `values` (N, ...)."""
    return middle(np.array([statistic(values[picks]) for picks in resamples(len(values))]))


def around(value: float, draws: np.ndarray) -> Interval:
    """An interval with the spread of bootstrap `draws`, but centred on the `value` itself.

    A resampled set has duplicates, which push every distance between two sets upwards.
    """
    reach = Z * float(np.std(draws, ddof=1))
    return value - reach, value + reach


def wilson(hits: int, count: int) -> Interval:
    """The score interval of a share. Unlike a bootstrap, it still doubts a unanimous vote."""
    centre = (hits + Z**2 / 2) / (count + Z**2)
    reach = Z * (hits * (count - hits) / count + Z**2 / 4) ** 0.5 / (count + Z**2)
    return max(0.0, centre - reach), min(1.0, centre + reach)
