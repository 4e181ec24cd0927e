"""Spreadsheets: read as people save them, and written so that no cell becomes a formula."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from callwheel.problem import Problem

MAX_BYTES = 20 << 20
MAX_UNPACKED = 200 << 20
MAX_ROWS = 50_000
MAX_COLUMNS = 200
HEADER_WITHIN = 50
"""Rows."""
RISKY = ("=", "+", "-", "@", "\t", "\r", "\n")
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
"""The likeliest first. A few names are too little to tell one legacy code page from another by."""
END = "\ue000"
BOM = "\ufeff"
"""Without it, Excel does not take a CSV for UTF-8."""

Grid = Iterable[Sequence[object]]


class Row(NamedTuple):
    line: int
    cells: dict[str, str]


def _harmless(value: object) -> object:
    text = json.dumps(value) if isinstance(value, dict | list) else value
    return f"'{text}" if isinstance(text, str) and (text.lstrip(" ").startswith(RISKY)) else text


def as_csv(rows: Sequence[Mapping[str, Any]], columns: Collection[str], header: bool = True) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([*[columns] * header, *([_harmless(row[name]) for name in columns] for row in rows)])
    return text.getvalue()


def as_xlsx(rows: Sequence[Mapping[str, str]], columns: Sequence[str]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, content = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for texts in chain([columns], ([row[name] for name in columns] for row in rows)):
        cells = [WriteOnlyCell(sheet, text) for text in texts]
        for cell in cells:
            cell.data_type, cell.number_format = "s", "@"
        sheet.append(cells)
    book.save(content)
    return content.getvalue()


def read_sheet(
    path: Path, columns: Collection[str], needed: str, ignoring: Callable[[list[str]], object] = len
) -> list[Row]:
    """The rows under the first header that has the `needed` column and another of ours. Other columns are ignored."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise Problem(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        for grid in _workbook(content) if content.startswith(b"PK\3\4") else _separated(content):
            rows = ((line, [_cell(value) for value in row]) for line, row in enumerate(grid, 1))
            for _, cells in islice(rows, HEADER_WITHIN):
                heads = [cell.lower() for cell in cells]
                if needed in heads and len({*heads} & {*columns}) > 1:
                    if others := [head for head in heads if head and head not in columns]:
                        ignoring(others)
                    while not heads[-1]:
                        heads.pop()
                    return list(_under(heads, rows, columns))
    except (ValueError, csv.Error) as error:
        raise Problem(f"{path}: {error}") from None
    raise Problem(f"{path} has no header row: name the columns {', '.join(columns)}, and save it as CSV or xlsx")


def _under(heads: list[str], rows: Iterator[tuple[int, list[str]]], columns: Collection[str]) -> Iterator[Row]:
    if twice := [name for name in columns if heads.count(name) > 1]:
        raise ValueError(f"there are two columns named {twice[0]}: remove one")
    count = 0
    for line, cells in rows:
        ours = {head: cell for head, cell in zip(heads, cells, strict=False) if head in columns}
        if any(cells[len(heads) :]) and any(ours.values()):
            raise ValueError(f"row {line} has more cells than the header: put a cell that holds a separator in quotes")
        if any(ours.values()) and [cell.lower() for cell in cells[: len(heads)]] != heads:
            if (count := count + 1) > MAX_ROWS:
                raise ValueError(f"there are more than the limit of {MAX_ROWS:,} rows")
            yield Row(line, ours)


def _cell(value: object) -> str:
    """Without stray spaces, the quote that keeps a cell from being a formula, or the formula that keeps it text."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = " ".join(str("" if value is None else value).replace(BOM, "").replace("\u200b", "").split())
    return re.sub(r"""^'(?=[=+\-@0-9])|^="(.*)"$""", r"\1", text)


def _separated(content: bytes) -> Iterator[Grid]:
    from charset_normalizer import from_bytes

    def rows(separator: str) -> Grid:
        lines = io.StringIO(f"{text}\n{END}", newline=None)
        for line, row in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1):
            if row and row[-1].endswith(f"\n{END}"):
                raise ValueError(f"a quote in row {line} is never closed")
            yield [] if row == [END] else row

    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=1)
    text = str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=""))
    return map(rows, ",;\t|")


def _workbook(content: bytes) -> Iterator[Grid]:
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Grid:
        try:
            sheet.reset_dimensions()
            for row in sheet.iter_rows(values_only=True):
                yield row[:MAX_COLUMNS]
        except (SyntaxError, zipfile.BadZipFile, LookupError) as error:
            raise ValueError(f"this workbook is damaged ({error})") from None

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_UNPACKED:
            raise ValueError(f"unpacked, it is larger than the limit of {MAX_UNPACKED >> 20} MB")
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError):
        raise ValueError("this is not a whole xlsx workbook: save it again as xlsx or CSV") from None
    return (rows(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible")
