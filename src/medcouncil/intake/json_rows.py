import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from medcouncil.errors import InputError
from medcouncil.intake.text import read_text

MAX_MEGABYTES = 500
ANOTHER_OBJECT = re.compile(r"\}[ \t]*\n\s*\{")  # Never found within one JSON value.

Row = dict[str, Any]


def field_name(text: object) -> str:
    """A column's or a key's name, however it was spaced and capitalised."""
    return re.sub(r"[\W_]+", "_", str(text).casefold()).strip("_")


def read_json(path: Path) -> Any:
    return _parsed(read_text(path, MAX_MEGABYTES), str(path))


def read_json_rows(path: Path) -> Iterator[tuple[str, Row]]:
    """The objects of JSON Lines, of a list, or of a mapping from ids, each with its place."""
    for place, row in _values(path):
        if not isinstance(row, dict):
            raise InputError(f"{path}, {place} is not a JSON object: write one object a line.")
        yield place, {field_name(key): value for key, value in row.items()}


def _values(path: Path) -> Iterator[tuple[str, Any]]:
    text = read_text(path, MAX_MEGABYTES).rstrip()
    first_line, _, rest = text.lstrip().partition("\n")
    is_lines = first_line.startswith("{") and first_line.rstrip().endswith("}") and rest
    if text and not is_lines and not ANOTHER_OBJECT.search(text):
        rows = _rows_in(_parsed(text, str(path)))
        yield from ((f"row {number}", row) for number, row in enumerate(rows, start=1))
        return
    # Not splitlines(): JSON strings may hold the separators that it also splits at.
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            yield f"line {number}", _parsed(line, f"{path}, line {number}")


def _rows_in(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    if (
        values
        and all(isinstance(v, dict) for v in values)
        and any(map(str.isdigit, "".join(document)))
    ):
        return [{"id": id} | row for id, row in document.items()]
    lists = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    is_wrapper = len(lists) == 1 and "question" not in map(field_name, document)
    return lists[0] if is_wrapper else [document]


def _parsed(text: str, place: str) -> Any:
    try:
        value = json.loads(text, parse_float=str, parse_int=str)  # "1.50" stays as typed.
        if "\\ud" in text.lower():  # Half a surrogate pair could be neither sent nor stored.
            json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        where = f"{place}, line {line}" if line > 1 else place
        raise InputError(f"{where} is not valid JSON: correct it.") from None
    return value
