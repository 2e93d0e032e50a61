"""A polynomial of a sparse symmetric matrix, applied to vectors."""

from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tsactive.kernels.compiler import compiled, helper, read_only
from tsactive.kernels.packing import aligned
from tsactive.kernels.vectors import Value, Vectors

LANES = 16  # a cache line of float32


@intrinsic
def _add_scaled(_: Any, y: Any, to: Any, x: Any, source: Any, weight: Any) -> Any:
    """`y[to] += weight * x[source]` on the `LANES` values of two nodes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Value]) -> None:
        y, x = (
            context.make_array(signature.args[k])(context, builder, arguments[k]).data
            for k in (0, 2)
        )
        v = Vectors(builder, context.get_value_type(types.float32), LANES)
        weight = v.broadcast(cgutils.alloca_once_value(builder, arguments[4]))
        target, term = v.at(y, arguments[1], LANES), v.load(v.at(x, arguments[3], LANES))
        v.store(builder.fadd(v.load(target), builder.fmul(weight, term)), target)

    return types.void(y, types.intp, x, types.intp, types.float32), emit


@helper
def _add_product(
    edges: np.ndarray, weights: np.ndarray, x: np.ndarray, y: np.ndarray, lanes: int
) -> None:
    """y += 2·S·x. Both branches add in the same order, so they give the same bits."""
    if lanes == 1:
        for i in range(len(edges)):
            own, total = x[i], y[i]
            for k in range(edges.shape[1]):
                j, weight = np.uintp(edges[i, k]), weights[i, k] + weights[i, k]
                total += weight * x[j]
                y[j] += weight * own
            y[i] = total
        return
    for i in range(len(edges)):
        for k in range(edges.shape[1]):
            weight = weights[i, k] + weights[i, k]
            _add_scaled(y, i, x, edges[i, k], weight)
            _add_scaled(y, edges[i, k], x, i, weight)


def _chebyshev(
    edges: np.ndarray, weights: np.ndarray, coefficients: np.ndarray, vectors: np.ndarray
) -> None:
    """Replace `vectors`, (node, 1 or LANES), with Σ cₖ·Tₖ(S)·vectors, by Clenshaw's recurrence.

    S = A + Aᵀ, where `A[i, edges[i, k]] = weights[i, k]` and no node has an edge to itself.
    """
    x, lanes = vectors.reshape(-1), vectors.shape[1]
    newer, older = aligned(len(x), x), aligned(len(x), x)
    for at in range(len(x)):
        newer[at] = older[at] = 0
    for k in range(len(coefficients) - 1, -1, -1):
        coefficient = coefficients[k]
        for at in range(len(x)):
            older[at] = coefficient * x[at] - older[at]
        if k == 0:
            for at in range(len(x)):
                newer[at] *= np.float32(0.5)
        if k < len(coefficients) - 1:
            _add_product(edges, weights, newer, older, lanes)
        newer, older = older, newer
    for at in range(len(x)):
        x[at] = newer[at]


@cache
def chebyshev_kernel() -> Any:
    real = types.float32
    graph = (read_only(types.int32, 2), read_only(real, 2))
    return compiled(_chebyshev, types.void(*graph, read_only(real), real[:, ::1]))
