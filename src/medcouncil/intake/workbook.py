"""An Excel workbook's cells as text, the way that its sheets show them."""

import re
import warnings
from contextlib import closing
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from pathlib import Path
from typing import Any

from openpyxl import load_workbook

from medcouncil.errors import InputError
from medcouncil.intake.archives import opened_zip

NUMBER_FORMAT = re.compile(r"(#,##)?(0+)(?:\.(0+))?(%)?")


def read_sheets(path: Path) -> list[list[tuple[int, list[str]]]]:
    """Each visible sheet's rows, with their numbers."""
    opened_zip(path).close()
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # About styles, which we do not read.
            closing(load_workbook(path, read_only=True, data_only=True)) as workbook,
        ):
            sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            return list(map(_lines, sheets))
    except Exception:  # A damaged workbook raises nearly anything.
        raise InputError(f"{path} is damaged or not a workbook: save it again as XLSX.") from None


def _lines(sheet: Any) -> list[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # Some programs state a size that leaves rows out.
    return [(number, list(map(_shown, row))) for number, row in enumerate(sheet.rows, 1) if row]


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    if not (format := NUMBER_FORMAT.fullmatch(cell.number_format or "")):
        return f"{value:.15g}"
    thousands, digits, decimals, percent = format.groups("")
    width = len(digits) + bool(decimals) + len(decimals)
    exact = Decimal(f"{value:.15g}") * (100 if percent else 1)
    number = exact.quantize(Decimal(10) ** -len(decimals), ROUND_HALF_UP, Context(prec=400))
    return f"{number:0{width}{',' * bool(thousands)}.{len(decimals)}f}{percent}"
