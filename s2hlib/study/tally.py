"""Counting a study's answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from s2hlib import intervals
from s2hlib.errors import InputError
from s2hlib.study.design import KINDS, QUESTIONS, VERSION, WARM_UP, Study
from s2hlib.study.sitting import Sitting


def share(votes: Sequence[Sequence[bool]]) -> tuple[float, intervals.Interval] | None:
    """The share of yeses among each participant's votes, pooled, and its interval.

    One person's votes are alike, so they are worth less than as many strangers'. The interval
    covers both Wilson's over the votes and a bootstrap over the participants.
    """
    counts = np.array([(sum(each), len(each)) for each in votes if each])
    if not len(counts):
        return None
    hits, total = map(int, counts.sum(0))
    low, high = intervals.wilson(hits, total)
    lower, higher = intervals.bootstrap(counts, lambda some: some[:, 0].sum() / some[:, 1].sum())
    return hits / total, (min(low, lower), max(high, higher))


def tally(study: Study) -> dict[str, Any]:
    """Shares of the answers so far, as rows for `results.markdown`. Unfinished sittings count."""
    sittings = [
        Sitting(study, path.stem) for path in sorted(study.folder.glob("answers/[!.]*.json"))
    ]
    given = [sitting.answers() for sitting in sittings]
    counted = [each[WARM_UP:] if study.protocol == "realism" else each for each in given]
    if not any(counted):
        raise InputError(f"{study.folder}: no answers to count yet")

    def row(columns: dict[str, list[list[bool]]]) -> dict[str, Any]:
        shares = {key: found for key, votes in columns.items() if (found := share(votes))}
        ranges = {key: interval for key, (_, interval) in shares.items()}
        return {key: value for key, (value, _) in shares.items()} | {"intervals": ranges}

    def chose(system: str, question: str) -> list[list[bool]]:
        return [
            [a["choice"] == system for a in each if a["question"] == question] for each in counted
        ]

    def mistook(kind: str) -> list[list[bool]]:
        trials = {n for n, trial in enumerate(study.trials) if trial["kind"] == kind}
        return [[a["choice"] != kind for a in each if a["trial"] in trials] for each in counted]

    if study.protocol == "realism":
        rows = {"mistakes": row({f"{a} rated {b}": mistook(a) for a, b in (KINDS, KINDS[::-1])})}
    else:
        rows = {name: row({q: chose(name, q) for q in QUESTIONS}) for name in study.systems}
    return {
        "version": VERSION,
        "protocol": study.protocol,
        "participants": sum(map(bool, counted)),
        "finished": sum(len(each) == len(sittings[0].steps) for each in given),
        "answers": sum(map(len, counted)),
        "shares": rows,
    }
