"""Small pictures of series, for lists."""

from collections.abc import Sequence

import numpy as np

_CHANNELS = 3
_POINTS = 120


def thumbnails(series: Sequence[np.ndarray]) -> list[list[list[int]]]:
    """The first channels of each, as heights from 0 to 100 on a scale that all of them share."""
    if not series:
        return []
    thinned = [_thin(values[:_CHANNELS]) for values in series]
    joined = np.hstack(thinned)
    low, span = joined.min(axis=1, keepdims=True), np.ptp(joined, axis=1, keepdims=True)
    span[span == 0] = 1
    return [np.rint((values - low) / span * 100).astype(int).tolist() for values in thinned]


def _thin(values: np.ndarray) -> np.ndarray:
    """The extremes of each stretch, so that a spike stays visible."""
    if values.shape[1] <= _POINTS:
        return values
    starts = np.linspace(0, values.shape[1], _POINTS // 2, endpoint=False).astype(int)
    extremes = [pick.reduceat(values, starts, axis=1) for pick in (np.minimum, np.maximum)]
    return np.stack(extremes, axis=-1).reshape(len(values), -1)
