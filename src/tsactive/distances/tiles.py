"""A DTW matrix as tiles that threads compute side by side."""

from dataclasses import dataclass
from math import isqrt
from numbers import Integral

import numpy as np

from tsactive.data.ragged import Ragged
from tsactive.distances.threads import run_tasks
from tsactive.errors import InputError
from tsactive.kernels.dtw import DIAGONAL, MIRRORED, NO_BAND, PLAIN, lanes_of, tile_kernel

# Work is counted in cells × channels; a core does about 10¹⁰ a second.
_WORK_A_TILE = 4e8
_WORK_WORTH_A_THREAD = 4e6
_TILES_A_THREAD = 16
_LONGEST_SIDE = 512  # keeps a tile's queries and output in the cache

Tile = tuple[np.ndarray, np.ndarray, int]


@dataclass(frozen=True)
class DTW:
    """Dynamic time warping with its options, as a learner's `distance`. See `dtw`."""

    radius: int | None = None
    independent: bool = False

    def __post_init__(self) -> None:
        radius = self.radius
        whole = isinstance(radius, int | Integral) and not isinstance(radius, bool)
        if radius is not None and not (whole and radius >= 0):
            raise InputError(
                f"radius is {radius!r}. Give a whole number of steps from 0, or None for no band."
            )

    def fill(
        self, out: np.ndarray, X: Ragged, Y: Ragged, tile: Tile, cancelled: np.ndarray,
        places: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:  # fmt: skip
        """Write one tile's distances into `out`, at the series' own positions or at `places`."""
        queries, targets, mode = tile
        radius = NO_BAND if self.radius is None else min(self.radius, 1 << 40)
        tile_kernel(out.dtype)(
            X.values, X.starts, queries, Y.values, Y.starts, targets,
            X.n_channels, radius, bool(self.independent),
            out, *(places or (queries, targets)), mode, cancelled,
        )  # fmt: skip

    def matrix(
        self, X: Ragged, Y: Ragged | None, threads: int, title: str | None = None
    ) -> np.ndarray:
        """Distances from each of X to each of Y (or of X), in the type of their values."""
        other = X if Y is None else Y
        out = np.empty((len(X), len(other)), X.values.dtype)
        tile_kernel(out.dtype)  # compile once, not in each thread
        # The longer list goes in the lanes. Either way round gives the same bits.
        queries, targets, view = (other, X, out.T) if len(X) > len(other) else (X, other, out)
        work = float(len(X.values)) * len(other.values) / X.n_channels
        brief = work < (_WORK_A_TILE if threads == 1 else _WORK_WORTH_A_THREAD)

        if brief and len(queries) <= _LONGEST_SIDE:
            tiles = [(queries.by_length, targets.by_length, DIAGONAL if Y is None else PLAIN)]
        else:
            share = np.clip(work / (threads * _TILES_A_THREAD), _WORK_WORTH_A_THREAD, _WORK_A_TILE)
            pairs = int(out.size * share / work)
            tiles = _cut(queries, None if Y is None else targets, pairs, lanes_of(out.dtype))
        run_tasks(
            lambda tile, cancelled: self.fill(view, queries, targets, tile, cancelled),
            tiles, threads, title, brief=brief,
        )  # fmt: skip
        return out


def _cut(queries: Ragged, targets: Ragged | None, pairs: int, lanes: int) -> list[Tile]:
    """Tiles of about `pairs` pairs, the slowest first. Without targets, one triangle's."""

    def groups(series: Ragged, size: int) -> list[np.ndarray]:
        order = series.by_length
        return [order[max(0, stop - size) : stop] for stop in range(len(order), 0, -size)]

    def whole_blocks(count: int) -> int:
        return max(1, round(count / lanes)) * lanes

    if targets is None:
        sides = groups(queries, whole_blocks(min(isqrt(pairs), _LONGEST_SIDE)))
        above = [(a, b, MIRRORED) for k, b in enumerate(sides) for a in sides[k + 1 :]]
        return above + [(side, side, DIAGONAL) for side in sides]
    height = max(1, min(len(queries), pairs // lanes, _LONGEST_SIDE))
    width = whole_blocks(pairs // height)
    return [(a, b, PLAIN) for b in groups(targets, width) for a in groups(queries, height)]
