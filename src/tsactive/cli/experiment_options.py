"""The options that `simulate` and `compare` share."""

from collections.abc import Callable
from pathlib import Path

import click

from tsactive.experiments.settings import Settings

STRATEGY_NAMES = (
    "auto, search, he, uncertainty, expected-margin, expected-margin-published, "
    "expected-entropy, random, or your own as module:Class"
)


def _setting(name: str, kind: type, text: str) -> Callable:
    flag, default = "--" + name.replace("_", "-"), getattr(Settings, name)
    return click.option(flag, type=kind, default=default, show_default=True, help=text)


_OPTIONS = [
    click.option(
        "--positive-class",
        metavar="CLASS",
        multiple=True,
        help="The class to learn; repeat it for several.  [default: each in turn]",
    ),
    click.option(
        "--data",
        metavar="FOLDER",
        type=Path,
        help="A folder that holds NAME/NAME_TRAIN.ts and NAME/NAME_TEST.ts.",
    ),
    _setting("budget", int, "Answers in a run."),
    _setting("batch_size", int, "Questions asked at a time."),
    _setting("repeats", int, "Runs a class and strategy, from different starting positives."),
    _setting("starting_positives", int, "How many positives are known at the start."),
    _setting("positive_share", float, "Thin the pool until this share of it is positive."),
    _setting("annotator_error", float, "The chance that an answer is wrong."),
    _setting("max_classes", int, "Use only this many classes a dataset, drawn at random."),
    _setting("model", str, "auto, nearest (1-NN DTW), or your own as module:Class."),
    _setting("seed", int, "Decides every random draw."),
]


def experiment_options(command: Callable) -> Callable:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
