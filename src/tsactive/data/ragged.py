"""Series of any lengths in one flat buffer: the form that readers produce and kernels consume."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

_VALUES_A_CHUNK = 1 << 17  # stays in the processor's cache


@dataclass(frozen=True, eq=False)
class Ragged:
    """Series i is `values[starts[i]:starts[i + 1]]`, a (channels, time) array in C order.

    Nothing is checked here; `Pool` does that.
    """

    values: np.ndarray
    starts: np.ndarray
    n_channels: int

    @classmethod
    def from_lengths(cls, values: np.ndarray, lengths: ArrayLike, n_channels: int) -> Self:
        starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64) * n_channels])
        return cls(values, starts, n_channels)

    @classmethod
    def from_cube(cls, cube: np.ndarray) -> Self:
        """From (n, channels, time), sharing its memory where that is contiguous."""
        count, n_channels, length = cube.shape
        starts = np.arange(count + 1, dtype=np.int64) * (n_channels * length)
        return cls(np.ascontiguousarray(cube).reshape(-1), starts, n_channels)

    @classmethod
    def from_series(cls, series: Sequence[np.ndarray]) -> Self:
        """From (channels, time) arrays with the same number of channels."""
        values = np.concatenate([one.ravel() for one in series])
        return cls.from_lengths(values, [one.shape[1] for one in series], len(series[0]))

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, np.ndarray, int]]:
        """Without the cached views, each of which would be pickled as values of its own."""
        return Ragged, (self.values, self.starts, self.n_channels)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, position: int) -> np.ndarray:
        start, stop = self.starts[position], self.starts[position + 1]
        return self.values[start:stop].reshape(self.n_channels, -1)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[position] for position in range(len(self)))

    @cached_property
    def lengths(self) -> np.ndarray:
        return (self.starts[1:] - self.starts[:-1]) // self.n_channels

    @cached_property
    def by_length(self) -> np.ndarray:
        """Positions from the shortest series to the longest."""
        return np.argsort(self.lengths, kind="stable")

    def part(self, start: int, stop: int) -> "Ragged":
        """Consecutive series, without copying their values."""
        starts = self.starts[start : stop + 1]
        return Ragged(self.values[starts[0] : starts[-1]], starts - starts[0], self.n_channels)

    def take(self, positions: ArrayLike) -> "Ragged":
        positions = np.asarray(positions, dtype=np.int64)
        if self._cube is not None:
            return Ragged.from_cube(self._cube[positions])
        return Ragged.from_series([self[position] for position in positions])

    def cubes(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Every series once, as (positions, (k, channels, time) array) in small groups."""
        order = self.by_length
        for group in np.split(order, np.flatnonzero(np.diff(self.lengths[order])) + 1):
            size = int(self.lengths[group[0]]) * self.n_channels
            step = max(1, _VALUES_A_CHUNK // size)
            for first in range(0, len(group), step):
                positions = group[first : first + step]
                cube = self.values[self._index(positions)]
                yield positions, cube.reshape(len(positions), self.n_channels, -1)

    def map(
        self, change: Callable[[np.ndarray], np.ndarray], dtype: DTypeLike = np.float64
    ) -> "Ragged":
        """Apply a function of (k, channels, time) arrays to all series, in bounded extra memory.

        It may change the channels and the length, the latter as a function of the length alone.
        """
        _, first, kind = np.unique(self.lengths, return_index=True, return_inverse=True)
        shapes = np.array([change(self[position][None]).shape for position in first])
        lengths, n_channels = shapes[kind, 2], int(shapes[0, 1])
        values = np.empty(lengths.sum() * n_channels, dtype)
        result = Ragged.from_lengths(values, lengths, n_channels)
        for positions, cube in self.cubes():
            values[result._index(positions)] = change(cube).ravel()
        return result

    @cached_property
    def _cube(self) -> np.ndarray | None:
        equal = self.lengths.min() == self.lengths.max()
        return self.values.reshape(len(self), self.n_channels, -1) if equal else None

    def _index(self, positions: np.ndarray) -> slice | np.ndarray:
        """Where the values of ascending positions of one length lie."""
        first, last = positions[0], positions[-1]
        if last - first + 1 == len(positions):
            return slice(self.starts[first], self.starts[last + 1])
        size = self.starts[first + 1] - self.starts[first]
        return (self.starts[positions, None] + np.arange(size)).ravel()


@dataclass(frozen=True, eq=False)
class Panel:
    """Series with whatever their source says of them, not yet checked."""

    series: Ragged
    ids: Sequence[str] | None = None
    channels: Sequence[str] | None = None
    labels: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    filled: int = 0
