"""DTW in float32 that keeps its relative accuracy, whatever the values."""

import numpy as np

from tsactive.data.ragged import Ragged
from tsactive.distances.threads import run_tasks
from tsactive.distances.tiles import DTW
from tsactive.kernels.dtw import PLAIN

_TOLERANCE = 1e-4
_SMALLEST_SAFE = 1e-12  # squares of smaller differences near float32's underflow
_LARGEST_SAFE = 1e15
_LONGEST_SAFE = 20_000  # steps; along longer paths, the sum's own rounding adds up


def single_precision_matrix(options: DTW, X: Ragged, Y: Ragged | None, threads: int) -> np.ndarray:
    """Centre the channels, compute in float32, and redo in float64 what rounding may spoil."""
    centre = X[0].mean(axis=1, keepdims=True)
    with np.errstate(over="ignore", invalid="ignore"):
        sides = [side.map(lambda cube: cube - centre, np.float32) for side in (X, Y) if side]
    largest = max(float(max(side.values.max(), -side.values.min())) for side in sides)
    longest = max(side.lengths.max() for side in sides)
    if not largest < _LARGEST_SAFE or longest > _LONGEST_SAFE:
        with np.errstate(over="ignore"):
            return options.matrix(X, Y, threads, "DTW").astype(np.float32)
    out = options.matrix(sides[0], None if Y is None else sides[1], threads, "DTW")

    # Rounding moves each value by up to half an ulp, and a distance by about the norm of those.
    rounding = largest * np.finfo(np.float32).eps / 2 * np.sqrt(longest * X.n_channels)
    floor = max(rounding / _TOLERANCE, _SMALLEST_SAFE)

    def redo(row: int, cancelled: np.ndarray) -> None:
        columns = np.flatnonzero(out[row] < floor)
        exact = np.empty((1, len(columns)))
        places = (np.zeros(1, np.int64), np.arange(len(columns)))
        options.fill(exact, X, Y or X, (np.array([row]), columns, PLAIN), cancelled, places)
        out[row, columns] = exact[0]

    if Y is None:
        np.fill_diagonal(out, floor * 2)
    run_tasks(redo, np.flatnonzero(out.min(axis=1) < floor).tolist(), threads, "DTW, near pairs")
    if Y is None:
        np.fill_diagonal(out, 0)
    return out
