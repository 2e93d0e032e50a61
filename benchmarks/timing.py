"""Timing rivals side by side."""

from collections.abc import Callable, Sequence
from time import perf_counter

_SHORTEST_SAMPLE = 0.05  # seconds


def seconds(call: Callable[[], object]) -> float:
    """The mean time of one call, repeated for long enough to measure."""
    count, start = 0, perf_counter()
    while (elapsed := perf_counter() - start) < _SHORTEST_SAMPLE:
        call()
        count += 1
    return elapsed / count


def best_times(calls: Sequence[Callable[[], object]], turns: int) -> list[float]:
    """Each call's best time. They take turns, so that a busy spell does not hit only one."""
    samples = [[seconds(call) for call in calls] for _ in range(turns)]
    return [min(times) for times in zip(*samples, strict=True)]
