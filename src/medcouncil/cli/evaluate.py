from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from medcouncil.cli import flags


def evaluate(
    datasets: Annotated[
        list[Path],
        Argument(metavar="DATASET...", help="A MedQA file, or a folder with test and train.jsonl."),
    ],
    train: Annotated[
        Path | None, Option(metavar="FILE", help="Solved questions to draw examples from.")
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Take the first N of a seeded shuffle.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Another seed shuffles and asks afresh.")] = 0,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"Repeat it to compare. {flags.METHOD_HELP}")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="PROVIDER:NAME", help=f"Repeat it to compare. {flags.MODEL_HELP}"),
    ] = None,
    base_url: flags.BaseUrl = None,
    set_: flags.Set = None,
    model_set: flags.ModelSet = None,
    max_cost: Annotated[
        float | None,
        Option(metavar="USD", help="The most the run may cost, over all resumes.  [default: 20]"),
    ] = None,
    cap: flags.Cap = None,
    concurrency: Annotated[
        int | None, Option(metavar="N", help="Calls in flight.  [default: 16]")
    ] = None,
    positive: Annotated[
        str | None,
        Option(metavar="LABEL", help="The class of precision and recall.  [default: their mean]"),
    ] = None,
    json: flags.Json = False,
) -> None:
    """Score methods and models on labelled questions. The same command again resumes."""
    from medcouncil.cli import scores, terminal
    from medcouncil.evaluation import runner
    from medcouncil.settings import assignments

    interrupted = "Interrupted: the same command goes on from here."
    with terminal.running(interrupted), scores.progress_bar() as on_progress:
        evaluation = runner.evaluate(
            datasets,
            method,
            model,
            train=train,
            limit=limit,
            seed=seed,
            positive=positive,
            base_url=base_url,
            settings=assignments(set_ or []),
            model_settings=assignments(model_set or []),
            max_cost=max_cost,
            caps=assignments(cap or []),
            concurrency=concurrency,
            on_progress=on_progress,
        )
    if json:
        terminal.print_json(evaluation.model_dump(mode="json"))
    else:
        scores.print_evaluation(evaluation)
    if evaluation.stopped:
        terminal.complain(evaluation.stopped)
        raise Exit(1)
