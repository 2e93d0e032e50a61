"""Convolution features, after MiniRocket (Dempster, Schmidt and Webb, 2021).

A filter has nine taps: three weigh 2 and six weigh −1. A feature is the share of steps at which
a filter's output exceeds a threshold. `LANES` series go side by side, so every loop vectorises.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from tsactive.kernels.compiler import compiled, read_only

TAPS = 9
LANES = 64


def _shares(
    block: np.ndarray, mixes: np.ndarray, dilations: np.ndarray, margins: np.ndarray,
    heavy: np.ndarray, thresholds: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """Fill `out`, (group, filter, 2, lane), from `block`, (channel, time × lane).

    A group of filters shares a dilation, the sum of the channels in its row of `mixes`, and a
    margin of steps left out at each end. `heavy` holds each filter's three taps of weight 2, and
    `thresholds` its two thresholds.
    """
    size, zero = block.shape[1], np.float32(0)
    padding = TAPS // 2 * dilations.max() * LANES
    padded = np.zeros(size + 2 * padding, np.float32)
    mixed, total = padded[padding:], np.empty(size, np.float32)
    counts = np.empty(2 * LANES, np.float32)

    for group in range(len(mixes)):
        for at in range(size):
            mixed[at] = total[at] = zero
        for channel in range(len(block)):
            if mixes[group, channel]:
                for at in range(size):
                    mixed[at] += block[channel, at]
        stride = dilations[group] * LANES
        first_tap = padding - TAPS // 2 * stride
        for tap in range(TAPS):
            shifted = padded[first_tap + tap * stride :]
            for at in range(size):
                total[at] += shifted[at]

        steps = range(margins[group], size // LANES - margins[group])
        for k in range(heavy.shape[1]):
            a = padded[first_tap + heavy[group, k, 0] * stride :]
            b = padded[first_tap + heavy[group, k, 1] * stride :]
            c = padded[first_tap + heavy[group, k, 2] * stride :]
            low, high = thresholds[group, k, 0], thresholds[group, k, 1]
            for lane in range(2 * LANES):
                counts[lane] = zero
            for step in steps:
                for lane in range(LANES):
                    i = np.uintp(step * LANES + lane)  # unsigned: no check for a negative index
                    output = np.float32(3) * (a[i] + b[i] + c[i]) - total[i]
                    counts[lane] += np.float32(output > low)
                    counts[LANES + lane] += np.float32(output > high)
            for side in range(2):
                for lane in range(LANES):
                    out[group, k, side, lane] = counts[side * LANES + lane] / np.float32(len(steps))


@cache
def shares_kernel() -> Any:
    real, whole = types.float32, types.int64
    filters = (read_only(types.boolean, 2), read_only(whole), read_only(whole), read_only(whole, 3))
    return compiled(
        _shares, types.void(read_only(real, 2), *filters, read_only(real, 3), real[:, :, :, ::1])
    )
