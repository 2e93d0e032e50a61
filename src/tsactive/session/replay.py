"""From a log to the learner that its answers add up to."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from tsactive.answers import Answer
from tsactive.audit import Audit
from tsactive.data.scaling import Scaling
from tsactive.learner import ActiveLearner
from tsactive.session.log import Log
from tsactive.session.source import Source
from tsactive.strategies import STRATEGIES


class Replayer:
    """Keeps one learner in step with a log, so that its work is reused. For one thread."""

    def __init__(self, source: Source, settings: Mapping[str, Any]) -> None:
        self._source, self._settings = source, settings
        self._start: dict[int, bool | None] = {}

    def learner(self, log: Log) -> ActiveLearner | None:
        """None while no series is known to be positive."""
        known = self._source.positions
        # A series that was only skipped may have left the data.
        said = [Answer(known[e.series], e.label) for e in log.said if e.series in known]
        if not (count := _starting_count(said, log.n_starting)):
            return None
        start: dict[int, bool | None] = dict(said[:count])
        if list(start.items()) != list(self._start.items()):
            self._start, self._learner = start, self.fresh(start)
        learner = self._learner
        history = (*(Answer(*pair) for pair in start.items() if pair[1] is None), *said[count:])
        while learner.history != history[: len(learner.history)]:
            learner.undo()
        for position, label in history[len(learner.history) :]:
            if label is None:
                learner.skip(position)
            else:
                learner.tell(position, label)
        if learner.strategy != STRATEGIES[log.strategy]:
            learner.strategy = log.strategy
        return learner

    def fresh(self, labels: Mapping[int, bool | None]) -> ActiveLearner:
        return ActiveLearner(
            self._source.pool,
            positives=[position for position, label in labels.items() if label],
            negatives=[position for position, label in labels.items() if label is False],
            model=self._settings["model"],
            random_state=self._settings["random_state"],
            scale=Scaling(**self._settings["scaling"]),
        )


def _starting_count(said: list[Answer], given: int) -> int:
    """A learner always needs a positive, so it starts where there was last none; 0 if never."""
    count = given
    positives: set[int] = set()
    for number, (position, label) in enumerate(said, 1):
        if not positives:
            count = max(count, number)
        if label:
            positives.add(position)
        else:
            positives.discard(position)
    return count if positives else 0


def audit_to_text(audit: Audit, source: Source) -> str:
    fields = asdict(audit)
    return json.dumps({"series": [source.ids[p] for p in fields.pop("positions")], **fields})


def audit_from_text(text: str) -> tuple[list[str], Audit]:
    """The sample's ids, and the audit with positions in that list, which outlast the pool's."""
    fields = json.loads(text)
    ids = fields.pop("series")
    return ids, Audit(positions=tuple(range(len(ids))), **fields)
