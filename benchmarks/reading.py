"""Time reading `.ts` files beside aeon's reader.

python benchmarks/reading.py [--data FOLDER]
"""

from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean
from timeit import timeit

import click
import numpy as np
from aeon.datasets import load_from_ts_file

import tsactive as ta


def compare(path: Path, repeats: int) -> tuple[float, float]:
    """The best times of tsactive and aeon, taking turns, once they are seen to agree."""
    for ours, theirs in zip(ta.read(path).X, load_from_ts_file(str(path))[0], strict=True):
        known = ~np.isnan(theirs)
        np.testing.assert_array_equal(ours[known[:, : ours.shape[1]]], theirs[known])
    readers = (lambda: ta.read(path), lambda: load_from_ts_file(str(path)))
    times = [[timeit(reader, number=1) for reader in readers] for _ in range(repeats)]
    return tuple(np.min(times, axis=0))


@click.command(help=__doc__)
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Folder to search for .ts files. Default: the datasets bundled with sktime.",
)
@click.option("--repeats", type=click.IntRange(1), default=5, show_default=True)
def main(data: Path | None, repeats: int) -> None:
    folder = data or Path(find_spec("sktime").origin).parent / "datasets" / "data"
    paths = sorted(folder.rglob("*.ts"))
    if not paths:
        raise click.UsageError(f"There are no .ts files in {folder}.")
    print(f"{'file':32}{'MB':>6}{'tsactive ms':>13}{'aeon ms':>9}{'MB/s':>6}{'speed-up':>10}")
    ratios = []
    for path in paths:
        ours, theirs = compare(path, repeats)
        size = path.stat().st_size / 1e6
        ratios.append(theirs / ours)
        print(
            f"{path.name:32}{size:6.2f}{ours * 1e3:13.1f}{theirs * 1e3:9.1f}"
            f"{size / ours:6.0f}{ratios[-1]:9.2f}×"
        )
    print(
        f"Speed-up over {len(paths)} files: geometric mean {geometric_mean(ratios):.2f}×, "
        f"from {min(ratios):.2f}× to {max(ratios):.2f}×"
    )


if __name__ == "__main__":
    main()
