"""From a model's text to an object, and from its `answer` to an option. Nothing is guessed."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

LETTER_FIRST = re.compile(r"(?:option |answer:? )?[(\[]?([a-z])(?:[)\].:]+\s*(.*))?", re.I | re.S)


class MalformedError(Exception):
    """A reply cannot be read. The message tells the model why."""


def json_object(text: str) -> dict[str, Any]:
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


def read_answer(value: object, choices: Mapping[str, str]) -> str:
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
