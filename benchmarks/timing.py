"""Timing rivals side by side."""

from collections.abc import Callable, Sequence
from time import perf_counter


def seconds(call: Callable[[], object], at_least: float) -> float:
    """The mean time of one call, repeated for `at_least` seconds."""
    count, start = 0, perf_counter()
    while (elapsed := perf_counter() - start) < at_least:
        call()
        count += 1
    return elapsed / count


def best_times(
    calls: Sequence[Callable[[], object]], turns: int, at_least: float = 0.1
) -> list[float]:
    """Each call's best time. They take turns, so that a busy spell does not hit only one."""
    samples = [[seconds(call, at_least) for call in calls] for _ in range(turns)]
    return [min(times) for times in zip(*samples, strict=True)]
