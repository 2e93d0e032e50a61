"""Arrays and lists of arrays, as users hold them, to `Ragged`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tsactive.data.ragged import Ragged
from tsactive.errors import InputError

FORMS = (
    "Give an (n, channels, time) or (n, time) array, a list of (channels, time) arrays, "
    "a DataFrame or an sktime panel."
)


def as_numbers(values: Any, name: str) -> np.ndarray:
    """`values` as float64, without a copy where possible. Masked entries become NaN."""
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    try:
        if np.iscomplexobj(values):
            raise TypeError("the values are complex")
        return np.ma.filled(np.asanyarray(values, dtype=np.float64), np.nan).view(np.ndarray)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{name} is not an array of real numbers with channels of one length: {error}."
        ) from None


def as_series(values: Any, name: str) -> np.ndarray:
    """One series as a (channels, time) array. A DataFrame has a column a channel."""
    series = as_numbers(values, name)
    if hasattr(values, "columns"):
        series = series.T
    if series.ndim not in (1, 2):
        raise InputError(
            f"{name} has shape {series.shape}; a series is (channels, time) or (time,)."
        )
    if not series.size:
        raise InputError(f"{name} is empty. A series needs at least one step; remove it.")
    return series if series.ndim == 2 else series[None]


def from_array(X: np.ndarray, *, copy: bool) -> Ragged:
    cube = as_numbers(X, "The input")
    if cube.ndim not in (2, 3):
        raise InputError(f"An array of shape {cube.shape} is not a set of series. {FORMS}")
    if not len(cube):
        raise InputError(f"There are no series. {FORMS}")
    as_series(cube[0], "Series 0")
    if copy and np.may_share_memory(cube, X):
        cube = cube.copy()
    return Ragged.from_cube(cube if cube.ndim == 3 else cube[:, None])


def from_list(X: Iterable[Any]) -> Ragged:
    series = [as_series(values, f"Series {position}") for position, values in enumerate(X)]
    if not series:
        raise InputError(f"There are no series. {FORMS}")
    for position, one in enumerate(series):
        if len(one) != len(series[0]):
            raise InputError(
                f"Series {position} has {len(one)} channels and series 0 has {len(series[0])}. "
                "Each must be (channels, time); for (time, channels) use Pool.from_tslearn."
            )
    return Ragged.from_series(series)
