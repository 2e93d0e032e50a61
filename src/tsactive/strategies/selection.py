"""From any strategy's scores to questions: checks, masking, ties and batches."""

import numpy as np

from tsactive.errors import InputError
from tsactive.strategies.base import State, Strategy


def select(strategy: Strategy, state: State, count: int) -> list[int]:
    """Up to `count` varied series, best first. Of equal scores, the earliest series wins."""
    remaining = state.askable.copy()
    count = min(count, int(np.count_nonzero(remaining)))
    if not count:
        return []
    scores = checked_scores(strategy, state)
    batch = [_best(scores, remaining)]
    while len(batch) < count:
        remaining[batch[-1]] = False
        apart = remaining & (state.distances.nearest(batch) > 0)
        batch.append(_best(scores, apart if apart.any() else remaining))
    return batch


def checked_scores(strategy: Strategy, state: State) -> np.ndarray:
    scores = np.asarray(strategy.scores(state), dtype=np.float64)
    name = f"{type(strategy).__name__}.scores"
    if scores.shape != (len(state),):
        raise InputError(
            f"{name} returned shape {scores.shape}. It must return one score for each of the "
            f"{len(state)} series in the pool, labelled ones included."
        )
    if (invalid := np.isnan(scores) & state.askable).any():
        raise InputError(f"{name} returned NaN for series {invalid.argmax()}. Return a number.")
    return scores


def _best(scores: np.ndarray, allowed: np.ndarray) -> int:
    best = np.where(allowed, scores, -np.inf).argmax()
    return int(best if allowed[best] else allowed.argmax())
