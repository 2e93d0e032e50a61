"""How much each answer buys, beside the peers."""

from collections.abc import Callable, Iterator

import pandas as pd

from label_study import figures, tasks
from label_study.runs import MARGIN_PEERS, OURS, PEERS, SEARCH_PEERS, Bench, Ours
from label_study.scores import by_dataset, score
from label_study.tables import comparison, curve_table, table

_SEARCHERS = {OURS: Ours("search")} | SEARCH_PEERS


def natural(bench: Bench) -> Iterator[str]:
    """F1 with the classes at their own sizes."""
    return _classifiers(bench, tasks.natural)


def rare(bench: Bench) -> Iterator[str]:
    """F1 with about 2% of positives."""
    return _classifiers(bench, tasks.rare)


def _classifiers(bench: Bench, draw: Callable) -> Iterator[str]:
    scores = score(bench.runs(bench.splits(draw), {OURS: Ours()} | PEERS))
    yield from comparison("F1 on unseen series", scores, "test")
    title = "F1 on the pool's unlabelled rest, counted as 1 if no positive is left or predicted"
    yield curve_table(title, scores, "rest")


def headline(bench: Bench) -> Iterator[str]:
    """Natural and rare, with He's method and random questions beside the peers."""
    classics = {"He + 1-NN": Ours("he", "nearest"), figures.RANDOM: Ours("random", "nearest")}
    regimes = {}
    for regime, draw in tasks.REGIMES.items():
        regimes[regime] = score(bench.runs(bench.splits(draw), {OURS: Ours()} | PEERS | classics))
        yield curve_table(f"F1 on unseen series, {regime}", regimes[regime], "test")
    if bench.figures:
        figures.headline(regimes, bench.figures / "learning-curves.png")


def search(bench: Bench) -> Iterator[str]:
    """The share of the rare tasks' positives found."""
    scores = score(bench.runs(bench.splits(tasks.rare), _SEARCHERS))
    return comparison("Share of the positives found", scores, "found")


def merged(bench: Bench) -> Iterator[str]:
    """A search for two rare classes, starting from one of them."""
    scores = score(bench.runs(bench.splits(tasks.merged), _SEARCHERS))
    yield curve_table("Share found of both classes", scores, "found")
    yield curve_table("Share found of the starting positive's class", scores, "found first")
    yield curve_table("Share found of the other class", scores, "found second")


def early(bench: Bench) -> Iterator[str]:
    """F1 on the rest of a UCR TRAIN split, after asking about a tenth of it."""
    univariate = (split for split in bench.splits(tasks.early) if split.pool.X.n_channels == 1)
    scores = score(bench.runs(univariate, {OURS: Ours()} | MARGIN_PEERS))
    means = by_dataset(scores, "rest").mean(axis=1).unstack("learner", sort=False)
    answers = scores.groupby("dataset", sort=False)["answers"].first().astype(str)
    means.loc["mean"] = means.mean()
    title = "F1 on the rest of TRAIN, from one positive of class 1"
    yield table(title, pd.concat([answers, means], axis=1))
