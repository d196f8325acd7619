"""Rows from CSV, XLSX, JSON, JSON Lines and Parquet. Cells stay as they were typed."""

import csv
from collections.abc import Callable, Iterable, Iterator
from io import StringIO
from itertools import islice
from pathlib import Path

from medcouncil.errors import InputError
from medcouncil.intake.archives import read_only_member
from medcouncil.intake.json_rows import MAX_MEGABYTES, Row, field_name, read_json_rows
from medcouncil.intake.text import decode, read_text

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50  # Rows of title and remarks that may stand above it.

Lines = Iterable[tuple[int, list[str]]]
Columns = Callable[[list[str]], list[str] | None]
"""Given a row's cells as field names, says what the columns are if the table starts there."""


def read_rows(path: Path, columns: Columns, wanted: str) -> Iterator[tuple[str, Row]]:
    """Each row with its place. `wanted` tells the user which columns a table needs."""
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson"):
        return read_json_rows(path)
    if suffix == ".parquet":
        from medcouncil.intake.parquet import read_parquet_rows

        return read_parquet_rows(path)
    if suffix in (".xlsx", ".xlsm"):
        from medcouncil.intake.workbook import read_sheets

        sheets = [lines for lines in read_sheets(path) if _width(lines, columns)]
        if len(sheets) > 1:
            raise InputError(f"{path} has a table on several sheets: save each as its own file.")
        lines: Lines | None = sheets[0] if sheets else None
    else:
        zipped = suffix == ".zip"
        text = decode(read_only_member(path), path) if zipped else read_text(path, MAX_MEGABYTES)
        if text.lstrip().startswith(("{", "[{")) and not zipped:
            return read_json_rows(path)
        # The right delimiter is the one under which the header shows most columns.
        widths = {each: _width(_csv_lines(text[:500_000], each), columns) for each in DELIMITERS}
        delimiter = max(widths, key=widths.__getitem__)
        lines = _csv_lines(text, delimiter, path) if widths[delimiter] else None
    if lines is None:
        raise InputError(f"{path} has no row that names its columns: it needs {wanted}.")
    return _rows(lines, columns, path)


def _csv_lines(text: str, delimiter: str, strict_for: Path | None = None) -> Lines:
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    number = 0
    for number, cells in enumerate(reader, start=1):
        yield number, [cell.strip() for cell in cells]
    # A quote that is never closed makes one cell of all the rows after it.
    if strict_for and number and cells and cells[-1].endswith("\n") and text.count('"') % 2:
        raise InputError(f"{strict_for}, row {number} opens a quote and never closes it: close it.")


def _width(lines: Lines, columns: Columns) -> int:
    found = (columns(list(map(field_name, cells))) for _, cells in islice(lines, HEADER_WITHIN))
    return len(next(filter(None, found), []))


def _rows(lines: Lines, columns: Columns, path: Path) -> Iterator[tuple[str, Row]]:
    names: list[str] | None = None
    for number, cells in lines:
        if names is None:
            names = columns(list(map(field_name, cells)))
            if twice := [name for name in names or () if name and names and names.count(name) > 1]:
                raise InputError(f'{path} has two columns named "{twice[0]}": rename one.')
        if names is None or not any(cells) or _is_header(cells, names):
            continue
        if any(cells[len(names) :]):
            raise InputError(
                f"{path}, row {number} has more cells than there are columns: "
                "put quotes around a text that holds the separator."
            )
        padded = cells + [""] * len(names)
        yield (
            f"row {number}",
            {name: cell for name, cell in zip(names, padded, strict=False) if name},
        )


def _is_header(cells: list[str], names: list[str]) -> bool:
    return all(field_name(cell) == name for cell, name in zip(cells, names, strict=False))
