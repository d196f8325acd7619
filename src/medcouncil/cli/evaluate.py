from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from medcouncil.cli import flags


def evaluate(
    context: Context,
    datasets: Annotated[
        list[Path],
        Argument(metavar="DATASET...", help="A MedQA file, or a folder with test and train.jsonl."),
    ],
    train: flags.Train = None,
    limit: flags.Limit = None,
    seed: Annotated[int, Option(metavar="N", help="Another seed shuffles and asks afresh.")] = 0,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"Repeat it to compare. {flags.METHOD_HELP}")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="PROVIDER:NAME", help=f"Repeat it to compare. {flags.MODEL_HELP}"),
    ] = None,
    base_url: flags.BaseUrl = None,
    settings: flags.Settings = None,
    model_settings: flags.ModelSettings = None,
    roles: flags.Roles = None,
    corpus: flags.Corpus = None,
    experience: flags.Experience = None,
    embedding_model: flags.EmbeddingModel = None,
    max_cost: flags.RunCost = None,
    caps: flags.Caps = None,
    concurrency: flags.Concurrency = None,
    positive: Annotated[
        str | None,
        Option(metavar="LABEL", help="The class of precision and recall.  [default: their mean]"),
    ] = None,
    json: flags.Json = False,
) -> None:
    """Score methods and models on labelled questions. The same command again resumes."""
    from medcouncil.cli import scores, terminal
    from medcouncil.cli.progress import RESUMABLE, cases_bar
    from medcouncil.evaluation import runner

    with terminal.running(RESUMABLE), cases_bar() as on_progress:
        evaluation = runner.evaluate(
            datasets,
            method,
            model,
            train=train,
            limit=limit,
            seed=seed,
            positive=positive,
            on_progress=on_progress,
            **flags.options(context.params),
        )
    if json:
        terminal.print_json(evaluation.model_dump(mode="json"))
    else:
        scores.print_evaluation(evaluation)
    if evaluation.stopped:
        terminal.complain(evaluation.stopped)
        raise Exit(1)
