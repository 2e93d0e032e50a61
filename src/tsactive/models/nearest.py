"""The 1-nearest-neighbour model."""

from dataclasses import dataclass

import numpy as np

from tsactive.distances.space import Space
from tsactive.models.base import Estimate, Labels
from tsactive.models.held_out import refitted_probabilities

_SHARE_POSITIVE_AT_FIRST = 0.1


@dataclass(frozen=True)
class NearestNeighbour:
    """A series takes the class of its nearest labelled series.

    The score is (n − p) / (n + p), for distances p and n to the nearest positive and negative.
    Until a negative is known, n is the radius around the positives that holds a tenth of the rest
    of the pool.
    """

    def estimate(self, space: Space, labels: Labels) -> Estimate:
        p = space.distances.nearest(labels.positives)
        if labels.negatives:
            n = space.distances.nearest(labels.negatives)
        else:
            in_pool = space.home.distances.nearest(labels.positives)
            rest = in_pool[in_pool > 0]  # the positives and their copies would shrink it to zero
            n = np.quantile(rest if len(rest) else [1.0], [_SHARE_POSITIVE_AT_FIRST])
        return _from_distances(p, n)

    def held_out(self, space: Space, labels: Labels) -> np.ndarray:
        if len(labels.negatives) < 2:  # leaving one out brings the radius back
            return refitted_probabilities(self, space, labels)
        labelled = np.array(labels.positions)

        def nearest_other(positions: tuple[int, ...]) -> np.ndarray:
            least = np.full(len(labelled), np.inf)
            for block in space.distances.blocks(positions):
                between = space.distances.rows(block)[:, labelled]
                between = np.where(block[:, None] == labelled, np.inf, between)
                least = np.minimum(least, between.min(axis=0))
            return least

        p, n = nearest_other(labels.positives), nearest_other(labels.negatives)
        only_positive = np.isinf(p)
        p[only_positive], n[only_positive] = 0, 1  # is not doubted
        return _from_distances(p, n).probability


def _from_distances(p: np.ndarray, n: np.ndarray) -> Estimate:
    score = np.divide(n - p, n + p, out=np.zeros(len(p)), where=n + p > 0)
    return Estimate(score, np.ones(len(p)), (1 + score) / 2)
