"""DTW straight from its definition, and series to try it on."""

import math

import numpy as np


def slow_dtw(a, b, radius=None, independent=False):
    a, b = np.atleast_2d(a), np.atleast_2d(b)
    if independent:
        return sum(slow_dtw(x, y, radius) for x, y in zip(a, b, strict=True))
    n, m = a.shape[1], b.shape[1]
    costs = ((a[:, :, None] - b[:, None, :]) ** 2).sum(axis=0).tolist()
    D = [[math.inf] * (m + 1) for _ in range(n + 1)]
    D[0][0] = 0
    for i in range(n):
        for j in range(m):
            if radius is None or i - radius - max(0, n - m) <= j <= i + radius + max(0, m - n):
                D[i + 1][j + 1] = costs[i][j] + min(D[i][j], D[i][j + 1], D[i + 1][j])
    return math.sqrt(D[n][m])


def slow_matrix(X, Y=None, radius=None, independent=False):
    others = X if Y is None else Y
    return np.array([[slow_dtw(a, b, radius, independent) for b in others] for a in X])


def ragged_series(count, channels, shortest, longest, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(channels, n)) for n in rng.integers(shortest, longest + 1, count)]
