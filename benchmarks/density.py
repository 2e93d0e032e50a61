"""Measure what sampling p(x) costs Ghasemi's strategies in accuracy, against the exact density.

python benchmarks/density.py --data FOLDER [DATASET ...]
"""

from itertools import product

import click
import numpy as np

import tsactive as ta
from tsactive.strategies import density
from tsactive.strategies.ghasemi import expected_margin

ANSWERS = 50
CLASSES = 5


@click.command(help=__doc__)
@click.argument("datasets", nargs=-1)
@click.option("--data", type=click.Path(exists=True, file_okay=False), help="The archive's folder.")
def main(datasets: tuple[str, ...], data: str | None) -> None:
    for name in datasets or ("PenDigits", "Crop"):
        train, _ = ta.load_archive(name, data)
        rule = ta.ExpectedMargin()
        learners = {
            label: ta.ActiveLearner(train.X, [(train.y == label).argmax()], [], rule, "nearest")
            for label in np.unique(train.y)[:CLASSES]
        }
        distances = next(iter(learners.values())).state.distances
        bandwidth = density.choose_bandwidth(distances)
        used = density.log_pool_density(distances, bandwidth)
        factor = np.exp(used - density.log_pool_density(distances, bandwidth, len(train.X)))

        excess = []
        for (label, learner), _ in product(learners.items(), range(ANSWERS)):
            exact = expected_margin(rule.ratio(learner.state) * factor)
            (position,) = learner.ask()
            excess.append(exact[position] - exact[learner.state.askable].min())
            learner.tell(position, train.y[position] == label)

        median, high, most = np.quantile(abs(factor - 1), [0.5, 0.95, 1])
        print(
            f"{name}, {len(train.X):,} series. Error of p(x): median {median:.1%}, "
            f"95th percentile {high:.1%}, largest {most:.0%}. Exact expected margin of the "
            f"question asked, above the best: mean {np.mean(excess):.4f}, most {max(excess):.4f}."
        )


if __name__ == "__main__":
    main()
