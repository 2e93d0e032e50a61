"""A comparison's table as Markdown and LaTeX, and any frame as CSV. Names stay plain text."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tsactive.experiments.significance import Ranking
from tsactive.spreadsheet import defused

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # at the start of a row, these would be options to \\
)


@dataclass(frozen=True)
class Row:
    title: str
    cells: list[str]
    best: list[bool]


@dataclass(frozen=True)
class Table:
    strategies: list[str]
    body: list[Row]
    foot: list[Row]
    caption: str

    def markdown(self) -> str:
        """Padded, so that it also reads well on a terminal."""
        grid = self._grid(_markdown_text, "**{}**")
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        grid.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
        lines = [
            " | ".join([title.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
            for title, *cells in grid
        ]
        return "".join(f"| {line} |\n" for line in lines) + f"\n{_markdown_text(self.caption)}\n"

    def latex(self) -> str:
        head, *rows = (
            " & ".join(row) + r" \\" for row in self._grid(_latex_text, r"\textbf{{{}}}")
        )
        lines = [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex_text(self.caption)}}}",
            rf"\begin{{tabular}}{{l{'r' * len(self.strategies)}}}",
            *(r"\toprule", head),
            *(r"\midrule", *rows[: len(self.body)]),
            *(r"\midrule", *rows[len(self.body) :]),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def _grid(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        grid = [["Dataset", *map(escape, self.strategies)]]
        for row in [*self.body, *self.foot]:
            cells = zip(row.cells, row.best, strict=True)
            grid.append([escape(row.title), *(bold.format(c) if best else c for c, best in cells)])
        return grid


def by_strategy(summary: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row a dataset and a column a strategy, both in the order of the summary."""
    wide = summary.pivot(index="dataset", columns="strategy", values=column)
    return wide.loc[summary["dataset"].unique(), summary["strategy"].unique()]


def comparison_table(
    summary: pd.DataFrame, ranking: Ranking, target_f1: float, caption: str
) -> Table:
    area = by_strategy(summary, "area_test_f1")
    needed = by_strategy(summary, "answers_to_target").median()
    foot = [
        _row("Mean", area.mean()),
        _row("Mean rank", ranking.ranks[area.columns], ".2f", min),
        _row("Final F1", by_strategy(summary, "final_test_f1").mean()),
        _row(f"Answers to F1 {target_f1:g}", needed, "g", min),
    ]
    body = [_row(str(name), scores) for name, scores in area.iterrows()]
    return Table(list(area.columns), body, foot, f"{caption} {ranking.verdict()}")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """An apostrophe goes before any name that a spreadsheet would run as a formula."""
    names = frame.columns.intersection(["dataset", "positive_class", "strategy", "first", "second"])
    guarded = frame.assign(**{name: frame[name].map(defused) for name in names})
    guarded.to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC)  # some split at semicolons


def _row(title: str, values: pd.Series, form: str = ".3f", best: Callable = max) -> Row:
    cells = [format(value, form) if np.isfinite(value) else "n/a" for value in values]
    return Row(title, cells, [cell == format(best(values), form) for cell in cells])


def _markdown_text(text: str) -> str:
    # An underscore inside a word is plain text already.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)
