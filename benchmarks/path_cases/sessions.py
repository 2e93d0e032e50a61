"""A session with many answers, through `Session`, the commands and the page's HTTP interface."""

import shutil
import subprocess
from contextlib import contextmanager

import httpx

import tsactive as ta
from path_cases.job import command, run_command

ANSWERS = 20


def _saved(job):
    """A copy of a session that holds `job.many` answers."""
    if not (path := job.folder / "saved.db").exists():
        session = ta.Session(path, job.npy("X"), positives=[0])
        for position in job.asked:
            session.tell(position, job.truth[position])
    return shutil.copy(path, job.scratch(".db"))


def _resumed(job):
    session = ta.Session(_saved(job))
    session.ask()
    return session


def resume(job, watch):
    path = _saved(job)
    with watch():
        ta.Session(path).ask()


def answer(job, watch):
    session = _resumed(job)
    with watch(each=ANSWERS):
        for _ in range(ANSWERS):
            (series,) = session.ask()
            session.tell(series, job.truth[int(series)])


def export(job, watch, suffix):
    session = _resumed(job)
    with watch():
        session.export(job.scratch(suffix))


def export_command(job, watch):
    path = _saved(job)
    with watch():
        run_command("export", path, "--out", job.scratch(".csv"))


def predict_command(job, watch):
    path, new = _saved(job), job.npy("new")
    with watch():
        run_command("predict", path, new, "--out", job.scratch(".csv"))


@contextmanager
def _served(path):
    label = command("label", path, "--no-browser", "--port", 0)
    with subprocess.Popen(label, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            hooks = {"response": [httpx.Response.raise_for_status]}
            with httpx.Client(
                base_url=address, timeout=None, trust_env=False, event_hooks=hooks
            ) as page:
                yield page, page.get("api/state").json()
        finally:
            server.terminate()


def label_command(job, watch):
    path = _saved(job)
    with watch(), _served(path):
        pass


def page_answer(job, watch, undo=False):
    """With no time to think, so the server cannot work ahead."""
    with _served(_saved(job)) as (page, state), watch(each=ANSWERS):
        for _ in range(ANSWERS):
            series = state["question"]["series"]
            change = {"stamp": state["stamp"], "seen": state["seen"]}
            change |= {} if undo else {"series": series, "label": job.truth.item(int(series))}
            state = page.post("api/undo" if undo else "api/answer", json=change).json()


def page_view(job, watch, address):
    """The first request after resuming."""
    with _served(_saved(job)) as (page, _), watch():
        page.get(address)
