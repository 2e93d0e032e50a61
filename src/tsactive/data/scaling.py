"""Putting channels in different units on one scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tsactive.data.arrays import as_numbers
from tsactive.data.ragged import Ragged
from tsactive.errors import InputError


@dataclass(frozen=True)
class Scaling:
    """A mean and a deviation for each channel, fitted on a pool and reused for new series."""

    mean: tuple[float, ...]
    deviation: tuple[float, ...]

    def __post_init__(self) -> None:
        mean = as_numbers(self.mean, "The scaling's mean").ravel()
        deviation = as_numbers(self.deviation, "The scaling's deviation").ravel()
        finite = len(mean) == len(deviation) and np.isfinite([mean, deviation]).all()
        if not (finite and (deviation > 0).all()):
            raise InputError(
                "A scaling needs a finite mean and a deviation above 0 for each channel. "
                "Give a constant channel the deviation 1."
            )
        # Tuples, since work on a pool is kept under its scaling.
        object.__setattr__(self, "mean", tuple(mean.tolist()))
        object.__setattr__(self, "deviation", tuple(deviation.tolist()))

    @classmethod
    def fit(cls, series: Ragged) -> Self:
        """Over all steps of all series. A constant channel gets deviation 1."""
        # Measuring from one of the values keeps a constant channel at exactly zero.
        origin = series[0][:, :1]
        steps = series.lengths.sum()
        total, squares = np.zeros((2, series.n_channels))
        for _, cube in series.cubes():
            shifted = cube - origin
            total += np.einsum("nct->c", shifted)
            squares += np.einsum("nct,nct->c", shifted, shifted)
        if not np.isfinite(squares).all():
            raise InputError(
                f"Channel {np.argmin(np.isfinite(squares))} has values too large to scale. If a "
                "number such as 1e308 stands for a missing value, replace it with NaN."
            )
        shift = total / steps
        deviation = np.sqrt(np.maximum(squares / steps - shift**2, 0))
        deviation[deviation == 0] = 1
        return cls(tuple(origin[:, 0] + shift), tuple(deviation))

    @classmethod
    def identity(cls, n_channels: int) -> Self:
        return cls((0.0,) * n_channels, (1.0,) * n_channels)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Scale an array whose last two axes are (channels, time)."""
        scaled = values - np.array(self.mean)[:, None]
        scaled /= np.array(self.deviation)[:, None]
        return scaled
