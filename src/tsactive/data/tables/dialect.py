"""How a text table is written: its separator, and where its header is."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import median_low

from tsactive.data.tables import names
from tsactive.data.tables.options import TableOptions, option
from tsactive.errors import InputError

_SEPARATORS = "\t;|, "  # a tie goes to the earlier, which is less likely to stand inside a cell
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_NUMBER = re.compile(r"[-+−]?(?:\d[\d.,\xa0\u202f]*|[.,]\d+)(?:e[-+]?\d+)?|nan", re.IGNORECASE)
_SAMPLE_ROWS, _SAMPLE_CELLS = 200, 20_000


@dataclass(frozen=True)
class Row:
    cells: list[str]
    line: int  # where it starts, from 1
    start: int  # in characters
    stop: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: Row | None
    first: Row  # of data
    width: int


def rows(text: str, separator: str, start: int = 0, line: int = 1) -> Iterator[Row]:
    """The rows that are not blank, trimmed. Raises `csv.Error` with the line as its argument."""
    stop = start

    def lines() -> Iterator[str]:
        nonlocal stop
        for found in _LINE.finditer(text, stop):
            stop = found.end()
            yield found[0]
        stop += 1  # a row that needed more than the text holds has an open quote

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    before = line
    try:
        for cells in reader:
            if stop > len(text):
                raise csv.Error
            cells = list(map(str.strip, cells))
            if any(cells):
                yield Row(cells, line, start, stop)
            start, line = stop, before + reader.line_num
    except csv.Error:
        raise csv.Error(line) from None


def find_dialect(text: str, source: str, options: TableOptions) -> Dialect:
    start, line = 0, 1
    for found in islice(
        _LINE.finditer(text), min(max((options.header_line or 0) - 1, 0), len(text))
    ):
        start, line = found.end(), line + 1
    separator = _given_separator(options)
    samples = {one: _sample(text, one, start, line) for one in separator or _SEPARATORS}
    separator = max(samples, key=lambda one: _score(samples[one]))
    sample = [row for row in samples[separator] if not row.cells[0].lower().startswith("sep=")]
    header = None
    if sample and options.header_line is None:
        header = _find_header(sample, source)
    elif sample and options.header_line:
        header = sample[0]
    data = [row for row in sample if header is None or row.line > header.line]
    if not data:
        raise InputError(f"{source} has no rows of data.")
    width = len(header.cells) if header else max(len(row.cells) for row in data)
    return Dialect(separator, header, data[0], width)


def _given_separator(options: TableOptions) -> str | None:
    separator = options.separator
    if separator in ("\\t", "tab"):
        return "\t"
    if separator is None or (len(separator) == 1 and " " <= separator <= "~") or separator == "\t":
        if separator != '"':
            return separator
    raise InputError(
        f"{option('separator')} must be one character, such as ';', not {separator!r}."
    )


def _sample(text: str, separator: str, start: int, line: int) -> list[Row]:
    sample: list[Row] = []
    size = 0
    try:
        for row in islice(rows(text, separator, start, line), _SAMPLE_ROWS):
            sample.append(row)
            size += row.stop - row.start
            if len(sample) >= 10 and size > 10 * _SAMPLE_CELLS:
                break
    except csv.Error:
        pass  # either not the separator, or reported with its line when the rows are read
    return sample


def _score(sample: list[Row]) -> tuple[int, int]:
    """The right separator sets the most numbers free."""
    numbers = sum(sum(map(bool, map(_NUMBER.fullmatch, row.cells))) for row in sample[-20:])
    return numbers, sum(len(row.cells) > 1 for row in sample[-20:])


def _find_header(sample: list[Row], source: str) -> Row | None:
    """The first row that is as full as the data, if it holds names. Titles above it are shorter."""
    usual = median_low(row.filled for row in sample[len(sample) // 2 :])
    full = [row for row in sample if row.filled + (not row.cells[0]) >= usual]
    place = sample.index(full[0])
    while place + 1 < len(sample) and _is_preamble(sample[place], sample[place + 1]):
        place += 1
    row = sample[place]
    if _holds_names(row):
        return row
    above = sample[place - 1] if place else None
    if above and above.filled > 1 and _holds_names(above) and not above.cells[0].startswith("#"):
        return above  # with too few names, which the rows will show
    numbers = _numbers(row)
    could_be_times = len(numbers) > 2 and all(a < b for a, b in pairwise(numbers))
    if could_be_times or (above and _holds_names(above) and not above.cells[0].startswith("#")):
        raise InputError(
            f"{source}, line {row.line} could hold column names or data. Set "
            f"{option('header_line')} to the line with the names, or to 0 if there is none. "
            f"If the cells are split wrongly, set {option('separator')}."
        )
    return None


def _is_preamble(row: Row, following: Row) -> bool:
    """A comment, or a title or setting as wide as the table, with a better header below."""
    if row.cells[0].startswith("#") and following.cells[0].startswith("#"):
        return True
    if following.filled < row.filled or _numbers(following) or _has_known_name(row):
        return False
    return _has_known_name(following) or row.cells[0].startswith("#")


def _has_known_name(row: Row) -> bool:
    known = (*names.ID[:2], *names.TIME[:2], names.LABEL[0])
    return any(names.fits(cell, known) for cell in {*row.cells[:5], *row.cells[-5:]})


def _holds_names(row: Row) -> bool:
    numbers = _numbers(row)
    counting = len(numbers) > 1 and numbers == list(range(len(numbers)))
    rising = all(a < b for a, b in pairwise(numbers))
    unnamed_first = not row.cells[0] and rising
    return not numbers or counting or unnamed_first or _has_known_name(row)


def _numbers(row: Row) -> list[float]:
    found = []
    for cell in filter(_NUMBER.fullmatch, row.cells):
        try:
            found.append(float(cell.replace(",", ".")))
        except ValueError:
            found.append(float("nan"))
    return found
