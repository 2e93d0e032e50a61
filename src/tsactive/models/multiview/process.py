"""Gaussian-process regression that grows by one row of a Cholesky factor for each label.

The factor depends on which series are labelled and in what order, not on their labels. So a
correction costs no new row, and an undo reads fewer rows of the same factor.
"""

import threading
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tsactive.kernels.cholesky import (
    eliminate_kernel,
    invert_kernel,
    summarise_kernel,
    whiten_kernel,
)
from tsactive.memory import require_memory
from tsactive.models.multiview.views import Kernel

_LEAST_VARIANCE = 0.02
_ROWS_AT_A_TIME = 32
_VALUES_KEPT = 1 << 23
_FACTORS_KEPT = 32
_SUMS_KEPT = 32
_SHORT_RUN, _LONG_RUN = 63, 1_200  # labels


def noise(order: ArrayLike) -> np.ndarray:
    """The noise variance of the label at each place in the order, counting from 0.

    A kernel over DTW has small negative eigenvalues that grow with the number of series. The
    noise keeps ahead of them without changing the rows already computed.
    """
    return np.maximum(0.03, np.multiply(order, 0.001))


@dataclass(frozen=True, eq=False)
class Prior:
    """A constant mean, and a covariance that is `constant` plus a weighted sum of kernels."""

    kernels: tuple[tuple[float, Kernel], ...]
    mean: float
    constant: float = 0.0

    @property
    def variance(self) -> float:
        return self.constant + sum(weight for weight, _ in self.kernels)


class Posterior(NamedTuple):
    """At the targets; and for each labelled series, as the other labels would have it."""

    mean: np.ndarray
    variance: np.ndarray
    held_out_mean: np.ndarray
    held_out_variance: np.ndarray


class _Sums(NamedTuple):
    """Totals over the rows of some labels, which further labels only add to."""

    labels: bytes
    mean: np.ndarray
    explained: np.ndarray
    solved: np.ndarray
    precision: np.ndarray


class _Factor:
    """`rows` (label, target) for `positions`. In the pool's own factor, also the labelled block
    `pivots` and its `inverse`, both lower triangular. Arrays have spare room, and rows once
    written never change."""

    def __init__(self, source: "_Factor | None", shared: int, room: int, targets: int, own: bool):
        side = room if own else 0
        require_memory(
            4 * room * targets + 12 * side**2,
            f"The default model, with room for {room:,} labels on {targets:,} series,",
            'Use a smaller pool, or model="nearest".',
        )
        self.positions: tuple[int, ...] = ()
        self.rows = np.empty((room, targets), np.float32)
        self.pivots, self.inverse = np.zeros((side, side), np.float32), np.zeros((side, side))
        if source is not None:
            self.positions = source.positions[:shared]
            self.rows[:shared] = source.rows[:shared]
            block = (slice(shared if own else 0),) * 2
            self.pivots[block], self.inverse[block] = source.pivots[block], source.inverse[block]

    def add_pivots(self, first: int, columns: np.ndarray) -> None:
        """Extend the labelled block from label `first`, given the new labels' columns of `rows`."""
        stop, invert = len(columns), invert_kernel()
        self.pivots[first:stop, :first] = columns[:first].T
        self.inverse[first:stop, :stop] = 0
        invert(self.inverse, self.pivots, first, stop, 0, first)
        for k, t in enumerate(range(first, stop)):
            self.pivots[t, first:t] = columns[first:t, k]
            invert(self.inverse, self.pivots, t, t + 1, first, t)
            self._set_diagonal(t, columns[t, k])
            if t + 1 < stop:
                eliminate_kernel()(columns, self.pivots, t, t + 1)

    def _set_diagonal(self, t: int, variance: float) -> None:
        row, solved = self.pivots[t, :t].astype(np.float64), self.inverse[t, :t]
        own_noise = noise(t)
        square = variance + own_noise - np.square(row).sum()
        # A positive semi-definite kernel never goes below this. Where another does, the label is
        # given more noise, which bounds every row of the inverse.
        least = own_noise + (noise(np.arange(t)) * solved**2).sum()
        self.pivots[t, t] = np.sqrt(square if square >= least else least + 3 * (least - square))
        self.inverse[t, t] = 1
        self.inverse[t, : t + 1] /= self.pivots[t, t]


class Process:
    """One view's regression, for the pool itself or, given the pool's process, for new series."""

    def __init__(self, prior: Prior, targets: int, home: "Process | None" = None) -> None:
        self.prior, self.targets, self.home = prior, targets, home
        self._factors: list[_Factor] = []  # several, for learners that take turns on one pool
        self._sums: list[_Sums] = []
        self._lock = threading.Lock()

    def posterior(self, positions: tuple[int, ...], values: np.ndarray) -> Posterior:
        sums = self._summed(positions, values)
        held_out_variance = 1 / sums.precision - noise(np.arange(len(positions)))
        return Posterior(
            sums.mean,
            np.maximum(self.prior.variance - sums.explained, _LEAST_VARIANCE),
            values - sums.solved / sums.precision,
            np.maximum(held_out_variance, _LEAST_VARIANCE),
        )

    def _summed(self, positions: tuple[int, ...], values: np.ndarray) -> _Sums:
        """Goes on from the kept sums of the longest beginning of these labels, to the same bits."""
        count, labels = len(positions), np.array([positions, values]).T.tobytes()
        begun = [sums for sums in self._sums if labels.startswith(sums.labels)]
        start = max(begun, key=lambda sums: len(sums.labels), default=None)
        if start is not None and start.labels == labels:
            return start
        first, totals, solution = 0, np.zeros((2, self.targets), np.float32), np.zeros((2, count))
        if start is None:
            totals[0] = self.prior.mean
        else:
            first = len(start.solved)
            totals[0], totals[1] = start.mean, start.explained
            solution[0, :first], solution[1, :first] = start.solved, start.precision

        own = (self.home or self)._factor(positions, None)
        factor = own if self.home is None else self._factor(positions, own)
        whitened = np.empty(count - first, np.float32)
        whiten_kernel()(own.inverse, values - self.prior.mean, first, whitened, *solution)
        summarise_kernel()(factor.rows[first:], whitened, *totals)
        sums = _Sums(labels, *totals, *solution)
        kept = max(3, min(_SUMS_KEPT, _VALUES_KEPT // 8 // self.targets))
        self._sums = [*self._sums, sums][-kept:]
        return sums

    def _factor(self, positions: tuple[int, ...], own: _Factor | None) -> _Factor:
        """A factor that begins with `positions`, built on the kept one that shares most with it."""
        with self._lock:
            shares = [_shared(factor.positions, positions) for factor in self._factors]
            shared = max(shares, default=0)
            factor = self._factors.pop(shares.index(shared)) if shared else None
            if factor is None or (
                shared < len(positions)
                and (shared < len(factor.positions) or len(positions) > len(factor.rows))
            ):
                if factor is not None and shared < len(factor.positions):
                    self._factors.append(factor)
                factor = _Factor(factor, shared, self._room(len(positions)), self.targets, not own)
            others = min(_FACTORS_KEPT - 1, _VALUES_KEPT // factor.rows.size)
            del self._factors[: -others or None]
            self._factors.append(factor)
            step = int(np.clip(_VALUES_KEPT // self.targets, 8, _ROWS_AT_A_TIME))
            while len(factor.positions) < len(positions):
                self._extend(factor, positions[len(factor.positions) :][:step], own)
            return factor

    def _room(self, labels: int) -> int:
        """Rows to allocate. Growing means a pause to copy, so a long run grows far at once."""
        room = labels + max(_SHORT_RUN, labels // 2)
        if labels > _SHORT_RUN:
            room = max(room, min(_LONG_RUN, _VALUES_KEPT // self.targets))
        return min(room, (self.home or self).targets)

    def _extend(self, factor: _Factor, more: tuple[int, ...], own: _Factor | None) -> None:
        first, prior = len(factor.positions), self.prior
        stop = first + len(more)
        factor.rows[first:stop] = prior.constant
        for weight, kernel in prior.kernels:
            factor.rows[first:stop] += weight * kernel(list(more))

        if own is None:  # the new pivots come from the newly labelled columns alone
            factor.add_pivots(first, factor.rows[:stop].take(more, axis=1))
        eliminate_kernel()(factor.rows, (own or factor).pivots, first, stop)
        factor.positions += more


def _shared(a: tuple[int, ...], b: tuple[int, ...]) -> int:
    """The length of the common beginning."""
    count = min(len(a), len(b))
    if a[:count] == b[:count]:
        return count
    return next(k for k in range(count) if a[k] != b[k])
