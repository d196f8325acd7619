import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from medcouncil.errors import InputError
from medcouncil.intake.text import read_text

MAX_MEGABYTES = 500


def read_json_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects of JSON Lines, or of one JSON list, each with its place. Keys are lower case."""
    for place, row in _values(path):
        if not isinstance(row, dict):
            raise InputError(f"{path}, {place} is not a JSON object: write one object a line.")
        yield place, {key.strip().lower(): value for key, value in row.items()}


def _values(path: Path) -> Iterator[tuple[str, Any]]:
    text = read_text(path, MAX_MEGABYTES)
    if text.lstrip().startswith("["):
        for number, row in enumerate(_parsed(text, f"{path}"), start=1):
            yield f"row {number}", row
        return
    # Not splitlines(): JSON strings may hold the separators that it also splits at.
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            yield f"line {number}", _parsed(line, f"{path}, line {number}")


def _parsed(text: str, place: str) -> Any:
    try:
        value = json.loads(text, parse_float=str, parse_int=str)  # "1.50" stays as typed.
        if "\\ud" in text.lower():  # Half a surrogate pair could be neither sent nor stored.
            json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise InputError(f"{place} is not valid JSON: write one JSON object a line.") from None
    return value
