"""The strategies that read the model."""

from dataclasses import dataclass

import numpy as np

from tsactive.strategies.base import State


@dataclass(frozen=True)
class Boundary:
    """Ask where the score is fewest deviations from the boundary."""

    def scores(self, state: State) -> np.ndarray:
        return -np.abs(state.estimate.score) / state.estimate.deviation


@dataclass(frozen=True)
class Search:
    """Ask about the likeliest positive."""

    def scores(self, state: State) -> np.ndarray:
        return state.estimate.score / state.estimate.deviation
