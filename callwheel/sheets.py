"""Spreadsheets: read as people save them, and written so that no cell becomes a formula."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

from callwheel.problem import Problem

MAX_BYTES = 20 << 20
MAX_UNPACKED = 100 << 20
MAX_ELEMENTS = 3_000_000
"""Of a workbook's XML. A cell takes two to four."""
MAX_ELEMENTS_AT_ONCE = 300_000
"""In one row, or in a part that is not read row by row. All of these are in memory together."""
LAST_ROW, LAST_COLUMN, LONGEST_CELL = 1_048_576, 16_384, 32_767
"""Excel's own limits."""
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
            rows = ((line, _cells(line, row)) for line, row in enumerate(grid, 1))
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
        if not cells:
            continue
        ours = {head: cell for head, cell in zip(heads, cells, strict=False) if head in columns}
        if any(cells[len(heads) :]) and any(ours.values()):
            raise ValueError(f"row {line} has more cells than the header: put a cell that holds a separator in quotes")
        if any(ours.values()) and [cell.lower() for cell in cells[: len(heads)]] != heads:
            if (count := count + 1) > MAX_ROWS:
                raise ValueError(f"there are more than the limit of {MAX_ROWS:,} rows")
            yield Row(line, ours)


def _check_row_number(line: float) -> None:
    if line > LAST_ROW:
        raise ValueError(f"there is a row past row {LAST_ROW:,}, a spreadsheet's last: copy the agents to a new sheet")


def _cells(line: int, row: Sequence[object]) -> list[str]:
    """An empty row has none."""
    _check_row_number(line)
    is_empty = not row or row.count("") + row.count(None) == len(row)
    return [] if is_empty else [_cell(value) for value in row[:LAST_COLUMN]]


@lru_cache(maxsize=1000, typed=True)  # A workbook may use one long text in every cell.
def _cell(value: object) -> str:
    """Without stray spaces, the quote that keeps a cell from being a formula, or the formula that keeps it text."""
    if isinstance(value, str) and len(value) > LONGEST_CELL:
        raise ValueError(f"a cell is past the limit of {LONGEST_CELL:,} characters")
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


class _Measure:
    """Looks through a workbook's XML before it is loaded. A small file can stand for a vast one."""

    def __init__(self) -> None:
        self._elements = self._at_once = 0

    def check(self, archive: zipfile.ZipFile) -> None:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise ValueError(f"unpacked, it is larger than the limit of {MAX_UNPACKED >> 20} MB")
        for part in archive.infolist():
            parser, self._at_once = expat.ParserCreate(), 0
            parser.StartElementHandler, parser.EntityDeclHandler = self._element, self._entity
            with archive.open(part) as content, suppress(expat.ExpatError):  # Such as a picture.
                while chunk := content.read(16 << 20):
                    parser.Parse(chunk)

    def _element(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        if name == "row":
            _check_row_number(float(attributes.get("r", 0)))
        # Rows and shared strings are read one at a time.
        self._at_once = 0 if name in ("row", "si") else self._at_once + 1
        self._elements += 1
        if self._elements > MAX_ELEMENTS or self._at_once > MAX_ELEMENTS_AT_ONCE:
            raise ValueError("this workbook is past the limit of cells and styles: copy the agents to a new one")

    def _entity(self, *_declaration: object) -> None:
        raise ValueError("this workbook declares XML entities, as no spreadsheet program does: save it again")


def _workbook(content: bytes) -> Iterator[Grid]:
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Grid:
        try:
            sheet.reset_dimensions()
            for row in sheet.iter_rows(values_only=True):
                yield row[:MAX_COLUMNS]
        except (SyntaxError, zipfile.BadZipFile, LookupError, TypeError) as error:
            raise ValueError(f"this workbook is damaged ({error})") from None

    try:
        _Measure().check(zipfile.ZipFile(io.BytesIO(content)))
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except (zipfile.BadZipFile, zlib.error, LookupError, OSError, EOFError, SyntaxError, TypeError, RuntimeError):
        raise ValueError("this is not a whole xlsx workbook: save it again as xlsx or CSV") from None
    return (rows(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible")
