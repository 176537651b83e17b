"""JSON Lines, JSON, CSV, TSV and xlsx files as rows of named values."""

import csv
import io
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from samestory.errors import InvalidInput, first_line
from samestory_app.files.text import MAX_FILE_BYTES, check_file_size, read_bytes, read_text
from samestory_app.terminal import err, one_line

# How far down the header may stand, below titles and notes.
_HEADER_ROWS = 50
_DELIMITERS = ",;\t|"
_SHOWN_FAULTS = 20
_TOO_DEEP = "it is nested too deeply"

# Says how many of the columns that the caller needs a row of cells names.
HeaderTest = Callable[[Sequence[str]], int]


@dataclass(frozen=True)
class Row:
    place: str
    """Where it stands, for messages: "news.csv line 7"."""
    values: dict[str, Any] = field(default_factory=dict)
    fault: str = ""
    """Why it could not be read, if it could not."""


def exit_if_faulty(faults: Sequence[str]) -> None:
    """Call when the work is done: name the rows left out, and end with status 3 if any were."""
    for fault in faults[:_SHOWN_FAULTS]:
        err.print(one_line(fault))
    if faults:
        err.print(f"samestory: left out {len(faults):,} unreadable row(s)")
        raise SystemExit(3)


def read_rows(path: Path, is_header: HeaderTest) -> Iterator[Row]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        return _sheet_rows(path, is_header)
    text = read_text(path)
    if suffix in (".json", ".jsonl", ".ndjson") or text.lstrip().startswith(("{", "[")):
        return _json_rows(path, text, is_header, whole=suffix not in (".jsonl", ".ndjson"))
    return _csv_rows(path, text, is_header)


def _json_rows(path: Path, text: str, is_header: HeaderTest, whole: bool) -> Iterator[Row]:
    """Read one JSON document, or else a document on each line."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        several = isinstance(error, json.JSONDecodeError) and error.msg == "Extra data"
        if whole and not several and text.strip():
            cause = _TOO_DEEP if isinstance(error, RecursionError) else error
            raise InvalidInput(f"{path} is not valid JSON: {cause}") from None
        yield from _json_lines(path, text)
        return
    for number, item in enumerate(_items(document, is_header), 1):
        yield _object_row(f"{path} item {number}", item)


def _items(document: Any, is_header: HeaderTest) -> list[Any]:
    """The rows of a list, a wrapper such as {"articles": [...]}, a table by columns, or one row."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    own, values = is_header(list(document)), document.values()
    tables = (one for one in values if isinstance(one, list) and all(map(_is_object, one)))
    wrapped = max(tables, key=len, default=None)
    if wrapped is not None and (not own or (wrapped and is_header(list(wrapped[0])) > own)):
        return wrapped
    if own and all(isinstance(one, dict | list) for one in values):  # As pandas writes a table.
        rows: dict[Any, dict[str, Any]] = {}
        for name, column in document.items():
            for index, cell in column.items() if _is_object(column) else enumerate(column):
                rows.setdefault(index, {})[name] = cell
        return list(rows.values())
    return [document]


def _is_object(value: Any) -> bool:
    return isinstance(value, dict)


def _json_lines(path: Path, text: str) -> Iterator[Row]:
    # Not splitlines(), which also breaks at separators that JSON allows inside strings.
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        place = f"{path} line {number}"
        try:
            yield _object_row(place, json.loads(line, strict=False))
        except RecursionError:
            yield Row(place, fault=f"not valid JSON: {_TOO_DEEP}")
        except ValueError as error:
            yield Row(place, fault=f"not valid JSON: {getattr(error, 'msg', error)}")


def _object_row(place: str, item: Any) -> Row:
    return Row(place, item) if _is_object(item) else Row(place, fault="not a JSON object")


def _csv_rows(path: Path, text: str, is_header: HeaderTest) -> Iterator[Row]:
    csv.field_size_limit(MAX_FILE_BYTES - 1)

    def fit(delimiter: str) -> tuple[int, int]:
        opening = islice(_csv_cells(text[:100_000], delimiter), _HEADER_ROWS)
        return max(((is_header(cells), len(cells)) for _, cells in opening), default=(0, 0))

    return _named(f"{path} line", _csv_cells(text, max(_DELIMITERS, key=fit)), is_header)


def _csv_cells(text: str, delimiter: str) -> Iterator[tuple[int, list[Any]]]:
    """Yield each record with its first line. One with broken quotes has the cells [None]."""
    lines = [f"{line}\n" for line in text.split("\n")]
    start = broken = 0
    while start < len(lines):
        # A quote that stays open above the line where the last one broke would break there too.
        end = start + 1 if start < broken else len(lines)
        rest = map(lines.__getitem__, range(start, end))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells, taken = next(reader), reader.line_num
        except csv.Error:
            # A stray quote must not swallow the records below it, so it ends with its line.
            cells, taken = _loose_cells(lines[start], delimiter), 1
            broken = max(broken, start + reader.line_num - 1)
        yield start + 1, cells
        start += taken


def _loose_cells(line: str, delimiter: str) -> list[Any]:
    """Read a line whose quotes are part of the text, as in: "We won," says coach."""
    if line.count('"') % 2:
        return [None]
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _sheet_rows(path: Path, is_header: HeaderTest) -> Iterator[Row]:
    """Read every sheet that has a header."""
    from python_calamine import CalamineError, CalamineWorkbook

    data = io.BytesIO(read_bytes(path))
    try:
        if zipfile.is_zipfile(data):
            check_file_size(path, sum(part.file_size for part in zipfile.ZipFile(data).infolist()))
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InvalidInput(f"{path} is not a readable workbook: {first_line(error)}") from None
    tables = {
        name: rows
        for name, rows in sheets.items()
        if any(is_header(_texts(cells)) for cells in rows[:_HEADER_ROWS])
    }
    for name, rows in (tables or dict(islice(sheets.items(), 1))).items():
        yield from _named(f"{path} sheet {name} row", enumerate(rows, 1), is_header)


def _texts(cells: Sequence[Any]) -> list[str]:
    return [str(cell).strip() for cell in cells]


def _named(
    place: str, records: Iterable[tuple[int, list[Any]]], is_header: HeaderTest
) -> Iterator[Row]:
    """Find the header among the first records, and name the cells of those below it."""
    filled = [(number, cells) for number, cells in records if any(_texts(cells))]
    if not filled:
        return
    fits = [(is_header(_texts(cells)), len(cells)) for _, cells in filled[:_HEADER_ROWS]]
    at = fits.index(max(fits))
    header = _texts(filled[at][1])
    for number, cells in filled[at + 1 :]:
        if cells == [None]:
            yield Row(f"{place} {number}", fault="a quotation mark is never closed")
        elif any(_texts(cells[len(header) :])):
            fault = f"{len(cells)} cells under {len(header)} column names; is a cell not quoted?"
            yield Row(f"{place} {number}", fault=fault)
        elif _texts(cells) != header:  # Files that were joined repeat their header.
            yield Row(f"{place} {number}", dict(zip(header, cells, strict=False)))
