"""What a strategy is, and the view of the learner that it is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from tsactive.distances.rows import Distances
from tsactive.distances.space import Space
from tsactive.errors import InputError
from tsactive.models.base import Estimate, Labels, Model
from tsactive.models.multiview.signals import view_distances


@dataclass(frozen=True, eq=False)
class State:
    """Everything known at one moment, read-only. Arrays have one entry for each pool series."""

    space: Space
    labels: Labels
    skipped: tuple[int, ...]
    model: Model
    seed: int

    def __len__(self) -> int:
        return len(self.space)

    @property
    def distances(self) -> Distances:
        """`rows(positions)` and `nearest(positions)` within the pool."""
        return self.space.distances

    @property
    def rough_distances(self) -> Distances:
        """As `distances`, but where the user chose none: float32, and long series averaged down."""
        return view_distances(self.space)

    @property
    def rng(self) -> np.random.Generator:
        """A fresh generator that depends on the seed and on how many series were dealt with."""
        return np.random.default_rng([self.seed, len(self.labels) + len(self.skipped)])

    @cached_property
    def unlabelled(self) -> np.ndarray:
        """A mask, skipped series included."""
        return _mask_without(np.ones(len(self), bool), self.labels.positions)

    @cached_property
    def askable(self) -> np.ndarray:
        """A mask of the series neither labelled nor skipped."""
        return _mask_without(self.unlabelled.copy(), self.skipped)

    @cached_property
    def estimate(self) -> Estimate:
        """The model's `score`, `deviation` and `probability`; computed only if read."""
        return Estimate(*map(_read_only, vars(self.estimate_for(self.space)).values()))

    def estimate_for(self, space: Space) -> Estimate:
        estimate = self.model.estimate(space, self.labels)
        for name, values in vars(estimate).items():
            if np.shape(values) != (len(space),) or np.isnan(values).any():
                raise InputError(
                    f"{type(self.model).__name__}.estimate must give a {name} for each of the "
                    f"{len(space)} series, none of them NaN; got shape {np.shape(values)}."
                )
        return estimate


@runtime_checkable
class Strategy(Protocol):
    """It may also have `working_labels(state)`: the labels with its own assumptions added."""

    def scores(self, state: State) -> np.ndarray:
        """One score for each pool series, higher to be asked sooner. Labelled ones are ignored."""
        ...


def _mask_without(mask: np.ndarray, positions: tuple[int, ...]) -> np.ndarray:
    mask[list(positions)] = False
    return _read_only(mask)


def _read_only(values: np.ndarray) -> np.ndarray:
    view = np.asarray(values).view()
    view.flags.writeable = False
    return view
