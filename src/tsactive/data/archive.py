"""Datasets of the UCR and UEA archives, by name."""

from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from tsactive.data.dataset import Dataset
from tsactive.data.reading import read
from tsactive.errors import unknown


def load_archive(name: str, data: str | PathLike[str] | None = None) -> tuple[Dataset, Dataset]:
    """The training and test parts of a dataset, from the folder `data` or bundled with sktime."""
    spec = find_spec("sktime")
    roots = [Path(data)] if data else []
    if spec and spec.origin:
        roots.append(Path(spec.origin).parent / "datasets" / "data")
    for root in roots:
        train, test = (root / name / f"{name}_{part}.ts" for part in ("TRAIN", "TEST"))
        if train.exists():
            return read(train), read(test)
    names = sorted({file.parent.name for root in roots for file in root.glob("*/*_TRAIN.ts")})
    raise unknown("dataset", name, names)
