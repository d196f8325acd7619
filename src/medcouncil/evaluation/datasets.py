"""Labelled questions in MedQA's layout. Only the question and its options go into a Case."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from medcouncil.case import Case, Example
from medcouncil.digest import digest
from medcouncil.errors import InputError
from medcouncil.intake.text import read_text
from medcouncil.panel.forms import plain

T = TypeVar("T")

MAX_MEGABYTES = 500
FOLDER_LAYOUTS = (
    ("test.jsonl", "train.jsonl"),
    ("phrases_no_exclude_test.jsonl", "phrases_no_exclude_train.jsonl"),
)
IMAGE_FIELDS = ("image", "images", "image_path", "img_path")


@dataclass(frozen=True)
class Item:
    number: int
    """Its place in the file, from 1. MedQA's rows have no ids."""
    case: Case
    label: str


@dataclass(frozen=True)
class Dataset:
    name: str
    items: list[Item]
    examples: list[Example]


def load(path: Path, train: Path | None, limit: int | None, seed: int) -> Dataset:
    test, beside = _files(path)
    train = train or beside
    solved = _shuffled(read_items(train), seed) if train else []
    examples = [Example(case=item.case, answer=item.label) for item in solved]
    name = path.resolve().name if path.is_dir() else path.stem
    return Dataset(name, _shuffled(read_items(test), seed)[:limit], examples)


def read_items(path: Path) -> list[Item]:
    items: list[Item] = []
    for place, row in _rows(path):
        try:
            items.append(_item(len(items) + 1, row))
        except InputError as error:
            raise InputError(f"{path}, {place}: {error}") from None
    if not items:
        raise InputError(f"{path} holds no questions: give a file with one JSON object a line.")
    return items


def _files(path: Path) -> tuple[Path, Path | None]:
    if not path.is_dir():
        return path, None
    for test, train in FOLDER_LAYOUTS:
        if (path / test).exists():
            return path / test, path / train if (path / train).exists() else None
    raise InputError(f"The folder {path} has no test.jsonl: name the file with the questions.")


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    """The rows of JSON Lines, or of one JSON list, each with its place for error messages."""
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
        return json.loads(text, parse_float=str, parse_int=str)  # "1.50" stays as typed.
    except (ValueError, RecursionError):
        raise InputError(f"{place} is not valid JSON: write one JSON object a line.") from None


def _item(number: int, row: Any) -> Item:
    fields = {k.strip().lower(): v for k, v in row.items()} if isinstance(row, dict) else {}
    if not fields.get("options") or "question" not in fields:
        raise InputError('A row needs "question", "options" and "answer_idx": add what is missing.')
    if any(fields.get(name) for name in IMAGE_FIELDS):
        raise InputError("The row names an image, which eval would not send: use text questions.")
    try:
        context = fields.get("context") or ""
        case = Case(question=fields["question"], options=fields["options"], context=context)
    except ValidationError as error:
        field = error.errors()[0]["loc"][0]
        raise InputError(f'"{field}" does not hold text as in MedQA: correct the row.') from None
    return Item(number, case, _label(case, fields))


def _label(case: Case, fields: dict[str, Any]) -> str:
    letter, answer = (str(fields.get(name) or "").strip() for name in ("answer_idx", "answer"))
    by_text = {key for key, option in case.choices.items() if plain(option) == plain(answer)}
    if letter:
        named = {letter.upper()} & (by_text or set(case.letters))
    else:
        named = by_text | ({answer.upper()} & set(case.letters))
    if len(named) != 1:
        raise InputError(
            'The answer does not name exactly one option: give its letter as "answer_idx", '
            'and let "answer" agree.'
        )
    return named.pop()


def _shuffled(rows: Sequence[T], seed: int) -> list[T]:
    """The order depends on no library's generator, so a run resumes under any Python."""
    return [rows[index] for index in sorted(range(len(rows)), key=lambda i: digest(seed, i))]
