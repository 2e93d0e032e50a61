"""Euclidean distances between rows of 8-bit integers. The sums are exact in any order."""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from tsactive.kernels.compiler import compiled, read_only


def _distances(X: np.ndarray, Y: np.ndarray, listed: np.ndarray, out: np.ndarray) -> None:
    """`out[i, j]` from `X[i]` to `Y[listed[i, j]]`; a single row of `listed` serves every i."""
    for j in range(out.shape[1]):
        for i in range(len(X)):
            x, y = X[i], Y[listed[min(i, len(listed) - 1), j]]
            total = np.int32(0)
            for k in range(len(x)):
                gap = np.int32(np.int16(x[k]) - np.int16(y[k]))
                total = np.int32(total + gap * gap)
            out[i, j] = np.sqrt(np.float32(total))


@cache
def code_kernel() -> Any:
    codes = read_only(types.int8, 2)
    return compiled(
        _distances, types.void(codes, codes, read_only(types.int64, 2), types.float32[:, :])
    )
