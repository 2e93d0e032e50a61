"""Each target's nearest pool series: among all pairs in a small pool, else among a shortlist."""

from typing import Any, NamedTuple

import numpy as np

from tsactive.distances.cluster import spread
from tsactive.distances.rows import Distances, FunctionRows
from tsactive.distances.shortlist import Shortlist
from tsactive.distances.threads import count_threads, run_tasks

_DISTANCES_A_BLOCK = 25_000_000
_TARGETS_A_TASK = 2_048
_TITLE = "Finding neighbours"


class Neighbours(NamedTuple):
    """(targets, k) arrays, nearest first. A pool series is not its own neighbour."""

    positions: np.ndarray
    distances: np.ndarray


class NeighbourSearch:
    """Finds neighbours in one pool, given the pool's own distances.

    The distances reported are always exact. In a pool of more than `exact_up_to` series, a true
    neighbour may be missed.
    """

    def __init__(self, own: Distances, exact_up_to: float | None = None) -> None:
        self.own = own
        self.exact = own.n_pool <= (own.exact_up_to if exact_up_to is None else exact_up_to)
        self._shortlist: Shortlist | None = None

    def find(self, distances: Distances, k: int, client: Any = None) -> Neighbours:
        """The k nearest, or as many as there are, for the targets of `distances`."""
        count, own = distances.n_targets, distances is self.own
        k = min(k, distances.n_pool - 1)
        if self.exact:
            step = max(1, _DISTANCES_A_BLOCK // distances.n_pool)
            parts = [
                _among_all(distances, first, min(first + step, count), k, own)
                for first in range(0, count, step)
            ]
        else:
            if own or self._shortlist is None:
                self._shortlist, points = Shortlist.fit(self.own)
            if not own:
                points = self._shortlist.place(distances)
            parts = _in_parallel((distances, self._shortlist, points, k, own), client)
        return Neighbours(*map(np.concatenate, zip(*parts, strict=True)))


_Job = tuple[Distances, Shortlist, np.ndarray, int, bool]


def _in_parallel(job: _Job, client: Any) -> list[Neighbours]:
    firsts = range(0, job[0].n_targets, _TARGETS_A_TASK)
    if client is not None:
        return list(spread(client, _among_shortlist, job, firsts, _TITLE))
    parts = {}

    def search(first: int, _: np.ndarray) -> None:
        parts[first] = _among_shortlist(job, first)

    # A user's function may not be safe on two threads.
    run_tasks(search, firsts, 1 if isinstance(job[0], FunctionRows) else count_threads(), _TITLE)
    return [parts[first] for first in firsts]


def _among_all(distances: Distances, first: int, stop: int, k: int, own: bool) -> Neighbours:
    columns = distances.columns(first, stop)
    if stop - first == distances.n_targets:
        distances.keep_matrix(columns)
    everyone = np.broadcast_to(np.arange(distances.n_pool), columns.shape)
    return _nearest(everyone, columns, k, first if own else None)


def _among_shortlist(job: _Job, first: int) -> Neighbours:
    distances, shortlist, points, k, own = job
    candidates = shortlist.candidates(points[first : first + _TARGETS_A_TASK])
    return _nearest(candidates, distances.listed(first, candidates), k, first if own else None)


def _nearest(
    candidates: np.ndarray, distances: np.ndarray, k: int, first: int | None
) -> Neighbours:
    """The k nearest candidates in each row, leaving out series `first + row` itself."""
    # Non-negative floats sort as their bits do, so one key orders by distance and then position.
    keys = np.abs(distances, dtype=np.float32).view(np.int32).astype(np.int64)
    keys <<= 32
    keys |= candidates
    if first is not None:
        keys[candidates == first + np.arange(len(keys))[:, None]] = np.iinfo(np.int64).max
    keys.partition(min(k, keys.shape[1] - 1), axis=1)
    best = np.sort(keys[:, :k], axis=1)
    return Neighbours(best.astype(np.int32), (best >> 32).astype(np.int32).view(np.float32))
