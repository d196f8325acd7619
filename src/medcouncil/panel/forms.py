"""A task fitted to a case: its JSON schema, the same in words, and the reader of its replies."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, Generic

from pydantic import ValidationError

from medcouncil.digest import digest
from medcouncil.panel.replies import AnswersTheCase, Count, R, Reply, Seats, Task

OPEN_ANSWER_LENGTH = 200
TERSE_LENGTH = 280
LETTER_FIRST = re.compile(r"(?:option |answer:? )?[(\[]?([a-z])(?:[)\].:]+\s*(.*))?", re.I | re.S)


class MalformedError(Exception):
    """A reply cannot be read. The message tells the model why."""


class Form(Generic[R]):
    def __init__(self, task: Task[R], letters: tuple[str, ...], terse: bool) -> None:
        self._reply = task.reply
        self._answers: list[str] = []
        self._lengths: dict[str, int] = {}
        self._seats: dict[str, range] = {}
        values: dict[str, Any] = dict(task.values)
        properties = task.reply.model_json_schema()["properties"]
        for name, field in task.reply.model_fields.items():
            for mark in field.metadata:
                if mark is AnswersTheCase:
                    self._answers.append(name)
                    properties[name] = _answer_schema(letters)
                elif isinstance(mark, Count):
                    length = self._lengths[name] = values[mark.value]
                    properties[name] |= {"minItems": length, "maxItems": length}
                elif isinstance(mark, Seats):
                    seats = self._seats[name] = range(1, values[mark.value] + 1)
                    items = {"type": "integer", "enum": list(seats)}
                    properties[name] |= {"items": items, "maxItems": len(seats)}

        keys = [f'- "{name}": {spec.get("description", name)}' for name, spec in properties.items()]
        brevity = ["Keep each text to one or two sentences."] if terse else []
        self.description = "\n".join(["Reply with one JSON object with the keys:", *keys, *brevity])
        self.schema = {
            "type": "object",
            "properties": {name: _strict(spec, terse) for name, spec in properties.items()},
            "required": list(properties),
            "additionalProperties": False,
        }
        self.fingerprint = digest(self.schema)

    def read(self, text: str, choices: Mapping[str, str]) -> R:
        fields = {key.strip().lower(): value for key, value in _json_object(text).items()}
        for name in self._answers:
            fields[name] = _read_answer(fields.get(name), choices)
        try:
            reply = self._reply.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            raise MalformedError(": ".join([*map(str, problem["loc"]), problem["msg"]])) from None
        for name, length in self._lengths.items():
            if len(getattr(reply, name)) != length:
                raise MalformedError(f'"{name}" must have exactly {length} entries')
        for name, seats in self._seats.items():
            if not all(seat in seats for seat in getattr(reply, name)):
                raise MalformedError(f'"{name}" may hold only seat numbers from 1 to {len(seats)}')
        return reply

    def quote(self, reply: Reply) -> str:
        """A reply as other agents read it. As JSON, its text cannot pose as another speaker."""
        fields = reply.model_dump(mode="json")
        for name in self._lengths:
            fields[name] = dict(enumerate(fields[name], start=1))
        return json.dumps(fields, ensure_ascii=False)

    def addressees(self, reply: Reply, speaker: str) -> tuple[str, ...]:
        """The other seats that a reply names. One that names none is for all of them."""
        for name, seats in self._seats.items():
            others = [seat for seat in seats if str(seat) != speaker]
            named = [seat for seat in others if seat in getattr(reply, name)]
            return tuple(map(str, named or others))
        return ()


@lru_cache(maxsize=512)
def form_for(task: Task[R], letters: tuple[str, ...], terse: bool) -> Form[R]:
    return Form(task, letters, terse)


def _answer_schema(letters: tuple[str, ...]) -> dict[str, Any]:
    if letters:
        described = f"the letter of the best option ({', '.join(letters)})"
        return {"type": "string", "enum": list(letters), "description": described}
    described = "your answer to the question, in a few words"
    return {"type": "string", "maxLength": OPEN_ANSWER_LENGTH, "description": described}


def _strict(spec: dict[str, Any], terse: bool) -> dict[str, Any]:
    spec = {key: spec[key] for key in spec if key not in ("title", "description", "default")}
    if "items" in spec:
        spec["items"] = _strict(spec["items"], terse)
    if terse and "maxLength" in spec:  # The smallest models write until the grammar stops them.
        spec["maxLength"] = min(spec["maxLength"], TERSE_LENGTH)
    return spec


def _json_object(text: str) -> dict[str, Any]:
    """The one object in a reply, whatever fence or remark surrounds it. Thinking is never read."""
    with suppress(ValueError, RecursionError):  # Inside a bare object, a tag is only a quotation.
        if isinstance(found := json.loads(text), dict):
            return found
    _, _, visible = text.rpartition("</think>")
    if "<think>" in visible:
        raise MalformedError("it ended in the middle of your thinking")
    try:
        return dict(json.loads(visible[visible.index("{") : visible.rindex("}") + 1], strict=False))
    except (ValueError, RecursionError):
        raise MalformedError("it was not one complete JSON object") from None


def _read_answer(value: object, choices: Mapping[str, str]) -> str:
    """The letter that a value names, by itself, by the option's text, or by both if they agree."""
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    if text in choices or (not choices and any(map(str.isalnum, text))):
        return text
    letters = [letter for letter, option in choices.items() if plain(option) == plain(text)]
    if match := LETTER_FIRST.fullmatch(text):
        letter, rest = match[1].upper(), match[2]
        if letter in choices and (not rest or plain(rest) == plain(choices[letter])):
            letters.append(letter)
    if len(set(letters)) != 1:
        wanted = f"one of {', '.join(choices)}" if choices else "a text"
        raise MalformedError(f'"answer" must be {wanted}')
    return letters[0]


def plain(text: str) -> str:
    """A text without the differences of case, spacing and final stop that carry no meaning."""
    return " ".join(text.casefold().split()).rstrip(".,;。")
