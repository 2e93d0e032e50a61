"""Time: the whole job beside the peer's pipeline, and the wait for the next question."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import tsactive as ta
from label_study import tasks
from label_study.runs import LOGISTIC, OURS, Bench
from label_study.tables import table

_POOL, _NEARLY = 5_000, 0.99
_LATE = 500  # answers

Job = Callable[[tasks.Split, int], None]


@contextmanager
def empty_cache() -> Iterator[None]:
    with TemporaryDirectory() as folder, patch.dict(os.environ, TSACTIVE_CACHE_DIR=folder):
        yield


def cost(bench: Bench) -> Iterator[str]:
    """Seconds for the whole job, and milliseconds from an answer to the next question."""
    jobs, rows = {OURS: _our_job, LOGISTIC: _peers_job}, {}
    for split in bench.splits(tasks.natural):
        for job in jobs.values():
            _seconds(job, _small(split), 10)  # compiles what this shape of series needs
        rows[split.dataset] = {name: _seconds(j, split, tasks.BUDGET) for name, j in jobs.items()}
    times = pd.DataFrame(rows).T
    times.loc["geometric mean"] = gmean(times)
    times["speed-up"] = (times[LOGISTIC] / times[OURS]).map("{:.1f}×".format)
    yield table(f"Seconds to set up, take {tasks.BUDGET} answers and predict the test part", times)

    pools = bench.splits(lambda name, folder: tasks.natural(name, folder, _POOL, pool_share=1))
    waits = {s.dataset: _waits(s) for s in pools if len(s.pool.X) >= _NEARLY * _POOL}
    if waits:
        yield table("Milliseconds from an answer to the next question", pd.DataFrame(waits).T)


def _small(split: tasks.Split) -> tasks.Split:
    task, count = split.tasks[0], len(split.pool.y)
    rows = (task.seed + np.arange(min(count, 64))) % count
    part = ta.Dataset(split.pool.X.take(rows), split.pool.y[rows])
    return replace(split, pool=part, test=part, tasks=[replace(task, seed=0)])


def _seconds(job: Job, split: tasks.Split, answers: int) -> float:
    with empty_cache():
        start = perf_counter()
        job(split, answers)
        return perf_counter() - start


def _our_job(split: tasks.Split, answers: int) -> None:
    pool, test = (ta.Pool(list(part.X)) for part in (split.pool, split.test))
    learner = ta.ActiveLearner(pool, [split.tasks[0].seed])
    learner.run(split.tasks[0].replies(split.pool).item, answers)
    learner.predict(test)


def _peers_job(split: tasks.Split, answers: int) -> None:
    """MiniRocket has every core. BLAS has one, since more threads slow these small fits down."""
    from label_study import peers

    pool, test = peers.minirocket(split.pool.X, split.test.X, n_jobs=-1)
    peer, replies = (
        peers.LogisticMargin(pool, split.tasks[0].seed),
        split.tasks[0].replies(split.pool),
    )
    with threadpool_limits(1, "blas"):
        for _ in range(answers):
            for position in peer.ask():
                peer.tell(position, replies[position])
        peer.predict(test)


def _waits(split: tasks.Split) -> dict[str, str]:
    task, waits = split.tasks[0], []
    learner, replies = ta.ActiveLearner(split.pool.X, [task.seed]), task.replies(split.pool)
    (position,) = learner.ask()
    for _ in range(_LATE + tasks.BUDGET):
        start = perf_counter()
        learner.tell(position, bool(replies[position]))
        (position,) = learner.ask()
        waits.append(1e3 * (perf_counter() - start))
    return {
        "series": f"{len(replies):,}",
        f"first {tasks.BUDGET} answers, median": f"{np.median(waits[: tasks.BUDGET]):.1f}",
        f"after {_LATE}, median": f"{np.median(waits[_LATE:]):.1f}",
        "longest of all": f"{max(waits):.1f}",
    }
