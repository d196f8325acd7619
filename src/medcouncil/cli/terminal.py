"""The two consoles. Text from users, files and models reaches them through `text` alone."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import TextIOWrapper

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from medcouncil.errors import MedcouncilError
from medcouncil.wording import printable

if isinstance(sys.stdout, TextIOWrapper):
    sys.stdout.reconfigure(errors="replace")  # A legacy code page must not end a paid run.

output = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True)


def text(content: object, style: str = "") -> Text:
    return Text.assemble((printable(content), style))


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


def knowledge(states: Mapping[str, str]) -> str:
    return "".join(f"; {name.replace('_', ' ')} {state}" for name, state in states.items())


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
