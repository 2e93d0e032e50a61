"""Simulated runs of 50 answers on one class, scored on as many new series."""

from label_study.cost import empty_cache

import tsactive as ta
from path_cases.job import run_command

REPEATS = 3


def in_python(job, watch, name):
    data = job.archive
    with empty_cache(), watch():
        getattr(ta, name)("Waves", positive_class="0", data=data, repeats=REPEATS)


def as_command(job, watch, name):
    options = ["--positive-class", 0, "--data", job.archive, "--repeats", REPEATS]
    if name == "compare":
        options += ["--out", job.scratch()]
    with empty_cache(), watch():
        run_command(name, "Waves", *options)
