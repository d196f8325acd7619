import sys
from io import BufferedReader
from pathlib import Path
from threading import Timer
from typing import Annotated

from typer import Argument, Context, Exit, Option

from medcouncil.cli import flags
from medcouncil.errors import InputError


def ask(
    context: Context,
    files: Annotated[
        list[Path] | None,
        Argument(metavar="FILE", help="Text files and images; - is standard input."),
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
    model: Annotated[
        list[str] | None,
        Option(metavar="PROVIDER:NAME", help=f"Repeat it for council. {flags.MODEL_HELP}"),
    ] = None,
    base_url: flags.BaseUrl = None,
    settings: flags.Settings = None,
    model_settings: flags.ModelSettings = None,
    roles: flags.Roles = None,
    train: flags.Train = None,
    corpus: flags.Corpus = None,
    experience: flags.Experience = None,
    embedding_model: flags.EmbeddingModel = None,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="The most it may cost.  [default: 2]")
    ] = None,
    caps: flags.Caps = None,
    no_store: Annotated[bool, Option("--no-store", help="Keep nothing on disk.")] = False,
    json: flags.Json = False,
) -> None:
    """Hold one consultation, and show it live."""
    from medcouncil.api import consult
    from medcouncil.cli import terminal
    from medcouncil.cli.transcript import Transcript
    from medcouncil.cli.verdict import print_verdict
    from medcouncil.config import Options
    from medcouncil.evaluation.data import read_examples
    from medcouncil.intake import IMAGE_SUFFIXES, read_case
    from medcouncil.intake.text import STANDARD_INPUT

    files = files or []
    if all(file.suffix.lower() in IMAGE_SUFFIXES for file in files) and _input_is_piped():
        files = [STANDARD_INPUT, *files]
    if not files and question is None:
        raise InputError("There is no question: give --question, a file or standard input.")
    case = read_case(files, question, option or [])
    examples = read_examples(train) if train else []

    console = terminal.errors if json else terminal.output
    transcript = Transcript(console)
    with terminal.running("Interrupted: `medcouncil list` has what was said."), transcript.live():
        consultation = consult(
            case,
            method,
            model,
            examples=examples,
            store=not no_store,
            on_event=transcript.event,
            **flags.options(context.params, Options),
        )
    print_verdict(console, consultation)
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
