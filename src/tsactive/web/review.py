"""The slower views of a session: how settled it is, the ranked list and the doubtful answers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any

import numpy as np

from tsactive.errors import InputError
from tsactive.learner import ActiveLearner
from tsactive.session.log import Log
from tsactive.session.replay import Replayer
from tsactive.session.results import ranked_rows, ranking
from tsactive.session.session import Session, need_positive
from tsactive.session.store import transaction
from tsactive.stopping import NegativeRun, StablePredictions
from tsactive.web.state import neighbours
from tsactive.web.thumbnails import thumbnails

PAGE = 50
_DOUBTFUL = 0.5
_STABLE = StablePredictions()
_EXHAUSTED = NegativeRun(20)


class Review:
    """It has a learner of its own, which shares the pool's distances with the one that asks."""

    def __init__(self, session: Session) -> None:
        self._session, self._lock = session, Lock()
        self._replayer = Replayer(session.source, session.settings)

    def warm_up(self) -> None:
        """Do the model's set-up now, so that picking the first positive does not wait for it."""
        if not any(self._session.log.labels.values()):
            self._replayer.fresh({0: True}).ask()

    def look_ahead(self, question: str) -> None:
        """While the person thinks, compute what either answer will call for."""
        with suppress(InputError), self._now() as (log, learner):  # an answer reports any error
            if learner is None or question in log.standing or log.auditing:
                return
            for label in (False, True):
                if len(self._session.log) > len(log):
                    return
                learner.tell(self._session.source.position(question), label)
                for position in learner.ask():
                    neighbours(learner, position)
                learner.undo()

    def progress(self) -> dict[str, Any]:
        with self._now() as (log, learner):
            if learner is None:
                return {}
            answers = list(learner.answers.values())
            rule = _EXHAUSTED if log.strategy == "search" else _STABLE
            return {
                "predicted": int(learner.predict().sum()),
                "answers": len(answers),
                "change": _STABLE.change(learner),
                "window": _STABLE.window,
                "tolerance": _STABLE.tolerance,
                "run": [*reversed(answers), True].index(True),
                "run_needed": _EXHAUSTED.length,
                "advice": rule.reason(learner),
            }

    def page(self, kind: str, offset: int, find: str) -> dict[str, Any]:
        """Part of the ranked list or of the answers, doubtful first and then newest first."""
        ids, positions = self._session.ids, self._session.source.positions
        with self._now() as (log, learner):
            doubts: dict[int, float] = {}
            if kind == "answers":
                doubts = {i: p for i, p in (learner.doubts() if learner else ()) if p > _DOUBTFUL}
                newest = (positions[e.series] for e in reversed(log.said) if e.series in positions)
                order = np.array(list(dict.fromkeys([*doubts, *newest])), int)
            elif learner:
                order = ranking(learner.predict_proba()[:, 1], learner.estimate().score)
            else:
                order = np.arange(len(ids))
            estimate = learner and learner.estimate()
        ranks = np.arange(len(order))
        if text := find.strip().casefold():
            ranks = np.flatnonzero([text in ids[i].casefold() for i in order.tolist()])
        shown = ranks[offset : offset + PAGE].tolist()
        pictures = thumbnails([self._session.pool[order[rank]] for rank in shown])

        def row(rank: int, picture: list[list[int]]) -> dict[str, Any]:
            position = int(order[rank])
            entry = log.standing.get(ids[position])
            return {
                "rank": rank + 1,
                "series": ids[position],
                "thumbnail": picture,
                "probability": estimate and float(estimate.probability[position]),
                "predicted": estimate and bool(estimate.score[position] > 0),
                "action": entry and entry.action,
                "chosen_by": entry and entry.chosen_by,
                "time": entry and entry.time,
                "doubt": doubts.get(position),
            }

        rows = list(map(row, shown, pictures))
        counts = {"total": len(ranks), "page": PAGE, "doubtful": len(doubts)}
        return {"seen": len(log), "rows": rows, **counts}

    def results(self) -> list[tuple[Any, ...]]:
        with self._now() as (_, learner):
            return list(ranked_rows(need_positive(learner)))

    @contextmanager
    def _now(self) -> Iterator[tuple[Log, ActiveLearner | None]]:
        with self._lock:
            with transaction(self._session.path) as file:
                log = self._session.log_in(file)
            yield log, self._replayer.learner(log)
