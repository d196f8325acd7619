"""The two consoles. Text from users, files and models reaches them through `text` alone."""

import json
import logging
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import TextIOWrapper

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from medcouncil.errors import MedcouncilError
from medcouncil.usage import Usage

# Control characters can drive a terminal, and bidirectional overrides can reorder what is read.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
RESEARCH_ONLY = "For research and teaching; not a medical device."

if isinstance(sys.stdout, TextIOWrapper):
    sys.stdout.reconfigure(errors="replace")  # A legacy code page must not end a paid run.

output = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True)


def text(content: object, style: str = "") -> Text:
    return Text.assemble((CONTROLS.sub("\ufffd", str(content)), style))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    columns = (Column(heading, overflow="fold") for heading in headings)
    rule = box.SIMPLE_HEAD if headings else None
    made = Table(*columns, box=rule, show_header=bool(headings), show_edge=False, pad_edge=False)
    for row in rows:
        made.add_row(*map(text, row))
    return made


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def complain(sentence: str) -> None:
    errors.print(text(sentence, "red"), soft_wrap=True)


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def bill(usage: Usage) -> str:
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    tokens = f"{usage.prompt_tokens:,} tokens in{cached}, {usage.completion_tokens:,} out"
    return f"{plural(usage.calls, 'call')}; {tokens}; cost {dollars(usage.cost_usd)}"


def knowledge(states: Mapping[str, str]) -> str:
    return "".join(f"; {name.replace('_', ' ')} {state}" for name, state in states.items())


def demonstration_warning(model: str) -> Text:
    return text(f"{model} is a demonstration model: its medicine is poor.", "yellow")


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        style = "yellow" if record.levelno >= logging.WARNING else "dim"
        errors.print(text(record.getMessage(), style), soft_wrap=True)


@contextmanager
def running(if_interrupted: str) -> Iterator[None]:
    """Shows the engine's notices, and turns Ctrl-C into a sentence."""
    log, handler = logging.getLogger("medcouncil"), _Notices()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    except KeyboardInterrupt:
        raise MedcouncilError(if_interrupted) from None
    finally:
        log.removeHandler(handler)
