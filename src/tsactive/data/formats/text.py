"""What the text formats share: numbered lines in, a dataset out."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tsactive.data.dataset import Dataset
from tsactive.data.pool import Pool
from tsactive.data.ragged import Ragged
from tsactive.errors import InputError

_CHARACTERS_A_BATCH = 1 << 16

Lines = Iterator[tuple[int, str]]


class Row(NamedTuple):
    """One series: its line number, comma-separated values for each channel, and its label."""

    line: int
    channels: list[str]
    label: str | None


def fault(line: int, message: str) -> InputError:
    return InputError(f"Line {line}: {message}")


def numbered_lines(path: Path, encoding: str) -> Lines:
    """The lines that are neither blank nor comments, stripped."""
    with path.open(encoding=encoding) as file:
        for number, line in enumerate(file, 1):
            if (text := line.strip()) and text[0] not in "%#":
                yield number, text


def collect(rows: Iterable[Row]) -> Dataset:
    values, lengths, labels, batch = [], [], [], []
    n_channels = size = 0
    for row in rows:
        n_channels = n_channels or len(row.channels)
        if len(row.channels) != n_channels:
            raise fault(row.line, f"{len(row.channels)} channels where {n_channels} are expected.")
        counts = {channel.count(",") + 1 for channel in row.channels}
        if len(counts) > 1:
            raise fault(row.line, "the channels differ in length.")
        lengths.append(counts.pop())
        labels.append(row.label)
        batch += row.channels
        size += len(row.channels[0]) * n_channels
        if size > _CHARACTERS_A_BATCH:
            values.append(_numbers(batch))
            batch, size = [], 0
    if batch:
        values.append(_numbers(batch))
    series = Ragged.from_lengths(np.concatenate(values), lengths, n_channels)
    y = None if labels[0] is None else np.array(labels)
    return Dataset(Pool(series, missing="interpolate"), y)


def _numbers(texts: list[str]) -> np.ndarray:
    text = ",".join(texts).replace("?", "nan")
    return np.loadtxt([text], delimiter=",", comments=None, ndmin=1)
