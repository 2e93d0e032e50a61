"""The protocol of an experiment. Commands read its defaults, so it imports nothing heavy."""

from dataclasses import dataclass, fields
from typing import Any

from tsactive.errors import check_count, check_share, unknown

BASELINE = "random"
STRATEGIES_COMPARED = ("auto", "he", "expected-margin", BASELINE)
TARGET_F1 = 0.8


@dataclass(frozen=True, kw_only=True)
class Settings:
    """
    Attributes:
        budget: Answers in a run.
        batch_size: Questions asked at a time.
        repeats: Runs for each class and strategy, from different starting positives.
        starting_positives: Positives known at the start.
        positive_share: Thin the pool until this share of it is positive.
        annotator_error: The chance that an answer is wrong.
        max_classes: Use only this many of a dataset's classes, drawn at random.
        model: As for `ActiveLearner`, or "module:Class".
        distance: `DTW(...)`, or a function of two series.
        seed: Decides every random draw.
    """

    budget: int = 50
    batch_size: int = 1
    repeats: int = 5
    starting_positives: int = 1
    positive_share: float | None = None
    annotator_error: float = 0.0
    max_classes: int | None = None
    model: Any = "auto"
    distance: Any = None
    seed: int = 0

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Settings":
        names = [field.name for field in fields(cls)]
        if strange := [name for name in options if name not in names]:
            raise unknown("setting", strange[0], names)
        return cls(**options)

    def __post_init__(self) -> None:
        check_count(self.budget, "The budget")
        check_count(self.batch_size, "The batch size")
        check_count(self.repeats, "The number of repeats")
        check_count(self.starting_positives, "The number of starting positives")
        check_count(self.seed, "The seed", least=0)
        if self.max_classes is not None:
            check_count(self.max_classes, "The number of classes")
        if self.positive_share is not None:
            check_share(self.positive_share, "The share of positives", ends=False)
        check_share(self.annotator_error, "The annotator's error rate")
