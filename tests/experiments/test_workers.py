"""Processes and Dask clusters give the same results as one process, even when workers die."""

import os
import socket
from collections import deque
from concurrent.futures import Future
from importlib import import_module

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import tsactive as ta
from tsactive.experiments import dispatch
from tsactive.experiments.workers import Workers

# In a worker, it ends its own process part of the way through a run: once, or always on 21 series.
DEADLY = """
import os
from pathlib import Path

class Deadly:
    parent, marker = {parent}, Path({marker!r})

    def scores(self, state):
        if os.getpid() != self.parent and len(state.labels) == 3:
            if len(state) == 21:
                os._exit(1)
            if len(state) == 33 and not self.marker.exists():
                self.marker.touch()
                os._exit(1)
        return state.distances.nearest(state.labels.positions)
"""
STRATEGIES = "auto,he,expected-margin,deadly:Deadly"


@pytest.fixture
def killed(write_module, tmp_path):
    marker = tmp_path / "killed"
    write_module("deadly", DEADLY.format(parent=os.getpid(), marker=str(marker)))
    return marker


@pytest.fixture
def datasets(splits):
    return {"one": splits(1), "two": splits(2, count=33), "three": splits(3)}


def assert_identical(first, second):
    first, second = (curves.drop(columns="seconds") for curves in (first, second))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_local_processes_survive_crashes(compare, datasets, splits, killed):
    with pytest.warns(UserWarning, match="doomed failed: Its worker died twice"):
        spread = compare(
            datasets | {"doomed": splits(count=21)}, STRATEGIES, n_jobs=2, model="auto"
        )
    assert killed.exists()
    assert_identical(spread, compare(datasets, STRATEGIES, model="auto"))


def test_a_dask_cluster_survives_a_killed_worker(compare, datasets, killed):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        before = set(cluster.scheduler.workers)
        spread = compare(datasets, STRATEGIES, scheduler=cluster.scheduler_address, model="auto")
        assert killed.exists()
        assert len(before - set(cluster.scheduler.workers)) == 1
        assert_identical(spread, compare(datasets, STRATEGIES, model="auto"))

        with Client(cluster) as client:
            assert_identical(compare(scheduler=client), compare())
            held = client.run(lambda: len(import_module("tsactive.experiments.job")._held))
            assert not any(held.values())


def test_an_absent_scheduler_is_explained(compare, monkeypatch):
    monkeypatch.setattr("tsactive.experiments.workers._CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(ta.InputError, match="No Dask scheduler answers"):
            compare(scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


class Pretend(Workers):
    """Two workers on a pretend clock: a lot takes a second, and a new job `set_up` more."""

    def __init__(self, set_up):
        self.set_up, self.now, self.sent = set_up, 0, []

    def names(self):
        return ["first", "second"]

    def submit(self, worker, job, runs, *, new, busy):
        self.now += 1 + new * self.set_up
        self.sent += [job] * new
        future = Future()
        future.set_result(runs)
        return future

    def close(self):
        pass


@pytest.mark.parametrize(
    ("jobs", "set_up", "sent"), [("abcd", 1, "abcd"), ("a", 100, "a"), ("a", 1, "aa")]
)
def test_a_dataset_is_shared_only_when_that_saves_time(monkeypatch, jobs, set_up, sent):
    workers = Pretend(set_up)
    monkeypatch.setattr(dispatch, "perf_counter", lambda: workers.now)
    backlogs = (dispatch.Backlog(job, job, deque([k] for k in range(20))) for job in jobs)
    done = [(b.name, *outcome) for b, outcome in dispatch.dispatch(backlogs, workers)]
    assert sorted(done) == [(job, k) for job in jobs for k in range(20)]
    assert "".join(workers.sent) == sent


def test_dropped_work_ends_the_study_and_blames_no_dataset():
    class Gone(Pretend):
        def submit(self, *_, **__):
            future = Future()
            future.cancel()
            future.set_running_or_notify_cancel()
            return future

    with pytest.raises(ta.InputError, match="scheduler has stopped"):
        list(dispatch.dispatch(iter([dispatch.Backlog("a", "a", deque([[0]]))]), Gone(0)))
