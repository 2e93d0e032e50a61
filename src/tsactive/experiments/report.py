"""The files that a comparison leaves in its folder."""

import json
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from platform import platform
from typing import Any

import numpy as np

from tsactive.experiments.choices import name_of
from tsactive.experiments.figures import plot_datasets, plot_ranking, plot_scores
from tsactive.experiments.identity import software
from tsactive.experiments.significance import rank
from tsactive.experiments.study import Study
from tsactive.experiments.summary import summarise, summarise_runs
from tsactive.experiments.tables import Table, by_strategy, comparison_table, write_csv

_PANELS = {"test_f1": "F1 on the test split", "test_average_precision": "Average precision"}


def write_report(study: Study, out: Path, target_f1: float) -> Table:
    """Every file is written every time, so that none is left over from an earlier comparison."""
    curves = study.frame()
    summary = summarise(curves, target_f1=target_f1)
    ranking = rank(by_strategy(summary, "area_test_f1"))
    table = comparison_table(summary, ranking, target_f1, _caption(study))

    write_csv(curves, out / "curves.csv")
    write_csv(summarise_runs(curves, target_f1), out / "runs.csv")
    write_csv(summary, out / "summary.csv")
    write_csv(ranking.ranks.reset_index(name="mean_rank"), out / "ranks.csv")
    write_csv(ranking.pairs, out / "significance.csv")
    (out / "table.md").write_text(table.markdown(), encoding="utf-8")
    (out / "table.tex").write_text(table.latex(), encoding="utf-8")
    record = json.dumps(_record(study, target_f1), indent=2, default=_plain)
    (out / "settings.json").write_text(record + "\n", encoding="utf-8")

    def formats(name: str) -> list[Path]:
        return [out / f"{name}.png", out / f"{name}.pdf"]

    plot_scores(curves, _PANELS, "", *formats("curves"))
    plot_datasets(curves, *formats("curves_by_dataset"))
    plot_ranking(ranking, *formats("critical_difference"))
    return table


def _caption(study: Study) -> str:
    settings = study.settings
    caption = (
        f"Area under the curve of test F1 (its mean height) over up to {settings.budget} answers, "
        f"with {settings.repeats} repeat{'s' * (settings.repeats > 1)} for each positive class. "
        "The best of a row is in bold. The last row is a median: n/a if most runs fall short."
    )
    return (
        f"{caption} Failed and left out: {', '.join(study.failures)}."
        if study.failures
        else caption
    )


def _record(study: Study, target_f1: float) -> dict[str, Any]:
    datasets = {
        name: {"fingerprint": entry.fingerprint, "classes": entry.classes, "notes": entry.notes}
        for name, entry in study.entries.items()
    }
    return {
        "settings": vars(study.settings) | {"target_f1": target_f1, "data": study.data},
        "model": study.model,
        "strategies": study.strategies,
        "datasets": datasets,
        "failures": study.failures,
        "versions": software()
        | {name: version(name) for name in ("pandas", "sktime")}
        | {"platform": platform()},
    }


def _plain(value: Any) -> Any:
    """What JSON has no form for: NumPy numbers, paths, and the user's objects."""
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, PathLike) else name_of(value)
