"""What a model is given and what it returns."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Protocol, runtime_checkable

import numpy as np

from tsactive.distances.space import Space


@dataclass(frozen=True)
class Labels:
    """Pool positions in the order that they were labelled, and whether each is positive.

    The first `given` were known from the start. At least one is positive.
    """

    positions: tuple[int, ...]
    values: tuple[bool, ...]
    given: int

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def positives(self) -> tuple[int, ...]:
        return tuple(compress(self.positions, self.values))

    @cached_property
    def negatives(self) -> tuple[int, ...]:
        return tuple(compress(self.positions, [not value for value in self.values]))

    def plus(self, position: int, value: bool) -> "Labels":
        return Labels((*self.positions, position), (*self.values, value), self.given)

    def without(self, position: int) -> "Labels":
        k = self.positions.index(position)
        positions = self.positions[:k] + self.positions[k + 1 :]
        return Labels(
            positions, self.values[:k] + self.values[k + 1 :], self.given - (k < self.given)
        )


@dataclass(frozen=True, eq=False)
class Estimate:
    """For each target: a score, above zero for a predicted positive; how unsure that score is,
    in the same units; and the probability of being positive."""

    score: np.ndarray
    deviation: np.ndarray
    probability: np.ndarray


@runtime_checkable
class Model(Protocol):
    def estimate(self, space: Space, labels: Labels) -> Estimate:
        """Score the space's targets. The result must depend on the arguments alone."""
        ...
