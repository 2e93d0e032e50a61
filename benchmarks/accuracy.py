"""Reproduce published 1-NN accuracies: unbanded DTW, values as distributed, default split.

Without --data, datasets that sktime does not bundle are downloaded.
"""

import click
import numpy as np

import tsactive as ta

# Accuracies from Shifaz et al. (dotnet54/multivariate-measures): dependent, independent.
UEA = {
    "AtrialFibrillation": (0.2000, 0.2667),
    "BasicMotions": (0.9750, 1.0000),
    "Epilepsy": (0.9638, 0.9783),
    "Handwriting": (0.6071, 0.5094),
    "Libras": (0.8722, 0.8944),
    "NATOPS": (0.8833, 0.8500),
    "PenDigits": (0.9771, 0.9394),
    "RacketSports": (0.8026, 0.8421),
}
# Error rates from the summary of the UCR 2018 archive.
UCR = {
    "ArrowHead": 0.2971,
    "ECG200": 0.2300,
    "GunPoint": 0.0933,
    "ItalyPowerDemand": 0.0496,
    "OSULeaf": 0.4091,
    "Trace": 0.0000,
}
PUBLISHED = UEA | {name: (1 - error,) for name, error in UCR.items()}


def accuracy(train, test, independent, dtype):
    distances = ta.pairwise_dtw(test.X, train.X, independent=independent, dtype=dtype)
    return np.mean(train.y[distances.argmin(axis=1)] == test.y)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(PUBLISHED)), metavar="[DATASET]...")
@click.option("--data", type=click.Path(exists=True, file_okay=False), help="Folder of datasets.")
def main(names, data):
    print(f"{'dataset':20}{'DTW':13}{'published':>10}{'float64':>9}{'float32':>9}")
    missed = []
    for name in names or PUBLISHED:
        try:
            train, test = ta.load_archive(name, data)
        except ta.InputError as error:
            raise click.ClickException(str(error)) from None
        for independent, published in zip((False, True), PUBLISHED[name], strict=False):
            double, single = (accuracy(train, test, independent, t) for t in (float, np.float32))
            kind = "independent" if independent else "dependent"
            print(f"{name:20}{kind:13}{published:10.4f}{double:9.4f}{single:9.4f}")
            if f"{double:.4f}" != f"{published:.4f}":
                missed.append(f"{name} ({kind})")
    if missed:
        raise click.ClickException(f"Not reproduced: {', '.join(missed)}.")
    print("float64 reproduces every figure.")


if __name__ == "__main__":
    main()
