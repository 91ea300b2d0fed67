"""The scores of many pictures as one row of a table, with intervals."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from s2hlib import intervals, metrics
from s2hlib.experiments import parser
from s2hlib.labels import GARMENTS, Region, Stroke, name_of

NINE = list(Stroke)[1:-1]
Scores = Sequence[Mapping[str, Any]]  # `pairs.score` of each picture
Columns = dict[str, np.ndarray]
FEWEST = 2  # pictures that have a spread


def _columns(scores: Scores) -> Columns:
    return {key: np.stack([each[key] for each in scores]) for key in scores[0]}


def _headline(columns: Columns, picks: np.ndarray) -> dict[str, float]:
    """The main figures of the picked pictures. A figure that none of them has is NaN."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        row = {key: np.nanmean(each[picks]) for key, each in columns.items() if each.ndim == 1}
        row["mIoU"] = np.nanmean(metrics.class_ious(columns["confusion"][picks].sum(0))[NINE])
        if "dataset confusion" in columns:
            counts = columns["dataset confusion"][picks].sum(0)
            row["mIoU against the dataset"] = parser.scores(counts)["mIoU"]
        row["garment colour error"] = np.nanmedian(columns["colour errors"][picks][:, GARMENTS])
    return {key: float(value) for key, value in row.items()}


def summary(scores: Scores) -> dict[str, Any]:
    """The scores of many pictures as one row. For mIoU, their pixels are pooled."""
    columns = _columns(scores)
    row = _headline(columns, np.arange(len(scores)))
    ious = metrics.class_ious(columns["confusion"].sum(0))
    row |= {f"{name_of(label)} IoU": float(ious[label]) for label in NINE}
    for region, errors in zip(Region, columns["colour errors"].T, strict=True):
        if np.isfinite(errors).any():
            row[f"{name_of(region)} colour error"] = float(np.nanmedian(errors))
    return {key: value for key, value in row.items() if np.isfinite(value)}


def table(scores: Mapping[str, Scores]) -> dict[str, dict[str, Any]]:
    """A `summary` of each system on the same pairs, with intervals from resampling the pairs.

    All systems meet the same resamples, so a pair that is hard for all of them does not widen
    the interval of a row's difference from the first.
    """
    rows: dict[str, dict[str, Any]] = {}
    first: Columns = {}
    for name, each in scores.items():
        row = rows[name] = summary(each)
        if len(each) < FEWEST:
            continue
        columns = _columns(each)
        draws = _columns([_headline(columns, picks) for picks in intervals.resamples(len(each))])
        draws = {key: values for key, values in draws.items() if key in row}
        row["intervals"] = {key: intervals.middle(values) for key, values in draws.items()}
        if first:
            gaps = {key: draws[key] - first[key] for key in draws if key in first}
            row["minus the first row"] = {
                key: intervals.middle(gap) for key, gap in gaps.items() if np.isfinite(gap).any()
            }
        first = first or draws
    return rows


def realism(real: Scores, made: Scores, rounds: int = 100) -> dict[str, Any]:
    """FID, KID, IS and the DINOv2 distance, from `seeing.person_features` of two sets."""
    ours, theirs = _columns(made), _columns(real)
    theirs["span"], ours["span"] = metrics.in_their_span(theirs["inception"], ours["inception"])

    def figures(some: np.ndarray, picks: np.ndarray) -> dict[str, float]:
        sets = {key: (theirs[key][some], ours[key][picks]) for key in ours}
        return {
            "FID": metrics.frechet_distance(*sets["span"]),
            "KID": metrics.kernel_distance(*sets["inception"]),
            "IS": metrics.inception_score(ours["logits"][picks]),
            "DINOv2 distance": metrics.kernel_distance(*sets["dino"]),
        }

    row = figures(np.arange(len(real)), np.arange(len(made)))
    picked = intervals.resamples(len(real), rounds, 1), intervals.resamples(len(made), rounds)
    draws = _columns(list(map(figures, *picked)))
    return row | {"intervals": {key: intervals.around(row[key], draws[key]) for key in row}}
