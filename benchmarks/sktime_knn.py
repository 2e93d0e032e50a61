"""Time sktime's 1-NN classifier with DTWDistance and with sktime's own DTW.

python benchmarks/sktime_knn.py --data FOLDER [NAME...]
"""

from pathlib import Path
from time import perf_counter

import click
import numpy as np
from sktime.classification.distance_based import KNeighborsTimeSeriesClassifier
from sktime.dists_kernels import DtwDist

import tsactive as ta

PEERS = {"dtw": "dtw", "DtwDist": DtwDist()}
OURS = {
    "DTWDistance()": ta.DTWDistance(),
    "one thread": ta.DTWDistance(n_jobs=1),
    "one thread, float32": ta.DTWDistance(n_jobs=1, dtype="float32"),
}


def fit_and_predict(distance, X, y, new, repeats: int) -> tuple[float, np.ndarray]:
    """The best time, after a small untimed run that compiles, and the predictions."""
    classifier = KNeighborsTimeSeriesClassifier(distance=distance)
    classifier.fit(X, y).predict(new[:1])
    times = []
    for _ in range(repeats):
        start = perf_counter()
        predicted = classifier.fit(X, y).predict(new)
        times.append(perf_counter() - start)
    return min(times), predicted


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(names: tuple[str, ...], data: Path | None) -> None:
    for name in names or ("NATOPS", "Handwriting"):
        train, test = ta.load_archive(name, data=data)
        job = np.stack(list(train.X)), train.y, np.stack(list(test.X))
        print(f"{name}: {len(job[2])} test series against {job[0].shape}")
        theirs = {peer: fit_and_predict(PEERS[peer], *job, repeats=1) for peer in PEERS}
        for peer, (seconds, _) in theirs.items():
            print(f"  {'sktime ' + peer:26}{seconds:8.3f} s")
        fastest, expected = min(theirs.values(), key=lambda result: result[0])
        for title, distance in OURS.items():
            seconds, predicted = fit_and_predict(distance, *job, repeats=3)
            np.testing.assert_array_equal(predicted, expected)
            print(f"  {title:26}{seconds:8.3f} s{fastest / seconds:7.1f}×")


if __name__ == "__main__":
    main()
