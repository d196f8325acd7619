"""Labelled questions in MedQA's layout. Only the question and its options go into a Case."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from medcouncil.case import Case, Example
from medcouncil.digest import digest
from medcouncil.errors import InputError
from medcouncil.intake import read_case
from medcouncil.intake.json_rows import read_json_rows
from medcouncil.panel.reading import plain

T = TypeVar("T")
File = str | PathLike[str]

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
    name = path.resolve().name if path.is_dir() else path.stem
    return Dataset(name, _sample(test, limit, seed), read_examples(train, seed) if train else [])


def load_training(path: Path, limit: int | None, seed: int) -> Dataset:
    """Of a folder, the training rows: to learn its test rows would spoil them."""
    file = _files(path)[1] if path.is_dir() else path
    if not file:
        raise InputError(f"The folder {path} has no train.jsonl: name the file to learn from.")
    return Dataset(file.stem, _sample(file, limit, seed), [])


def read_examples(file: File, seed: int = 0) -> list[Example]:
    """The rows of a labelled file, in the seeded order in which methods take them."""
    items = load_training(Path(file), None, seed).items
    return [Example(case=item.case, answer=item.label) for item in items]


def read_items(path: Path) -> list[Item]:
    items: list[Item] = []
    for place, row in read_json_rows(path):
        try:
            items.append(_item(len(items) + 1, row, path.parent))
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


def _sample(path: Path, limit: int | None, seed: int) -> list[Item]:
    if limit is not None and limit < 1:
        raise InputError(f"A limit of {limit} leaves no case: give 1 or more.")
    return _shuffled(read_items(path), seed)[:limit]


def _item(number: int, fields: dict[str, Any], folder: Path) -> Item:
    if "question" not in fields or not (fields.get("options") or fields.get("answer")):
        raise InputError('A row needs "question", and "options" or "answer": add what is missing.')
    named: Any = next((fields[name] for name in IMAGE_FIELDS if fields.get(name)), [])
    images = read_case(
        [folder / str(n) for n in ([named] if isinstance(named, str) else named)], "?"
    ).images
    try:
        context, options = fields.get("context") or "", fields.get("options") or ()
        case = Case(question=fields["question"], options=options, context=context, images=images)
    except ValidationError as error:
        field = error.errors()[0]["loc"][0]
        raise InputError(f'"{field}" does not hold text as in MedQA: correct the row.') from None
    return Item(number, case, _label(case, fields) if options else str(fields["answer"]).strip())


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
