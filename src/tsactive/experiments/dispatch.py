"""Sharing runs among workers so that a dataset's distances are computed once.

A worker stays with one dataset until it is done. When no dataset is left to start, an idle worker
helps with another's, but only if that saves more time than repeating the set-up costs.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from dataclasses import dataclass, field
from time import perf_counter

from tsactive.errors import InputError
from tsactive.experiments.job import Job
from tsactive.experiments.run import Curve, Run
from tsactive.experiments.workers import CLUSTER_LOST, Workers

_SECONDS_BETWEEN_ROLL_CALLS = 1.0


@dataclass(eq=False)
class Backlog:
    """A dataset's runs that nobody has started, in lots that share a class and a repeat."""

    name: str
    job: Job
    lots: deque[list[Run]]
    seconds: list[float] = field(default_factory=list)
    crashed: bool = False
    failed: bool = False

    def saving(self, workers: int) -> float:
        """The seconds of work that one more worker would take over, less those of its set-up."""
        if len(self.seconds) < 2:
            return 0
        setting_up, each = max(0, self.seconds[0] - self.seconds[-1]), self.seconds[-1]
        return len(self.lots) * each / (workers + 1) - setting_up


Outcome = dict[Run, Curve] | Exception


def dispatch(backlogs: Iterator[Backlog], workers: Workers) -> Iterator[tuple[Backlog, Outcome]]:
    """Each lot's curves as they arrive, or the error that ends its dataset."""
    unfinished: list[Backlog] = []
    holding: dict[str, Backlog] = {}
    flying: dict[Future, tuple[str, Backlog, list[Run], float]] = {}

    def choose(worker: str) -> Backlog | None:
        if worker in holding and holding[worker].lots:
            return holding[worker]
        hands = {b: list(holding.values()).count(b) for b in unfinished if b.lots}
        if deserted := [backlog for backlog, count in hands.items() if not count]:
            return deserted[0]
        if backlog := next(backlogs, None):
            unfinished.append(backlog)
            return backlog
        savings = {backlog: backlog.saving(count) for backlog, count in hands.items()}
        return max((b for b in savings if savings[b] > 0), key=savings.__getitem__, default=None)

    while True:
        present, busy = workers.names(), [worker for worker, *_ in flying.values()]
        holding = {worker: holding[worker] for worker in present if worker in holding}
        starting = []
        for worker in present:
            if worker not in busy and (backlog := choose(worker)):
                starting.append((worker, backlog, backlog.lots.popleft(), holding.get(worker)))
                holding[worker] = backlog
        for worker, backlog, runs, held in starting:
            began, count = perf_counter(), len(busy) + len(starting)
            future = workers.submit(worker, backlog.job, runs, new=held is not backlog, busy=count)
            flying[future] = worker, backlog, runs, began
        if not flying:
            return

        for future in wait(flying, _SECONDS_BETWEEN_ROLL_CALLS, FIRST_COMPLETED).done:
            worker, backlog, runs, began = flying.pop(future)
            if backlog.failed:
                continue
            outcome = _outcome(future, backlog, runs)
            if outcome is None:
                holding.pop(worker, None)
                backlog.lots.appendleft(runs)
                continue
            if isinstance(outcome, Exception):
                backlog.failed = True
                backlog.lots.clear()
            backlog.seconds.append(perf_counter() - began)
            yield backlog, outcome
        in_flight = [backlog for _, backlog, *_ in flying.values()]
        unfinished[:] = [b for b in unfinished if b.lots or b in in_flight]


def _outcome(future: Future, backlog: Backlog, runs: list[Run]) -> Outcome | None:
    """None if the lot must be sent again, along with its job."""
    try:
        curves = future.result()
    except CancelledError:
        raise InputError(CLUSTER_LOST) from None  # no fault of the dataset's
    except BrokenExecutor:
        if backlog.crashed:
            return InputError(
                "Its worker died twice, perhaps for lack of memory. "
                "Try fewer at once, with n_jobs (to a command, --jobs)."
            )
        backlog.crashed = True
        return None
    except Exception as error:
        return error
    return None if curves is None else dict(zip(runs, curves, strict=True))
