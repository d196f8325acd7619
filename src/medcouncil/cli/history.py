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
    from medcouncil.cli import terminal
    from medcouncil.cli.transcript import Transcript
    from medcouncil.store import Store, home

    with Store(home()) as store:
        consultation = store.consultation(store.complete_id(id))
    if consultation and json:
        terminal.print_json(consultation.to_json())
    elif consultation:
        Transcript(terminal.output, prompts).replay(consultation)
    else:
        from medcouncil.cli import scores
        from medcouncil.evaluation.history import read_runs

        run = read_runs(id)
        if not json:
            scores.print_cases(run)
        scores.deliver(run, json, None)


def list_(
    what: Annotated[
        Literal["runs", "methods", "datasets", "studies", "corpora", "experience"], Argument()
    ] = "runs",
    search: Annotated[
        str, Option(metavar="TEXT", help="Only the runs and cases that hold this text.")
    ] = "",
    limit: Annotated[int, Option(metavar="N", min=1, help="The most runs to show.")] = 20,
    json: flags.Json = False,
) -> None:
    """List consultations and runs, newest first, or what else there is to choose from."""
    from medcouncil.cli import listings, terminal

    rows = listings.runs(search, limit) if what == "runs" else getattr(listings, what)()
    if json:
        terminal.print_json(rows)
    else:
        listings.VIEWS.get(what, listings.print_table)(rows)
