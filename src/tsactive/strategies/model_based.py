"""The strategies that read the model."""

from dataclasses import dataclass, replace

import numpy as np

from tsactive.errors import check_number
from tsactive.models.base import Labels
from tsactive.strategies.base import State

_SHARPNESS = 8.0
_NEGLIGIBLE = 1e-3


@dataclass(frozen=True)
class Boundary:
    """Ask where the score is fewest deviations from the boundary.

    Where the model knows each series' neighbours, one among other uncertain series is preferred,
    with the weight `company`: its answer settles them too.
    """

    company: float = 0.25

    def __post_init__(self) -> None:
        check_number(self.company, "company")

    def scores(self, state: State) -> np.ndarray:
        estimate = state.estimate
        closeness = -_SHARPNESS * (estimate.score / estimate.deviation) ** 2
        if not hasattr(state.model, "support"):
            # Only the default model has a boundary worth probing before any negative is known.
            return closeness if state.labels.negatives else -estimate.score
        doubt = np.exp(closeness) * (state.unlabelled & (closeness > np.log(_NEGLIGIBLE)))
        support = state.model.support(state.space, doubt) + 0.2 * doubt + _NEGLIGIBLE / 10
        return closeness + self.company * np.log(support)


@dataclass(frozen=True)
class Search:
    """Ask about the highest score, plus `optimism` deviations.

    Each negative answer in a row adds `restlessness` to that, one deviation at most, so that once
    a kind of positive is exhausted the search moves on to series unlike any seen.
    """

    optimism: float = 0.25
    restlessness: float = 0.03

    def __post_init__(self) -> None:
        check_number(self.optimism, "optimism")
        check_number(self.restlessness, "restlessness")

    def scores(self, state: State) -> np.ndarray:
        misses = state.labels.values[::-1].index(True)
        optimism = self.optimism + min(self.restlessness * misses, 1)
        return state.estimate.score + optimism * state.estimate.deviation

    def working_labels(self, state: State) -> Labels:
        """Count the yeses before the first no as known from the start.

        A search hand-picks them, so they too say nothing of how common positives are.
        """
        labels = state.labels
        return replace(labels, given=(*labels.values, False).index(False, labels.given))
