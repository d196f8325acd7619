"""What `list` shows, as rows for JSON and as tables."""

from datetime import datetime
from inspect import getdoc
from typing import Any

from rich.padding import Padding

from medcouncil.cli.terminal import output, table, text
from medcouncil.evaluation.results import Evaluation
from medcouncil.store import Store, home

Rows = list[dict[str, Any]]


def runs(search: str, limit: int) -> Rows:
    with Store(home()) as store:
        consultations = store.asked(search, limit)
        evaluations = map(Evaluation.model_validate_json, store.runs(search, limit))
    rows = [
        {
            "id": each.id,
            "kind": "ask",
            "created": each.created.isoformat(),
            "method": each.method,
            "model": each.model,
            "subject": each.case.question,
            "outcome": each.case.spell_out(each.answer) if each.answer else each.stop_reason,
        }
        for each in consultations
    ]
    rows += map(_run_row, evaluations)
    return sorted(rows, key=lambda row: row["created"], reverse=True)[:limit]


def _run_row(evaluation: Evaluation) -> dict[str, str]:
    def distinct(field: str) -> str:
        return ", ".join(dict.fromkeys(getattr(result, field) for result in evaluation.results))

    tallies = ", ".join(f"{result.correct}/{result.n}" for result in evaluation.results)
    return {
        "id": evaluation.run,
        "kind": "eval",
        "created": evaluation.created.isoformat(),
        "method": distinct("method"),
        "model": distinct("model"),
        "subject": distinct("dataset"),
        "outcome": f"{tallies} correct" if evaluation.complete else "incomplete",
    }


def print_runs(rows: Rows) -> None:
    if not rows:
        output.print("Nothing found. `medcouncil ask` and `medcouncil eval` add to this list.")
    for row in rows:
        when = datetime.fromisoformat(row["created"]).astimezone().strftime("%Y-%m-%d %H:%M")
        about = f"  {when}  {row['kind']}  {row['method']} on {row['model']}"
        output.print(text(row["id"], "bold") + text(about, "dim"))
        for line in (row["subject"], f"→ {row['outcome']}"):
            shown = text("  " + " ".join(line[:500].split()))
            output.print(shown, no_wrap=True, overflow="ellipsis")


def methods() -> Rows:
    from medcouncil.methods import find_method, names

    return [
        {
            "name": recipe.name,
            "description": (getdoc(recipe.function) or "").partition("\n")[0],
            "settings": {
                name: {"default": field.default, "description": field.description or ""}
                for name, field in recipe.settings_type.model_fields.items()
            },
        }
        for recipe in map(find_method, names())
    ]


def print_methods(rows: Rows) -> None:
    for row in rows:
        output.print(text(row["name"], "bold") + text(f"  {row['description']}"))
        settings = [
            (f"{name}={str(setting['default']).lower()}", setting["description"])
            for name, setting in row["settings"].items()
        ]
        output.print(Padding(table([], settings), (0, 0, 1, 2), expand=False))


def datasets() -> Rows:
    layout = "a JSON Lines file with question, options and answer_idx"
    return [{"name": "MedQA", "layout": f"{layout}, or a folder with test.jsonl and train.jsonl"}]


def print_datasets(rows: Rows) -> None:
    output.print(table(["Layout", "Give eval"], [(row["name"], row["layout"]) for row in rows]))
