"""Rows of a Cholesky factor, from the labelled series to every target.

`factor` is (label, target). Each target's column depends on that target and the pivots alone,
so its bits do not depend on which other targets are there, or on how many rows come at a time.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from tsactive.kernels.compiler import compiled, read_only

_COLUMNS_AT_A_TIME = 1024


def _eliminate(factor: np.ndarray, pivots: np.ndarray, first: int, stop: int) -> None:
    """Turn rows `first` to `stop` of `factor` from kernel values into the factor's entries.

    This is forward substitution; `pivots[t, :t + 1]` is row t of the labelled block's factor.
    """
    for start in range(0, factor.shape[1], _COLUMNS_AT_A_TIME):
        columns = slice(start, start + _COLUMNS_AT_A_TIME)
        for t in range(first, stop):
            row = factor[t][columns]
            for earlier in range(t):
                weight, above = pivots[t, earlier], factor[earlier][columns]
                for j in range(len(row)):
                    row[j] -= weight * above[j]
            scale = np.float32(1) / pivots[t, t]
            for j in range(len(row)):
                row[j] *= scale


def _summarise(
    factor: np.ndarray, weights: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> None:
    """Add each column's weighted sum and sum of squares, over the rows that have a weight."""
    for start in range(0, factor.shape[1], _COLUMNS_AT_A_TIME):
        columns = slice(start, start + _COLUMNS_AT_A_TIME)
        total, square = sums[columns], squares[columns]
        for t, weight in enumerate(weights):
            row = factor[t][columns]
            for j in range(len(row)):
                total[j] += weight * row[j]
                square[j] += row[j] * row[j]


@cache
def eliminate_kernel() -> Any:
    real, whole = types.float32, types.int64
    return compiled(_eliminate, types.void(real[:, ::1], read_only(real, 2), whole, whole))


@cache
def summarise_kernel() -> Any:
    real = types.float32
    return compiled(
        _summarise, types.void(read_only(real, 2), read_only(real), real[::1], real[::1])
    )
