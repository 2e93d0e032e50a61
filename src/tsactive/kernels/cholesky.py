"""Rows of a Cholesky factor, from the labelled series to every target.

`factor` is (label, target). Each target's column depends on that target and the pivots alone,
so its bits do not depend on which other targets are there, or on how many rows come at a time.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from tsactive.kernels.compiler import compiled, helper, read_only

_COLUMNS_AT_A_TIME = 1024


@helper
def _subtract(
    matrix: np.ndarray, pivots: np.ndarray, first: int, stop: int, begin: int, end: int, lower: bool
) -> None:
    """From each row t of `first` to `stop`, take `pivots[t, e]` times row e of `begin` to `end`.

    Always in the order of e, four at a pass. A `lower` triangular matrix's zeros are passed over.
    """
    width = end if lower else matrix.shape[1]
    for start in range(0, width, _COLUMNS_AT_A_TIME):
        columns = slice(start, min(start + _COLUMNS_AT_A_TIME, width))
        top = max(begin, start) if lower else begin
        for e in range(top, end - 3, 4):
            a, b = matrix[e][columns], matrix[e + 1][columns]
            c, d = matrix[e + 2][columns], matrix[e + 3][columns]
            for t in range(first, stop):
                row = matrix[t][columns]
                p, q, r, s = pivots[t, e], pivots[t, e + 1], pivots[t, e + 2], pivots[t, e + 3]
                for j in range(len(row)):
                    row[j] = row[j] - p * a[j] - q * b[j] - r * c[j] - s * d[j]
        for e in range(end - (end - top) % 4, end):
            for t in range(first, stop):
                row, a, p = matrix[t][columns], matrix[e][columns], pivots[t, e]
                for j in range(len(row)):
                    row[j] -= p * a[j]


def _eliminate(factor: np.ndarray, pivots: np.ndarray, first: int, stop: int) -> None:
    """Turn rows `first` to `stop` of `factor` from kernel values into the factor's entries.

    This is forward substitution; `pivots[t, :t + 1]` is row t of the labelled block's factor.
    """
    dense = np.bool_(False)  # not a literal, for which numba would compile another version
    _subtract(factor, pivots, first, stop, np.int64(0), first, dense)
    for t in range(first, stop):
        _subtract(factor, pivots, t, t + 1, first, t, dense)
        row, scale = factor[t], np.float32(1) / pivots[t, t]
        for j in range(len(row)):
            row[j] *= scale


def _invert(
    inverse: np.ndarray, pivots: np.ndarray, first: int, stop: int, begin: int, end: int
) -> None:
    """The part of forward substitution that rows `begin` to `end` play in the pivots' inverse."""
    _subtract(inverse, pivots, first, stop, begin, end, True)


def _whiten(
    inverse: np.ndarray, residuals: np.ndarray, first: int,
    whitened: np.ndarray, solved: np.ndarray, precision: np.ndarray,
) -> None:  # fmt: skip
    """From row `first` on, `whitened` = inverse·residuals, adding those rows' terms to
    `solved` = inverseᵀ·whitened and to `precision`, the diagonal of inverseᵀ·inverse."""
    for t in range(first, len(residuals)):
        row, total = inverse[t], 0.0
        for j in range(t + 1):
            total += row[j] * residuals[j]
        whitened[t - first] = total
        for j in range(t + 1):
            solved[j] += total * row[j]
            precision[j] += row[j] * row[j]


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
def invert_kernel() -> Any:
    arrays = (types.float64[:, ::1], read_only(types.float32, 2))
    return compiled(_invert, types.void(*arrays, *[types.int64] * 4))


@cache
def whiten_kernel() -> Any:
    real = types.float64
    inputs = (read_only(real, 2), read_only(real), types.int64)
    outputs = (types.float32[::1], real[::1], real[::1])
    return compiled(_whiten, types.void(*inputs, *outputs), fastmath={"reassoc"})


@cache
def summarise_kernel() -> Any:
    real = types.float32
    return compiled(
        _summarise, types.void(read_only(real, 2), read_only(real), real[::1], real[::1])
    )
