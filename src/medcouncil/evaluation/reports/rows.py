"""A row for each case, as CSV or JSON Lines. `score` reads them back."""

import csv
import json
from collections.abc import Iterator
from io import StringIO
from typing import Any

from medcouncil.consultation import Consultation
from medcouncil.evaluation.results import Evaluation, Wording
from medcouncil.store import Store, home

FORMULA_STARTS = tuple("=+-@\t\r")
NAMES = {"id", "repeat", "key", "dataset", "method", "model"}
OUTCOME = {"answer", "label", "correct", "confidence", "referred", "agreement", "stop_reason"}


def as_json_lines(evaluation: Evaluation) -> str:
    return "".join(json.dumps(row) + "\n" for row in _rows(evaluation))


def as_csv(evaluation: Evaluation) -> str:
    rows, text = list(_rows(evaluation)), StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _rows(evaluation: Evaluation) -> Iterator[dict[str, Any]]:
    with Store(home()) as store:
        for case in evaluation.cases:
            held = store.summary(case.consultation) if case.consultation else None
            row = case.model_dump(include=NAMES)
            row |= (_wording(held) if held else case.wording or Wording()).model_dump()
            row |= case.model_dump(include=OUTCOME)
            row |= {"calls": case.usage.calls, "cost_usd": case.usage.cost_usd}
            row |= {"seconds": case.seconds, "consultation": case.consultation}
            row["run_complete"] = evaluation.complete
            yield row | {name: value for name, value in case.details.items() if name not in row}


def _wording(held: Consultation) -> Wording:
    """The response is JSON, so that no word of the reason can pass for the answer."""
    decision = json.dumps({"reason": held.reason, "answer": held.answer}, ensure_ascii=False)
    response = decision if held.answer else ""
    return Wording(question=held.case.stem, options=held.case.choices, response=response)


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False) if value else ""
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{value}" if is_formula else value
