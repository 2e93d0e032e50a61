"""What the page needs to show the next question. Nothing slow belongs here."""

from typing import Any

from tsactive.learner import ActiveLearner
from tsactive.memo import Memo
from tsactive.session.session import Session

_RECENT = 30


def describe(session: Session, series: str | None = None) -> dict[str, Any]:
    """The session now, showing `series` or else the next question."""
    shown = session.questions(1) if series is None else {series: "user"}
    log, source = session.refresh(), session.source
    positives = sum(log.labels.values())
    undoable, audit = log.undoable, session.audit_left()
    return {
        "stamp": session.settings["stamp"],
        "seen": len(log),
        "file": session.path.name,
        "data": source.path and source.path.name,
        "size": len(session.pool),
        "channels": session.pool.channels
        or [f"channel {number}" for number in range(session.pool.n_channels)],
        "strategy": log.strategy,
        "positives": positives,
        "negatives": len(log.labels) - positives,
        "skipped": len(log.standing) - len(log.labels),
        "undoable": undoable and {"series": undoable.series, "action": undoable.action},
        "recent": [entry.action for entry in log.said[log.n_starting :][-_RECENT:]],
        "audit": {"left": len(audit), "running": log.auditing},
        "question": next((_question(session, *one, positives > 0) for one in shown.items()), None),
    }


def neighbours(learner: ActiveLearner, position: int) -> tuple[int | None, int | None]:
    """Kept with the pool, so that what one learner found ahead of time serves the other."""
    key = (position, learner.scaling, tuple(learner.positives), tuple(learner.negatives))
    kept = learner.pool.memo.get("nearest labelled", lambda: Memo(16))
    return kept.get(key, lambda: learner.nearest_labelled(position))


def _question(session: Session, id: str, chosen_by: str, started: bool) -> dict[str, Any]:
    position = session.source.position(id)
    nearest = neighbours(session.learner, position) if started else (None, None)
    positive, negative = (None if other is None else session.ids[other] for other in nearest)
    entry = session.log.standing.get(id)
    return {
        "series": id,
        "chosen_by": chosen_by,
        "action": entry and entry.action,
        "positive": positive,
        "negative": negative,
    }
