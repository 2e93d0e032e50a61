"""Gaussian-process regression that grows by one row of a Cholesky factor for each label.

The factor depends on which series are labelled and in what order, not on their labels. So a
correction costs no new row, and an undo reads fewer rows of the same factor.
"""

import threading
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tsactive.kernels.cholesky import eliminate_kernel, summarise_kernel
from tsactive.memory import require_memory
from tsactive.models.multiview.views import Kernel

_LEAST_VARIANCE = 0.02
_ROWS_AT_A_TIME = 32
_VALUES_KEPT = 1 << 23
_FACTORS_KEPT = 8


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

    def add_pivot(self, t: int, row: np.ndarray, variance: float) -> None:
        """Extend the labelled block by label t, given its column of `rows` and prior variance."""
        row, own_noise = row.astype(np.float64), noise(t)
        solved = np.einsum("i,ij->j", row, self.inverse[:t, :t])
        square = variance + own_noise - np.square(row).sum()
        # A positive semi-definite kernel never goes below this. Where another does, the label is
        # given more noise, which bounds every row of the inverse.
        least = own_noise + (noise(np.arange(t)) * solved**2).sum()
        self.pivots[t, :t] = row
        self.pivots[t, t] = np.sqrt(square if square >= least else least + 3 * (least - square))
        self.inverse[t, : t + 1] = np.append(-solved, 1) / self.pivots[t, t]


class Process:
    """One view's regression, for the pool itself or, given the pool's process, for new series."""

    def __init__(self, prior: Prior, targets: int, home: "Process | None" = None) -> None:
        self.prior, self.targets, self.home = prior, targets, home
        self._factors: list[_Factor] = []  # several, for learners that take turns on one pool
        self._lock = threading.Lock()

    def posterior(self, positions: tuple[int, ...], values: np.ndarray) -> Posterior:
        count, prior = len(positions), self.prior
        own = (self.home or self)._factor(positions, None)
        factor = own if self.home is None else self._factor(positions, own)

        inverse = own.inverse[:count, :count]
        # einsum, not BLAS, whose rounding depends on how many threads it has.
        whitened = np.einsum("ij,j->i", inverse, values - prior.mean)
        precision = np.einsum("ij,ij->j", inverse, inverse)
        held_out = values - np.einsum("ij,i->j", inverse, whitened) / precision

        mean = np.full(self.targets, prior.mean, np.float32)
        explained = np.zeros(self.targets, np.float32)
        summarise_kernel()(factor.rows, whitened.astype(np.float32), mean, explained)
        variance = np.maximum(prior.variance - explained, _LEAST_VARIANCE)
        return Posterior(
            mean,
            variance,
            held_out,
            np.maximum(1 / precision - noise(np.arange(count)), _LEAST_VARIANCE),
        )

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
                room = len(positions) + max(63, len(positions) // 2)
                factor = _Factor(factor, shared, room, self.targets, own is None)
            others = min(_FACTORS_KEPT - 1, _VALUES_KEPT // factor.rows.size)
            del self._factors[: -others or None]
            self._factors.append(factor)
            step = int(np.clip(_VALUES_KEPT // self.targets, 8, _ROWS_AT_A_TIME))
            while len(factor.positions) < len(positions):
                self._extend(factor, positions[len(factor.positions) :][:step], own)
            return factor

    def _extend(self, factor: _Factor, more: tuple[int, ...], own: _Factor | None) -> None:
        first, prior, eliminate = len(factor.positions), self.prior, eliminate_kernel()
        stop = first + len(more)
        factor.rows[first:stop] = prior.constant
        for weight, kernel in prior.kernels:
            factor.rows[first:stop] += weight * kernel(list(more))

        if own is None:  # the new pivots come from the newly labelled columns alone
            columns = np.ascontiguousarray(factor.rows[:stop, list(more)])
            for k, t in enumerate(range(first, stop)):
                factor.add_pivot(t, columns[:t, k], columns[t, k])
                if t + 1 < stop:
                    eliminate(columns, factor.pivots, t, t + 1)
        eliminate(factor.rows, (own or factor).pivots, first, stop)
        factor.positions += more


def _shared(a: tuple[int, ...], b: tuple[int, ...]) -> int:
    """The length of the common beginning."""
    count = min(len(a), len(b))
    if a[:count] == b[:count]:
        return count
    return next(k for k in range(count) if a[k] != b[k])
