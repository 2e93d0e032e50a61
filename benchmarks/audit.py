"""Simulate audits of real learners: how often the intervals hold the truth, and how wide they are.

python benchmarks/audit.py --data FOLDER [DATASET ...]
"""

from collections import defaultdict
from collections.abc import Iterator

import click
import numpy as np

import tsactive as ta
from tsactive.audit import draw_audit

DATASETS = ("ItalyPowerDemand", "MedicalImages", "SwedishLeaf", "PenDigits", "ECG5000", "Crop")
LARGEST_POOL = 3_000
ANSWERS = (10, 50)
MEASURES = ("precision", "recall", "positives")


def learners(name: str, data: str | None) -> Iterator[tuple[str, ta.ActiveLearner, np.ndarray]]:
    """(scenario, learner, truth), on pools drawn from both parts of a dataset."""
    train, test = ta.load_archive(name, data)
    rng = np.random.default_rng(0)
    y = np.concatenate([train.y, test.y])
    chosen = rng.permutation(len(y))[:LARGEST_POOL]
    pool, y = ta.Pool([*train.X, *test.X]).take(chosen), y[chosen]
    classes, counts = np.unique(y, return_counts=True)
    first, second = (y == label for label in rng.permutation(classes[counts >= 40])[:2])
    few = first & (first.cumsum() <= 0.02 * (~first).sum())
    unseen = second & (second.cumsum() <= min(first.sum(), second.sum()) / 2)
    nothing = np.zeros(len(y), bool)
    for scenario, kept, hidden in [
        ("natural", ~nothing, nothing),
        ("2% positives", few | ~first, nothing),
        ("a kind missed", unseen | ~second, unseen),
    ]:
        truth = (first | hidden)[kept]
        if truth.all():  # two classes cannot make two kinds of positive and a negative
            continue
        learner = ta.ActiveLearner(pool.take(kept), [first[kept].argmax()])
        # Questions about the hidden kind are skipped, so that the model never learns of it.
        replies = np.where(hidden[kept], None, truth)
        for budget in ANSWERS:
            learner.run(replies.item, budget)
            yield scenario, learner, truth


def true_values(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
    hits = (predicted & truth).sum()
    return np.array([hits / predicted.sum(), hits / truth.sum(), truth.sum()])


def simulate(
    learner: ta.ActiveLearner, truth: np.ndarray, size: int, answered: int, repeats: int
) -> np.ndarray:
    """Coverage, mean width and mean error of each measure; positives relative to their number."""
    score, known = learner.estimate().score, dict.fromkeys(learner.positives, True)
    known |= learner.answers
    reports, intervals = {}, []
    for seed in range(repeats):
        audit = draw_audit(score, known, size, seed)
        answers = {position: bool(truth[position]) for position in audit.positions[:answered]}
        counts = tuple(sorted(zip(audit.strata, answers.values(), strict=False)))
        if counts not in reports:  # a report depends on the counts alone
            reports[counts] = audit.report(answers)
        intervals.append([getattr(reports[counts], measure) for measure in MEASURES])
    estimate, low, high = np.moveaxis(intervals, 2, 0)
    true = true_values(learner.predict(), truth)
    unit = [1, 1, true[2]]
    covered = (low <= true) & (true <= high)
    return np.mean([covered, (high - low) / unit, abs(estimate - true) / unit], axis=1)


@click.command(help=__doc__)
@click.argument("datasets", nargs=-1)
@click.option("--data", type=click.Path(exists=True, file_okay=False), help="The archive's folder.")
@click.option("--size", type=click.IntRange(3), default=100, show_default=True)
@click.option("--answered", type=click.IntRange(0), help="Stop each audit after this many answers.")
@click.option("--repeats", type=click.IntRange(1), default=1_000, show_default=True)
def main(
    datasets: tuple[str, ...], data: str | None, size: int, answered: int | None, repeats: int
) -> None:
    results = defaultdict(list)
    for name in datasets or DATASETS:
        for scenario, learner, truth in learners(name, data):
            result = simulate(learner, truth, size, size if answered is None else answered, repeats)
            results[scenario].append(result)
            precision, recall, positives = true_values(learner.predict(), truth)
            print(
                f"{name:18}{scenario:15}{len(learner.answers):3} answers: precision "
                f"{precision:.2f}, recall {recall:.2f}, {positives:4.0f} positives; coverage",
                *(f"{coverage:6.1%}" for coverage in result[0]),
            )
    print(f"\n{'':26}{'coverage':>9}{'lowest':>8}{'width':>7}{'error':>7}")
    for scenario, rows in results.items():
        means, lowest = np.mean(rows, axis=0).T, np.min(rows, axis=0)[0]
        for measure, (coverage, width, error), least in zip(MEASURES, means, lowest, strict=True):
            print(f"{scenario:15}{measure:11}{coverage:9.1%}{least:8.1%}{width:7.2f}{error:7.2f}")


if __name__ == "__main__":
    main()
