import sys
from io import BufferedReader
from pathlib import Path
from threading import Timer
from typing import Annotated

from typer import Argument, Exit, Option

from medcouncil.cli import flags
from medcouncil.errors import InputError


def ask(
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE]...", help="Text files and images; - is standard input."),
    ] = None,
    question: Annotated[
        str | None,
        Option("--question", "-q", metavar="TEXT", help="Without it, the text is the question."),
    ] = None,
    option: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="One of the answers to choose from. Repeat it for each."),
    ] = None,
    method: Annotated[str | None, Option(metavar="NAME", help=flags.METHOD_HELP)] = None,
    model: Annotated[str | None, Option(metavar="PROVIDER:NAME", help=flags.MODEL_HELP)] = None,
    base_url: flags.BaseUrl = None,
    set_: flags.Set = None,
    model_set: flags.ModelSet = None,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="The most it may cost.  [default: 2]")
    ] = None,
    cap: flags.Cap = None,
    no_store: Annotated[bool, Option("--no-store", help="Keep nothing on disk.")] = False,
    json: flags.Json = False,
) -> None:
    """Hold one consultation, and show it live."""
    from medcouncil.api import consult
    from medcouncil.cli import terminal
    from medcouncil.cli.transcript import Transcript
    from medcouncil.intake import IMAGE_SUFFIXES, read_case
    from medcouncil.intake.text import STANDARD_INPUT
    from medcouncil.settings import assignments

    files = files or []
    if all(file.suffix.lower() in IMAGE_SUFFIXES for file in files) and _input_is_piped():
        files = [STANDARD_INPUT, *files]
    if not files and question is None:
        raise InputError("There is no question: give --question, a file or standard input.")
    case = read_case(files, question, option or [])

    transcript = Transcript(terminal.errors if json else terminal.output)
    with terminal.running("Interrupted: `medcouncil list` has what was said."), transcript.live():
        consultation = consult(
            case,
            method,
            model,
            base_url=base_url,
            settings=assignments(set_ or []),
            model_settings=assignments(model_set or []),
            max_cost=max_cost,
            caps=assignments(cap or []),
            store=not no_store,
            on_event=transcript.event,
        )
    transcript.end(consultation)
    if json:
        terminal.print_json(consultation.to_json())
    if consultation.problem:
        terminal.complain(consultation.problem)
        raise Exit(1)


def _input_is_piped() -> bool:
    stream = getattr(sys.stdin, "buffer", None)
    if not isinstance(stream, BufferedReader) or stream.isatty():
        return False
    # A slow writer is waited for, because to go on without it would lose the record.
    hint = Timer(3, print, ["Waiting for standard input to start or close."], {"file": sys.stderr})
    hint.start()
    try:
        return bool(stream.peek(1))
    finally:
        hint.cancel()
