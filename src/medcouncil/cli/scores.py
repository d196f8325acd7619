"""An evaluation in the terminal."""

from itertools import groupby

from medcouncil.cli import terminal
from medcouncil.cli.terminal import output, plural, table, text
from medcouncil.evaluation.results import Comparison, Evaluation, Result


def print_evaluation(evaluation: Evaluation) -> None:
    state = "" if evaluation.complete else " (incomplete)"
    output.print(text(f"Run {evaluation.run}{state}", "bold"))
    by_heading = sorted(evaluation.results, key=_heading)
    for heading, group in groupby(by_heading, key=_heading):
        results = list(group)
        output.print(text(f"\n{heading}", "bold"))
        headings = ["Method", "Correct", "Accuracy", "95% interval", "Unanswered"]
        output.print(table(headings, map(_score_row, results)))
        output.line()
        for result in results:
            pace = f"; {result.seconds_per_case:.1f} s a case" if result.n else ""
            drew_on = terminal.knowledge(result.knowledge)
            output.print(text(f"{result.method}: {terminal.bill(result.usage)}{pace}{drew_on}"))
            for note, cases in result.notes.items():
                output.print(text(f"  In {plural(cases, 'case')}: {note}", "yellow"))
        if results[0].demonstration:
            output.print(terminal.demonstration_warning(results[0].model))
    for comparison in evaluation.comparisons:
        output.print(text(f"\n{_verdict(comparison)}"))
    footer = f"An unanswered case counts as wrong. {terminal.RESEARCH_ONLY}"
    output.print(text(f"\n{footer}", "dim"))


def print_run(evaluation: Evaluation) -> None:
    """Each case with the id of its transcript, then the results. Plain lines suit grep."""
    for key, cases in groupby(evaluation.cases, key=lambda c: (c.method, c.model, c.dataset)):
        output.print(text("{} on {}, {}".format(*key), "bold"))
        for case in sorted(cases, key=lambda case: case.id):
            mark = "right" if case.correct else "wrong" if case.answer else "unanswered"
            answers = f"answer {case.answer or '-'}  label {case.label}"
            print(f"  {case.consultation}  question {case.id:<5} {answers}  {mark}")
        output.line()
    print_evaluation(evaluation)
    if evaluation.stopped:
        output.print(text(evaluation.stopped, "red"))


def _heading(result: Result) -> str:
    return f"{result.dataset} on {result.model}"


def _score_row(result: Result) -> list[object]:
    unfinished = f" (of {result.planned})" if result.n < result.planned else ""
    return [
        result.method,
        f"{result.correct}/{result.n}{unfinished}",
        "-" if result.accuracy is None else f"{result.accuracy:.1%}",
        "{:.1%} to {:.1%}".format(*result.ci) if result.ci else "-",
        result.unanswered,
    ]


def _verdict(comparison: Comparison) -> str:
    difference, low, high = (100 * x for x in (comparison.difference, *comparison.ci))
    noise = " That is within noise." if comparison.p >= 0.05 else ""
    return (
        f"{comparison.a} against {comparison.b}, {comparison.dataset}: {difference:+.1f} points "
        f"({low:+.1f} to {high:+.1f}), p = {comparison.p:.2g}.{noise}"
    )
