"""Reads CSV tables of starts and goals, as people and spreadsheets save them."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from navmesh.formats.reading import fault, line_of_word, quoted, read_text, to_floats
from navmesh.support.arrays import Floats

# What headers call the two ends, as in start_x or x1.
_ENDS = (
    ("start", "goal"), ("start", "end"), ("start", "target"), ("from", "to"), ("source", "target"),
    ("origin", "destination"), ("src", "dst"), ("s", "g"), ("s", "e"), ("s", "t"), ("a", "b"), ("0", "1"), ("1", "2"),
)  # fmt: skip
_NAME_COLUMNS = ("name", "id", "label")
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Queries(NamedTuple):
    """Rows of starts and goals, with their names if the table has a column for those."""

    starts: Floats
    goals: Floats
    names: list[str] | None = None


class _Row(NamedTuple):
    line: int
    cells: list[str]


class _Table(NamedTuple):
    """The rows of queries in a file, and which of their columns mean what."""

    rows: list[_Row]
    columns: list[int]  # of the start's coordinates, then the goal's
    name_column: int | None
    width: int


def read_queries(path: Path, dimensions: int) -> Queries:
    """Returns the queries in a CSV file, with or without a header, whatever its delimiter."""
    text = read_text(path).replace("\N{MINUS SIGN}", "-")
    axes = "xyz"[:dimensions]
    # Commas come late, since they may be decimal ones.
    for delimiter in ";\t|, ":
        if delimiter in text and (table := _find_table(_split(text, delimiter, path), axes, path)):
            break
    else:
        header = ",".join(f"{end}_{axis}" for end in ("start", "goal") for axis in axes)
        cause = f"this {dimensions}D mesh needs the header {header}, or rows of just those numbers"
        raise fault(path, cause, line_of_word(text, 0))
    _check_rows(table, path)
    ends = _coordinates(table, delimiter, path).reshape(-1, 2, dimensions)
    if (column := table.name_column) is None:
        return Queries(ends[:, 0], ends[:, 1])
    names = [row.cells[column] if column < len(row.cells) else "" for row in table.rows]
    return Queries(ends[:, 0], ends[:, 1], names)


def _check_rows(table: _Table, path: Path) -> None:
    if not table.rows:
        raise fault(path, "there is a header, but no queries")
    for line, cells in table.rows:
        if not max(table.columns) < len(cells) <= table.width:
            raise fault(path, f"the row has {len(cells)} values, where the table has {table.width}", line)
    last = table.rows[-1]
    if last.cells[0].lower().rstrip(":") in ("total", "totals", "sum", "grand total"):
        raise fault(path, "the last row looks like a spreadsheet's totals: delete or rename it", last.line)


def _coordinates(table: _Table, delimiter: str, path: Path) -> Floats:
    """Returns the numbers in the coordinate columns, row after row."""
    words = [row.cells[column] for row in table.rows for column in table.columns]

    def line_of(index: int) -> int:
        return table.rows[index // len(table.columns)].line

    with_commas = [word for word in words if "," in word]
    # Spreadsheets separate cells by semicolons only where the comma is the decimal mark.
    if delimiter != ";" and with_commas and all(map(_COULD_BE_THOUSANDS.fullmatch, with_commas)):
        cause = f"the comma in {quoted(with_commas[0])} could mark decimals or thousands"
        raise fault(path, cause, line_of(words.index(with_commas[0])))
    return to_floats(words, path, line_of)


def _split(text: str, delimiter: str, path: Path) -> list[_Row]:
    """Returns the rows that hold something, without the empty cells at their ends."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=False)
    rows, line = [], 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            # An open quote would swallow the rows after it.
            if reader.line_num > line and any(cell.count(delimiter) >= 3 and "\n" in cell for cell in raw):
                raise fault(path, "a quotation mark is not closed", line)
            if cells:
                rows.append(_Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise fault(path, f"not valid CSV: {error}", line) from None
    return rows


def _find_table(rows: list[_Row], axes: str, path: Path) -> _Table | None:
    """Returns the table that starts at the first header or row of numbers. What comes before is a title."""
    width, after_unknown_header = 2 * len(axes), False
    for index, (line, cells) in enumerate(rows):
        keys = [re.sub(r"[(\[].*|[\W_]", "", cell.lower()) for cell in cells]
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        if numbers < len(cells) and (columns := _named_columns(keys, axes)):
            if len(axes) == 2 and _named_columns(keys, "xyz"):
                raise fault(path, "the table has z columns, but the mesh is 2D", line)
            for column in columns:
                if keys.count(keys[column]) > 1:
                    raise fault(path, f"two columns are named {quoted(cells[column])}", line)
            name_column = next((keys.index(key) for key in _NAME_COLUMNS if key in keys), None)
            body = [
                row for row in rows[index + 1 :] if row.cells != cells and not _is_comment(row.cells, width)
            ]
            return _Table(body, columns, name_column, len(cells))
        if _is_comment(cells, width):
            continue
        if numbers >= 3:
            if after_unknown_header or len(cells) != width:
                return None
            body = [row for row in rows[index:] if not _is_comment(row.cells, width)]
            return _Table(body, list(range(width)), None, width)
        after_unknown_header = len(cells) == width
    return None


def _is_comment(cells: list[str], width: int) -> bool:
    """Returns whether a row starts with #, and is not a whole row with a first cell like #12 or #N/A."""
    return cells[0].startswith("#") and (len(cells) < width or cells[0] == "#" or cells[0].startswith("# "))


def _named_columns(keys: list[str], axes: str) -> list[int] | None:
    """Returns the columns of the start's and the goal's coordinates, if a header names them all."""
    for ends in _ENDS:
        for spelling in ("{end}{axis}", "{axis}{end}"):
            wanted = [spelling.format(end=end, axis=axis) for end in ends for axis in axes]
            if all(key in keys for key in wanted):
                return [keys.index(key) for key in wanted]
    return None
