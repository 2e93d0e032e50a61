"""`read`: from a path to the reader for its format."""

from os import PathLike
from pathlib import Path
from typing import Any

from tsactive.data.dataset import Dataset
from tsactive.data.formats.text import numbered_lines
from tsactive.data.formats.ts import read_ts


def read(path: str | PathLike[str], **options: Any) -> Dataset:
    """The series in a file, and their labels if it has any."""
    path = Path(path)
    if path.suffix.lower() == ".ts":
        return read_ts(numbered_lines(path, options.get("encoding") or "utf-8-sig"))
    from tsactive.data.tables import read_table

    return read_table(path, **options)
