"""Files and folders of tables."""

from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from tsactive.data.ragged import Panel
from tsactive.data.tables import names
from tsactive.data.tables.delimited import from_text
from tsactive.data.tables.options import TableOptions, option
from tsactive.data.tables.shapes import to_panel
from tsactive.data.tables.table import TEXT, Table, as_text, frame_table, is_empty, is_number
from tsactive.errors import InputError

_PARQUET = (".parquet", ".pq")
_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_MOST_BYTES = 4 * 2**30
_FILE_NAME = "(file name)"


def read_panel(path: Path, options: TableOptions) -> Panel:
    try:
        if path.is_dir():
            return _read_folder(path, options)
        return to_panel(_load(path, options), options)
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot read {error.filename or path}: {reason}.") from None


def _load(path: Path, options: TableOptions) -> Table:
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path} is over the limit of 4 GiB for a table. Split it, or use .npy.")
    if path.suffix.lower() in _SPREADSHEETS:
        raise InputError(f"{path} is a spreadsheet. Save the sheet as CSV (UTF-8) and read that.")
    if path.suffix.lower() in _PARQUET:
        with path.open("rb") as file:
            try:
                return frame_table(pd.read_parquet(file), str(path))
            except Exception as error:  # damage to the metadata raises errors of many types
                raise InputError(f"{path} is not a readable Parquet file: {error}") from None
    try:
        text = path.read_bytes().decode(options.encoding or "utf-8-sig")
    except LookupError:
        raise InputError(f"{option('encoding')} {options.encoding!r} is not known.") from None
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {options.encoding or 'UTF-8'} text ({error}). Save it as CSV in UTF-8, "
            f"or set {option('encoding')}, perhaps to cp1252 or utf-16."
        ) from None
    return from_text(text.removeprefix("\ufeff"), str(path), options)


def _read_folder(folder: Path, options: TableOptions) -> Panel:
    """As one long table, whose ids are the files' names."""
    files = sorted(f for f in folder.iterdir() if f.is_file() and not f.name.startswith((".", "~")))
    paths = [file for file in files if file.suffix.lower() in (".csv", ".tsv", *_PARQUET)]
    paths = paths or [file for file in files if file.suffix.lower() == ".txt"]
    if not paths:
        raise InputError(f"The folder {folder} holds no .csv, .tsv, .txt or .parquet file.")
    tables = [_load(path, options) for path in paths]
    for table in tables:
        if not len(table):
            raise InputError(f"{table.source} has no rows of data. Remove it.")
    joined = join(tables, str(folder), options)
    if options.id_column is not None or options.layout == "wide":
        return to_panel(joined, options)

    stem, count = Counter(path.stem for path in paths).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} files in {folder} would have the id {stem!r}. Keep one.")
    for table in tables:
        _refuse_several_series(table, options)
    return join_as_series(joined, [path.stem for path in paths], list(map(len, tables)), options)


def join_as_series(
    table: Table, ids: list[str], lengths: list[int], options: TableOptions
) -> Panel:
    """Read a table whose consecutive rows belong to the given series."""
    column = pa.array(ids, TEXT).take(np.repeat(np.arange(len(ids)), lengths))
    table = replace(table, names=[*table.names, _FILE_NAME], columns=[*table.columns, column])
    return to_panel(table, replace(options, id_column=_FILE_NAME, layout="long"))


def _refuse_several_series(table: Table, options: TableOptions) -> None:
    settled = set(map(names.key, (*(options.ignore or ()), options.time_column or "")))
    for column in names.best(table.names, range(len(table.names)), names.ID[:2]):
        if (
            names.key(table.names[column]) not in settled
            and len(table.columns[column].unique()) > 1
        ):
            raise InputError(
                f"In {table.source}, {table.title(column)} holds several ids. If a file holds "
                f"several series, name the column with {option('id_column')}; if it holds one, "
                f"put the column in {option('ignore')}."
            )


def join(tables: list[Table], source: str, options: TableOptions) -> Table:
    """One table under another, matched by name. Cells are empty where a table lacks a column."""
    titles: list[str] = []
    parts: list[dict[int, pa.Array]] = []
    for number, table in enumerate(tables):
        if table.headed != tables[0].headed:
            raise InputError(
                f"Only one of {tables[0].source} and {table.source} seems to have a header. "
                f"Make them alike, or set {option('header_line')}."
            )
        for name, cells in zip(table.names, table.columns, strict=True):
            alike = [titles.index(name)] if name in titles else []
            alike += (
                []
                if alike and number not in parts[alike[0]]
                else [
                    place
                    for place, title in enumerate(titles)
                    if names.key(title) == names.key(name)
                ]
            )
            place = next((one for one in alike if number not in parts[one]), len(titles))
            if place == len(titles):
                titles.append(name)
                parts.append({})
            if not is_empty(cells):
                parts[place][number] = cells

    lengths = list(map(len, tables))
    starts = [0, *accumulate(lengths)]

    def where(row: int) -> str:
        number = bisect_right(starts, row) - 1
        return tables[number].place(row - starts[number])

    columns = [_stack(part, lengths) for part in parts]
    return Table(source, titles, columns, where, tables[0].headed, tables[0].separator)


def _stack(parts: dict[int, pa.Array], lengths: list[int]) -> pa.Array:
    if len({cells.type for cells in parts.values()}) > 1:
        numeric = all(map(is_number, parts.values()))
        parts = {
            number: cells.cast(pa.float64(), safe=False) if numeric else as_text(cells)
            for number, cells in parts.items()
        }
    kind = next((cells.type for cells in parts.values()), TEXT)
    return pa.concat_arrays(
        [parts[n] if n in parts else pa.nulls(length, kind) for n, length in enumerate(lengths)]
    )
