"""One run: a learner, a simulated annotator, and the scores after each round of answers."""

from copy import deepcopy
from time import perf_counter
from typing import NamedTuple

import numpy as np

from tsactive.experiments.metrics import METRICS, measure
from tsactive.experiments.problem import Task
from tsactive.experiments.settings import Settings
from tsactive.learner import ActiveLearner
from tsactive.strategies import Strategy

SCORES = tuple(f"{split}_{metric}" for split in ("test", "pool") for metric in METRICS)
COLUMNS = ("answers", *SCORES, "positives_found", "seconds")


class Run(NamedTuple):
    positive_class: str
    repeat: int
    strategy: str


class Curve(NamedTuple):
    """For each round, the training rows that it labelled and a row of `COLUMNS`.

    Round 0 labels the starting positives.
    """

    seed: int
    labelled: list[str]
    values: np.ndarray

    def column(self, name: str) -> np.ndarray:
        return self.values[:, COLUMNS.index(name)]


def learning_curve(task: Task, strategy: Strategy, settings: Settings) -> Curve:
    learner = ActiveLearner(
        task.pool,
        task.starts,
        strategy=deepcopy(strategy),  # one that keeps state must not carry it into the next run
        model=settings.model,
        random_state=task.seed,
        distance=settings.distance,
    )
    rounds, rows = [task.starts], []
    answers, found, seconds = 0, 0, 0.0
    while True:
        # Asked before scoring, or a strategy would get the model's estimate without paying for it.
        began = perf_counter()
        questions = learner.ask(min(settings.batch_size, settings.budget - answers))
        spent = perf_counter() - began
        rows.append([answers, *_scores(learner, task), found, seconds])
        if not questions:
            break
        for position in questions:
            learner.tell(position, task.replies[position])
            found += bool(task.replies[position] and task.truth[position])
        rounds.append(questions)
        answers += len(questions)
        seconds += spent
    labelled = [" ".join(map(str, task.rows[positions])) for positions in rounds]
    return Curve(task.seed, labelled, np.array(rows))


def _scores(learner: ActiveLearner, task: Task) -> list[float]:
    parts = [learner.estimate(part) for part in task.test]
    predicted = np.concatenate([part.score for part in parts]) > 0
    probability = np.concatenate([part.probability for part in parts])
    on_pool = measure(task.truth, learner.predict(), learner.predict_proba()[:, 1])
    return measure(task.test_truth, predicted, probability) + on_pool
