"""CSV, TSV and workbooks: grids of cells with a header somewhere near the top."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from samestory.errors import InvalidInput, first_line
from samestory_app.files.formulas import may_be_guarded, unguarded
from samestory_app.files.table import HeaderTest, Table, check_shape, distinct_names
from samestory_app.files.text import MAX_FILE_BYTES, Budget

# How far down the header may stand, below titles and notes.
_HEADER_ROWS = 50
_DELIMITERS = ",;\t|"


class _Unclosed(list[Any]):
    """A line whose quotation mark is never closed, as one cell."""


def csv_table(name: str, text: str, is_header: HeaderTest) -> Table:
    csv.field_size_limit(MAX_FILE_BYTES - 1)

    def fit(dialect: tuple[str, bool]) -> tuple[int, int, bool]:
        opening = [cells for _, cells in islice(_records(text[:100_000], *dialect), _HEADER_ROWS)]
        header = max(opening, key=lambda cells: (is_header(cells), len(cells)), default=[])
        # Spaces after the delimiters of the header show that they are no part of any cell.
        return is_header(header), len(header), not any(cell[:1] == " " for cell in header[1:])

    dialects = [(delimiter, spaced) for delimiter in _DELIMITERS for spaced in (False, True)]
    table = grid_table(name, "line", _records(text, *max(dialects, key=fit)), is_header)
    table.delimited = True
    if may_be_guarded(text):
        table.columns = {
            unguarded(key): [cell and unguarded(cell) for cell in cells]
            for key, cells in table.columns.items()
        }
    return table


def _records(text: str, delimiter: str, spaced: bool) -> Iterator[tuple[int, list[Any]]]:
    """Yield each record with its first line."""
    lines = io.StringIO(text, newline="").readlines()
    start = broken = 0
    while start < len(lines):
        # A quote that stays open above the line where the last one broke would break there too.
        first, end = start, start + 1 if start < broken else len(lines)
        rest = map(lines.__getitem__, range(first, end))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=spaced, strict=True)
        try:
            for cells in reader:
                yield start + 1, cells
                start = first + reader.line_num
        except csv.Error:
            # A stray quote must not swallow the records below it, so it ends with its line.
            yield start + 1, _loose_cells(lines[start], delimiter)
            broken = max(broken, first + reader.line_num - 1)
            start += 1


def _loose_cells(line: str, delimiter: str) -> list[Any]:
    """Read a line whose quotes are part of the text, as in: "We won," says coach."""
    if line.count('"') % 2:
        return _Unclosed([line.rstrip("\r\n")])
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def sheet_tables(name: str, data: bytes, is_header: HeaderTest, budget: Budget) -> list[Table]:
    """Read every sheet that has a header, or else the first."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            budget.spend(sum(one.file_size for one in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for title in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InvalidInput(f"{name} is not a readable workbook: {first_line(error)}") from None
    headed = {
        title: rows
        for title, rows in sheets.items()
        if any(is_header(_texts(cells)) for cells in rows[:_HEADER_ROWS])
    }
    tables = [
        grid_table(f"{name} sheet {title}", "row", enumerate(rows, 1), is_header)
        for title, rows in (headed or dict(islice(sheets.items(), 1))).items()
    ]
    for table in tables:
        table.columns = {key: list(map(_typed, cells)) for key, cells in table.columns.items()}
    return tables


def _typed(cell: Any) -> Any:
    """A workbook knows no integers, and its reader no missing values."""
    if type(cell) is float and cell.is_integer() and abs(cell) < 2**63:
        return int(cell)
    return None if cell == "" else cell


def _texts(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def _is_filled(cells: Sequence[Any]) -> bool:
    return bool(cells) and bool((cells[0] and str(cells[0]).strip()) or any(_texts(cells)))


def grid_table(
    name: str, unit: str, records: Iterable[tuple[int, list[Any]]], is_header: HeaderTest
) -> Table:
    """Find the header among the first numbered records, and make a table of those below it."""
    filled = (record for record in records if _is_filled(record[1]))
    opening = list(islice(filled, _HEADER_ROWS))
    if not opening:
        return Table(name, 0, {}, str)
    fits = [(is_header(texts := _texts(cells)), sum(map(bool, texts))) for _, cells in opening]
    # A header that names nothing known may still leave a column or two unnamed.
    best, widest = max(fits)
    at = next(n for n, fit in enumerate(fits) if fit >= (best, widest if best else widest * 0.6))
    header = opening[at][1]
    numbers, rows = [], []
    for number, cells in chain(opening[at + 1 :], filled):
        if cells != header:  # Files that were joined repeat their header.
            numbers.append(number)
            rows.append(cells)
    width, faults = len(header), {}
    for index, cells in enumerate(rows):
        if type(cells) is _Unclosed:
            faults[index] = "a quotation mark is never closed"
        elif len(cells) > width and any(_texts(cells[width:])):
            faults[index] = f"{len(cells)} cells under {width} column names; is a cell not quoted?"
        elif len(cells) > width:
            del cells[width:]
    width = max(width, max(map(len, rows), default=0))
    check_shape(name, len(rows), width)
    headings = ["" if cell is None else str(_typed(cell) if cell else cell) for cell in header]
    headings += [""] * (width - len(headings))
    names = distinct_names(headings)
    flat: list[Any] = []
    for cells in rows:
        flat += cells
        flat += [None] * (width - len(cells))
    return Table(
        name,
        len(rows),
        {key: flat[at::width] for at, key in enumerate(names)},
        lambda index: f"{name} {unit} {numbers[index]}",
        faults,
        {key: heading for key, heading in zip(names, headings, strict=True) if key != heading},
    )
