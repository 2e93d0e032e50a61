"""What the other labels say about each labelled series."""

import numpy as np

from tsactive.distances.space import Space
from tsactive.models.base import Labels, Model


def held_out_probabilities(model: Model, space: Space, labels: Labels) -> np.ndarray:
    """Each labelled series' probability of being positive, with its own label left out.

    A model that has a shortcut offers it as `held_out(space, labels)`; others are refitted.
    """
    if hasattr(model, "held_out"):
        return model.held_out(space, labels)
    return refitted_probabilities(model, space, labels)


def refitted_probabilities(model: Model, space: Space, labels: Labels) -> np.ndarray:
    def refit(position: int) -> float:
        rest = labels.without(position)
        return model.estimate(space, rest).probability[position] if rest.positives else 1.0

    return np.array([refit(position) for position in labels.positions])
