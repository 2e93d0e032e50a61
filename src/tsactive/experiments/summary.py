"""From learning curves to a row a run, and to a row a dataset and strategy."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tsactive.errors import InputError, check_share, unknown
from tsactive.experiments.run import SCORES, Run
from tsactive.experiments.settings import TARGET_F1

RUN = ["dataset", *Run._fields]


def summarise(
    curves: pd.DataFrame,
    by: str | Sequence[str] = ("dataset", "strategy"),
    target_f1: float = TARGET_F1,
) -> pd.DataFrame:
    """Means over the runs in each group of `compare`'s result.

    Each score gets `area_`, its curve's mean height, and `final_`. `answers_to_target` is the
    median number of answers at which test F1 first reaches the target. It is infinite unless
    most runs do, and `reached_target` is the share that do.
    """
    if not isinstance(curves, pd.DataFrame) or not {*RUN, *SCORES} <= set(curves):
        raise InputError("Give the DataFrame that simulate or compare returns, with its columns.")
    by = [by] if isinstance(by, str) else list(by)
    if strange := [name for name in by if name not in RUN]:
        raise unknown("column to group by", strange[0], RUN)
    runs = summarise_runs(curves, target_f1).drop(columns=["seed", "starting_positives"])
    groups = runs.groupby(by, sort=False)
    summary = groups[list(runs.columns.drop(RUN))].mean()
    summary["answers_to_target"] = groups["answers_to_target"].median()
    summary.insert(0, "runs", groups.size())
    return summary.reset_index()


def summarise_runs(curves: pd.DataFrame, target_f1: float) -> pd.DataFrame:
    check_share(target_f1, "The target F1")
    curves = curves.reset_index(drop=True)
    run = curves.groupby(RUN, sort=False).ngroup()
    groups, scores = curves.groupby(run), list(SCORES)
    first, last = groups.first(), groups.last()

    heights = (curves[scores] + groups[scores].shift()) / 2
    area = heights.mul(groups["answers"].diff(), axis=0).groupby(run).sum()
    mean_height = area.div(last["answers"] - first["answers"], axis=0).fillna(last[scores])
    needed = curves["answers"].where(curves["test_f1"] >= target_f1, np.inf).groupby(run).min()
    parts = [
        first[[*RUN, "seed"]],
        first["labelled"].rename("starting_positives"),
        last["answers"],
        mean_height.add_prefix("area_"),
        last[scores].add_prefix("final_"),
        needed.rename("answers_to_target"),
        np.isfinite(needed).rename("reached_target"),
        last[["positives_found", "seconds"]],
    ]
    return pd.concat(parts, axis=1).reset_index(drop=True)


def mean_curves(curves: pd.DataFrame, score: str) -> dict[str, pd.DataFrame]:
    """For each strategy, a row a repeat and a column for each number of answers.

    Classes are averaged, then datasets. A run whose pool ran out keeps its last score.
    """
    wide = curves.set_index([*RUN, "answers"])[score].unstack().ffill(axis=1)
    by_dataset = wide.groupby(["strategy", "repeat", "dataset"]).mean()
    by_repeat = by_dataset.groupby(["strategy", "repeat"]).mean()
    return {name: by_repeat.loc[name] for name in curves["strategy"].unique()}
