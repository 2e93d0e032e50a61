"""The views: each is a kernel between pool series and targets, read a few rows at a time."""

from typing import Any, Protocol

import numpy as np

from tsactive.distances.disk import Arrays, cached
from tsactive.distances.neighbours import NeighbourSearch, as_float32
from tsactive.distances.rows import CodeRows, Distances
from tsactive.memo import Memo
from tsactive.models.multiview.graph import EDGE_SCALE_RANK, Graph, edges_of, local_scale

_NEIGHBOURS = 30
_SCALE_RANK = 20
_STEEPNESS = 1.1
_LEAST_SCALE = 0.05  # of the typical one
_GRAPH_VALUES_KEPT = 1 << 25


class Kernel(Protocol):
    def __call__(self, positions: list[int]) -> np.ndarray:
        """A float32 row for each pool position, 1 at most, with a column for each target."""
        ...


class PoolGeometry:
    """A pool's neighbourhoods under one distance: the costly part of the set-up."""

    def __init__(self, distances: Distances, exact_up_to: float | None, client: Any) -> None:
        self.search = NeighbourSearch(distances, exact_up_to)

        def build() -> Arrays:
            near = self.search.find(distances, _NEIGHBOURS, client)
            reach = local_scale(near, _SCALE_RANK, 0)
            apart = reach[reach > 0] if reach.any() else np.unique(distances.rows([0]))[1:]
            least = _LEAST_SCALE * float(np.median(apart)) if len(apart) else 1.0
            scale, edge_scale = (
                local_scale(near, k, least) for k in (_SCALE_RANK, EDGE_SCALE_RANK)
            )
            graph = Graph.build(*edges_of(near, edge_scale, least))
            return (np.array(least), scale, edge_scale, *vars(graph).values())

        identity = distances.identity()
        least, self.scale, self.edge_scale, *graph = cached(
            identity and (*identity, bool(self.search.exact)), build
        )
        self.least, self.graph = float(least), Graph(*graph)
        self._rows = Memo(max(128, _GRAPH_VALUES_KEPT // distances.n_pool))

    def graph_rows(self, positions: list[int]) -> list[np.ndarray]:
        return self._rows.get_all(positions, self.graph.rows)


class Surroundings:
    """Some targets' place in a pool's geometry, and the two kernels that follow from it."""

    def __init__(self, pool: PoolGeometry, new: Distances | None) -> None:
        """The targets are those of `new`, or else the pool itself."""
        self.pool, self.distances = pool, new or pool.search.own
        self.scale, self.edges = pool.scale, None
        if new is not None:
            near = pool.search.find(new, _NEIGHBOURS)
            self.scale = local_scale(near, _SCALE_RANK, pool.least)
            edges, weights = edges_of(near, pool.edge_scale, pool.least)
            self.edges = edges.T.copy(), (weights / weights.sum(axis=1, keepdims=True)).T.copy()

    @np.errstate(over="ignore")
    def local(self, positions: list[int]) -> np.ndarray:
        """1 / (1 + d²/(sᵢ·sⱼ)), s being a series' local scale.

        For DTW this is much closer to positive semi-definite than a Gaussian is.
        """
        distances = as_float32(self.distances.rows(positions))
        relative = distances / self.scale
        relative *= distances
        relative *= _STEEPNESS / self.pool.scale[positions, None]
        relative += 1
        return np.reciprocal(relative, out=relative)

    def graph(self, positions: list[int]) -> np.ndarray:
        """A new series takes the weighted mean of its neighbours' values."""
        rows = self.pool.graph_rows(positions)
        if self.edges is None:
            return np.array(rows)
        out = np.zeros((len(rows), self.distances.n_targets), np.float32)
        for edges, weights in zip(*self.edges, strict=True):
            out += weights * np.array([row[edges] for row in rows])
        return out


class Cosine:
    """The linear kernel: the cosine between feature vectors."""

    def __init__(self, distances: CodeRows) -> None:
        self.distances, self._norms = distances, _norms(distances.targets)

    def __call__(self, positions: list[int]) -> np.ndarray:
        own, others = _norms(self.distances.pool[positions])[:, None], self._norms
        return (own**2 + others**2 - self.distances.rows(positions) ** 2) / (2 * own * others)


def _norms(codes: np.ndarray) -> np.ndarray:
    """At least 1, so that a series with nothing but mean features has a cosine."""
    origin = CodeRows(np.zeros_like(codes[:1]), codes)
    return np.maximum(origin.compute(np.array([0]))[0], 1)
