"""How good the pool's predictions are, from a stratified random sample that the user labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsactive.answers import checked_label
from tsactive.errors import check_count

_TAIL = 0.025
_DRAWS = 20_000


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
        seen, found = np.zeros((2, len(self.sizes)), int)
        for position, stratum in zip(self.positions, self.strata, strict=True):
            if (label := answers.get(position)) is not None:
                seen[stratum] += 1
                found[stratum] += checked_label(label)
        sizes, predicted = np.array(self.sizes, int), np.array(self.predicted, bool)
        known, rng = self.known_positives, np.random.default_rng(0)

        def count(which: np.ndarray) -> list[np.ndarray]:
            strata = sizes[which], seen[which], found[which]
            share = np.where(seen > 0, found / np.maximum(seen, 1), predicted)
            return [
                sizes[which] @ share[which],
                *(_counts(*strata, up, rng) for up in (False, True)),
            ]

        hits, fewest_hits, most_hits = (known + part for part in count(predicted))
        misses, fewest_misses, most_misses = count(~predicted)
        flagged = known + sizes[predicted].sum()
        return AuditReport(
            precision=_interval(hits / flagged, fewest_hits / flagged, most_hits / flagged),
            recall=_interval(
                hits / (hits + misses),
                fewest_hits / (fewest_hits + most_misses),
                most_hits / (most_hits + fewest_misses),
            ),
            positives=_interval(
                hits + misses, fewest_hits + fewest_misses, most_hits + most_misses
            ),
            answered=int(seen.sum()),
            size=len(self.positions),
        )


def draw_audit(score: np.ndarray, known: Mapping[int, bool], size: int, seed: int) -> Audit:
    """Sample the series that are not `known`; a `score` above zero predicts a positive."""
    check_count(size, "The audit's size", least=2)
    rng = np.random.default_rng([seed, len(known), 1])
    unknown = np.delete(np.arange(len(score)), list(known))
    flagged, rest = unknown[score[unknown] > 0], unknown[score[unknown] <= 0]
    size = min(size, len(unknown))
    share = int(np.clip(size // 2, size - len(rest), len(flagged)))
    positions = np.concatenate(
        [rng.choice(flagged, share, replace=False), rng.choice(rest, size - share, replace=False)]
    )
    strata, order = np.repeat([0, 1], [share, size - share]), rng.permutation(size)
    return Audit(
        positions[order].tolist(),
        strata[order].tolist(),
        (len(flagged), len(rest)),
        (True, False),
        sum(known.values()),
    )


def _counts(
    sizes: np.ndarray, seen: np.ndarray, found: np.ndarray, up: bool, rng: np.random.Generator
) -> np.ndarray:
    total = np.zeros(_DRAWS)
    for size, n, x in zip(sizes, seen, found, strict=True):
        yes, no = rng.gamma(x + up, size=_DRAWS), rng.gamma(n - x + (not up), size=_DRAWS)
        total += x + rng.binomial(size - n, yes / (yes + no))
    return total


def _interval(estimate: float, lows: np.ndarray, highs: np.ndarray) -> Interval:
    low, high = (
        np.quantile(lows, _TAIL, method="lower"),
        np.quantile(highs, 1 - _TAIL, method="higher"),
    )
    return Interval(float(estimate), float(min(low, estimate)), float(max(high, estimate)))
