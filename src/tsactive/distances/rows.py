"""Distance rows, computed when they are asked for and kept while there is room."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from tsactive.data.ragged import Ragged
from tsactive.distances.threads import count_threads
from tsactive.distances.tiles import DTW
from tsactive.errors import InputError
from tsactive.memo import Memo

DistanceFunction = Callable[[np.ndarray, np.ndarray], float]

_VALUES_KEPT = 1 << 25
_VALUES_A_BLOCK = 1 << 22


class Distances(ABC):
    """Distances from a pool's series to some targets: the pool itself, or new series."""

    def __init__(self, n_pool: int, n_targets: int) -> None:
        self.n_pool, self.n_targets = n_pool, n_targets
        self._rows = Memo(max(16, _VALUES_KEPT // n_targets))
        self._nearest = Memo(8)

    @abstractmethod
    def compute(self, positions: np.ndarray) -> np.ndarray:
        """`rows` without the cache, for rows that are read once."""

    def rows(self, positions: Iterable[int]) -> np.ndarray:
        """A row for each pool position given, a column for each target."""
        wanted = [int(position) for position in positions]
        rows = {position: self._rows.find(position) for position in wanted}
        if absent := [position for position, row in rows.items() if row is None]:
            for position, row in zip(absent, self.compute(np.array(absent)), strict=True):
                rows[position] = self._rows.keep(position, row.copy())
        return np.array([rows[position] for position in wanted]).reshape(-1, self.n_targets)

    def blocks(self, positions: Iterable[int]) -> Iterator[np.ndarray]:
        """Positions in groups whose rows fit in memory comfortably."""
        listed, step = np.fromiter(positions, np.int64), max(4, _VALUES_A_BLOCK // self.n_targets)
        return (listed[start : start + step] for start in range(0, len(listed), step))

    def nearest(self, positions: Iterable[int]) -> np.ndarray:
        """Each target's distance to the nearest of some pool series; infinite if there are none.

        Asking again with a position appended costs one new row.
        """

        def extend(least: np.ndarray, more: tuple[int, ...]) -> np.ndarray:
            for block in self.blocks(more):
                least = np.minimum(least, self.rows(block).min(axis=0))
            least.flags.writeable = False
            return least

        nowhere = np.broadcast_to(np.inf, self.n_targets)
        return self._nearest.fold("nearest", tuple(positions), extend, nowhere)


class DTWRows(Distances):
    def __init__(self, options: DTW, pool: Ragged, targets: Ragged) -> None:
        super().__init__(len(pool), len(targets))
        self.options, self.pool, self.targets = options, pool, targets

    def compute(self, positions: np.ndarray) -> np.ndarray:
        return self.options.matrix(self.pool.take(positions), self.targets, count_threads(), "DTW")


class FunctionRows(Distances):
    """A user's function of two (channels, time) arrays."""

    def __init__(self, function: DistanceFunction, pool: Ragged, targets: Ragged) -> None:
        super().__init__(len(pool), len(targets))
        self.function, self.pool, self.targets = function, pool, targets

    def compute(self, positions: np.ndarray) -> np.ndarray:
        # Copies, because the function may write to its arguments, or refuse read-only ones.
        rows = np.array(
            [
                [self._measure(self.pool[i].copy(), b.copy()) for b in self.targets]
                for i in positions
            ]
        )
        check_distances(rows, "The distance function gave", positions)
        return rows

    def _measure(self, a: np.ndarray, b: np.ndarray) -> float:
        distance = self.function(a, b)
        try:
            return float(distance)
        except (TypeError, ValueError):
            raise InputError(
                f"The distance function returned a {type(distance).__name__}; "
                "it must return one number."
            ) from None


class MatrixRows(Distances):
    """Distances that the user computed, as a (pool, targets) matrix."""

    def __init__(self, matrix: np.ndarray) -> None:
        super().__init__(*matrix.shape)
        self.matrix = matrix

    def compute(self, positions: np.ndarray) -> np.ndarray:
        return self.matrix[positions]


def check_distances(rows: np.ndarray, source: str, positions: np.ndarray | None = None) -> None:
    if not (rows.min() >= 0 and np.isfinite(rows.max())):
        row, column = np.argwhere(~((rows >= 0) & np.isfinite(rows)))[0]
        raise InputError(
            f"{source} {rows[row, column]} between series "
            f"{row if positions is None else positions[row]} and {column}. "
            "Distances must be finite and not negative."
        )
