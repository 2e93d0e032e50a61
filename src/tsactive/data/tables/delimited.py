"""Text with a separator between cells, to a `Table`."""

import csv
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tsactive.data.tables.dialect import Dialect, Row, find_dialect, rows
from tsactive.data.tables.names import as_step
from tsactive.data.tables.options import TableOptions, option
from tsactive.data.tables.table import TEXT, Table, flags, tidy
from tsactive.data.tables.windows import check_size
from tsactive.errors import InputError


def from_text(text: str, source: str, options: TableOptions) -> Table:
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{source}, line {line} holds a NUL character, so it is not a text table. Save it as "
            f"CSV in UTF-8, or set {option('encoding')}, perhaps to utf-16."
        )
    dialect = find_dialect(text, source, options)
    columns = _split_regular(text, dialect) or _split_irregular(text, dialect, source)

    def place(row: int) -> str:
        try:
            return f"{source}, line {next(islice(_data_rows(text, dialect), row, None)).line}"
        except (csv.Error, StopIteration):
            return f"{source}, row {row + 1} of the data"

    names = [str(number + 1) for number in range(len(columns))]
    if dialect.header:
        names = dialect.header.cells + [""] * (len(columns) - dialect.width)
        names[0] = names[0].lstrip("# ")  # as numpy.savetxt writes a header
    if all(column.null_count for column in columns):
        filled = np.logical_or.reduce([flags(column.is_valid()) for column in columns])
        columns = [column.filter(filled) for column in columns]
    return Table(source, names, columns, place, dialect.header is not None, dialect.separator)


def _data_rows(text: str, dialect: Dialect) -> Iterator[Row]:
    return rows(text, dialect.separator, dialect.first.start, dialect.first.line)


def _split_regular(text: str, dialect: Dialect) -> list[pa.Array] | None:
    """With Arrow's parser, which is fast but takes only rows of one width and tidy quotes."""
    separator, body = dialect.separator, text[dialect.first.start :]
    quoted = '"' in body
    if separator == " " or (quoted and (body.count('"') % 2 or f'{separator} "' in body)):
        return None
    if len(dialect.first.cells) < dialect.width or any(dialect.first.cells[dialect.width :]):
        return None
    keys = [str(number) for number in range(len(dialect.first.cells))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode()),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    columns = [tidy(column.combine_chunks()) for column in table.columns]
    return columns if all(c.null_count == len(c) for c in columns[dialect.width :]) else None


def _split_irregular(text: str, dialect: Dialect, source: str) -> list[pa.Array]:
    cells: list[str] = []
    widths = []
    try:
        for row in _data_rows(text, dialect):
            if dialect.header and len(row.cells) != dialect.width:
                _check_width(row, dialect, source)
                del row.cells[dialect.width :]
            cells += row.cells
            widths.append(len(row.cells))
    except csv.Error as error:
        raise InputError(
            f'{source}, line {error} has a quote (") that is never closed, or a cell of over '
            f"{csv.field_size_limit():,} characters. Correct the line."
        ) from None
    width, counts = max(dialect.width, *widths), np.array(widths)
    check_size(width * len(counts), source, "Its rows differ greatly in length: use a long table.")
    flat, starts = tidy(pa.array(cells, TEXT)), np.cumsum(counts) - counts
    return [flat.take(pa.array(starts + c, mask=c >= counts)) for c in range(width)]


def _check_width(row: Row, dialect: Dialect, source: str) -> None:
    """A row may stop early only where numbered steps are left, as in a shorter series."""
    assert dialect.header
    names, count = dialect.header.cells, len(row.cells)
    if count > len(names) and not any(row.cells[len(names) :]):
        return
    if count < len(names) and not any(names[count:]):
        return
    if 1 < count < len(names) and all(map(as_step, names[count - 1 : count + 1])):
        return
    raise InputError(
        f"{source}, line {row.line} has {count} cell{'s' * (count != 1)} where the header on line "
        f"{dialect.header.line} has {len(names)}. Complete or remove the line, or check "
        f"{option('separator')} and {option('header_line')}."
    )
