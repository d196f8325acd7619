from typing import Annotated, Literal

from typer import Argument, Option

from medcouncil.cli import flags


def show(
    id: Annotated[str, Argument(metavar="ID", help="A consultation or a run. Its start will do.")],
    prompts: Annotated[
        bool, Option("--prompts", help="Also show the prompt behind each statement.")
    ] = False,
    json: flags.Json = False,
) -> None:
    """Replay a consultation, or show a run with its cases."""
    from medcouncil.cli import scores, terminal
    from medcouncil.cli.transcript import Transcript
    from medcouncil.evaluation.results import Evaluation
    from medcouncil.store import Store, home

    with Store(home()) as store:
        id = store.complete_id(id)
        consultation, run = store.consultation(id), store.run(id)
    if consultation and json:
        terminal.print_json(consultation.to_json())
    elif consultation:
        Transcript(terminal.output, prompts).replay(consultation)
    elif run and json:
        terminal.print_json(Evaluation.model_validate_json(run).model_dump(mode="json"))
    elif run:
        scores.print_run(Evaluation.model_validate_json(run))


def list_(
    what: Annotated[
        Literal["runs", "methods", "datasets", "corpora", "experience"], Argument()
    ] = "runs",
    search: Annotated[
        str, Option(metavar="TEXT", help="Only the runs and cases that hold this text.")
    ] = "",
    limit: Annotated[int, Option(metavar="N", min=1, help="The most runs to show.")] = 20,
    json: flags.Json = False,
) -> None:
    """List consultations and runs (newest first), methods, data sets, corpora or experience."""
    from medcouncil.cli import listings, terminal

    rows = listings.runs(search, limit) if what == "runs" else getattr(listings, what)()
    if json:
        terminal.print_json(rows)
    else:
        listings.VIEWS.get(what, listings.print_table)(rows)
