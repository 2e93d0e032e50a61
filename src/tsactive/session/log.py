"""A session's append-only log, and what its entries add up to."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

LABELS = {"yes": True, "no": False, "skip": None}
ACTIONS = {label: action for action, label in LABELS.items()}


class Entry(NamedTuple):
    """A row of the log, as described in docs/session-format.md."""

    number: int
    time: str
    action: str
    series: str
    digest: str | None
    chosen_by: str | None
    undoes: int | None
    detail: str | None

    @property
    def label(self) -> bool | None:
        return LABELS[self.action]


@dataclass(frozen=True, eq=False)
class Log:
    """The entries up to some moment. They are numbered from 1 without gaps."""

    entries: tuple[Entry, ...] = ()

    def __len__(self) -> int:
        return len(self.entries)

    @cached_property
    def said(self) -> list[Entry]:
        """Every answer and skip that was not undone, in order."""
        undone = {entry.undoes for entry in self.entries}
        return [e for e in self.entries if e.action in LABELS and e.number not in undone]

    @cached_property
    def standing(self) -> dict[str, Entry]:
        """The last word on each series."""
        return {entry.series: entry for entry in self.said}

    @cached_property
    def labels(self) -> dict[str, bool]:
        return {id: e.label for id, e in self.standing.items() if e.label is not None}

    @cached_property
    def n_starting(self) -> int:
        """How many of `said` are starting labels, which can be corrected but not undone."""
        return len(list(takewhile(lambda entry: entry.chosen_by == "given", self.said)))

    @property
    def undoable(self) -> Entry | None:
        return self.said[-1] if len(self.said) > self.n_starting else None

    @property
    def strategy(self) -> str:
        entry = self.last("strategy")
        return entry.detail if entry and entry.detail else "auto"

    @property
    def auditing(self) -> bool:
        """Whether an audit was started or resumed since the strategy was last set."""
        entry = self.last("strategy", "audit", "resume-audit")
        return entry is not None and entry.action != "strategy"

    def last(self, *actions: str) -> Entry | None:
        return next((entry for entry in reversed(self.entries) if entry.action in actions), None)
