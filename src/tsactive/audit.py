"""How good the pool's predictions are, from a stratified random sample that the user labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from tsactive.answers import checked_label
from tsactive.errors import InputError, check_count

_TAIL = 0.025
_DRAWS = 10_000
_LEAN = 0.75  # see _simulate
# A stratum's share of the sample is its weight times the root of its size. The predicted
# positives count double because they alone decide the precision.
_WEIGHTS = (2, 1, 1)


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class AuditReport:
    """The precision and recall of the pool's predictions, and its number of positives."""

    precision: Interval
    recall: Interval
    positives: Interval
    answered: int
    size: int

    def __str__(self) -> str:
        shown = [("Precision", self.precision, ".1%"), ("Recall", self.recall, ".1%")]
        lines = [
            f"{name:10}{estimate:{form}} (95% interval {low:{form}} to {high:{form}})"
            for name, (estimate, low, high), form in [*shown, ("Positives", self.positives, ",.0f")]
        ]
        return "\n".join([*lines, f"From {self.answered} of the audit's {self.size} series."])


@dataclass(frozen=True)
class Audit:
    """A sample to label. `Audit(**dataclasses.asdict(audit))` restores it, through JSON too.

    Attributes:
        positions: The series to label, in random order.
        strata: The stratum that each was drawn from.
        sizes: For each stratum, how many series it holds.
        predicted: For each stratum, whether its series were predicted positive.
        known_positives: How many series were already labelled positive.
    """

    positions: tuple[int, ...]
    strata: tuple[int, ...]
    sizes: tuple[int, ...]
    predicted: tuple[bool, ...]
    known_positives: int

    def __post_init__(self) -> None:
        for name in ("positions", "strata", "sizes", "predicted"):
            object.__setattr__(self, name, tuple(getattr(self, name)))

    def report(self, answers: Mapping[int, bool | None]) -> AuditReport:
        """For the predictions as they stood at the draw. Answers outside the sample are ignored.

        Series not yet answered, or answered None, are left out, which widens the intervals.
        """
        if not hasattr(answers, "get"):
            raise InputError(
                f"The answers are a {type(answers).__name__}. Give a dict from positions to "
                "labels, such as dict(zip(audit.positions, labels))."
            )
        seen, found = np.zeros((2, len(self.sizes)), int)
        for position, stratum in zip(self.positions, self.strata, strict=True):
            if (label := answers.get(position)) is not None:
                seen[stratum] += 1
                found[stratum] += checked_label(label)
        rng = np.random.default_rng(0)
        hits, misses = _Count.exactly(self.known_positives), _Count.exactly(0)
        for size, predicted, n, x in zip(self.sizes, self.predicted, seen, found, strict=True):
            estimate = size * (x / n if n else predicted)
            count = _Count(estimate, *(_simulate(size, n, x, up, rng) for up in (False, True)))
            hits, misses = (hits + count, misses) if predicted else (hits, misses + count)
        flagged = self.known_positives + sum(compress(self.sizes, self.predicted))
        return AuditReport(
            precision=_interval(hits.estimate / flagged, hits.low / flagged, hits.high / flagged),
            recall=_interval(
                hits.estimate / (hits.estimate + misses.estimate),
                hits.low / (hits.low + misses.high),
                hits.high / (hits.high + misses.low),
            ),
            positives=_interval(**vars(hits + misses)),
            answered=int(seen.sum()),
            size=len(self.positions),
        )


def draw_audit(score: np.ndarray, known: Mapping[int, bool], size: int, seed: int) -> Audit:
    """Sample the series that are not `known`; a `score` above zero predicts a positive.

    The strata are the predicted positives, the negatives that scored highest, and the rest.
    """
    check_count(size, "The audit's size", least=3)
    unknown = np.delete(np.arange(len(score)), list(known))
    ranked = unknown[np.argsort(-score[unknown], kind="stable")]
    flagged = int(np.count_nonzero(score[unknown] > 0))
    known_positives = sum(known.values())
    near = min(flagged + known_positives, (len(ranked) - flagged) // 4)
    groups = np.split(ranked, [flagged, flagged + near])
    sizes = np.array([len(group) for group in groups])

    rng = np.random.default_rng([seed, len(known), 1])
    counts = _allocate(sizes, size)
    positions = np.concatenate(
        [rng.choice(group, n, replace=False) for group, n in zip(groups, counts, strict=True)]
    )
    order = rng.permutation(len(positions))
    return Audit(
        positions=tuple(positions[order].tolist()),
        strata=tuple(np.repeat(range(len(groups)), counts)[order].tolist()),
        sizes=tuple(sizes.tolist()),
        predicted=(True, False, False),
        known_positives=known_positives,
    )


def _allocate(sizes: np.ndarray, total: int) -> np.ndarray:
    """Seats in proportion to weight, by Adams's method, which gives each stratum one first."""
    weights = _WEIGHTS * np.sqrt(sizes)
    seats = [np.arange(min(size, total)) / w for size, w in zip(sizes, weights, strict=True)]
    strata = np.repeat(range(len(sizes)), [len(one) for one in seats])
    order = np.argsort(np.concatenate(seats), kind="stable")
    return np.bincount(strata[order[:total]], minlength=len(sizes))


@dataclass(frozen=True)
class _Count:
    """A number of positives: its estimate, and simulated values that lean low and lean high."""

    estimate: float
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def exactly(cls, count: int) -> "_Count":
        return cls(count, np.full(_DRAWS, count), np.full(_DRAWS, count))

    def __add__(self, other: "_Count") -> "_Count":
        return _Count(self.estimate + other.estimate, self.low + other.low, self.high + other.high)


def _simulate(size: int, seen: int, found: int, up: bool, rng: np.random.Generator) -> np.ndarray:
    """Plausible numbers of positives in a stratum, as if one more answer leant `up` or down.

    If it always did, their quantiles would be the exact hypergeometric limits, which are wider
    than they need be; half of the time, the mid-p limits, whose coverage dips to 92%.
    """
    extra = rng.random(_DRAWS) < (_LEAN if up else 1 - _LEAN)
    yes, no = rng.gamma(found + extra), rng.gamma(seen - found + ~extra)
    return found + rng.binomial(size - seen, yes / (yes + no))


def _interval(estimate: float, low: np.ndarray, high: np.ndarray) -> Interval:
    least = np.quantile(low, _TAIL, method="lower")
    most = np.quantile(high, 1 - _TAIL, method="higher")
    return Interval(float(estimate), float(min(least, estimate)), float(max(most, estimate)))
