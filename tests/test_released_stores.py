import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from medcouncil import read_runs, write_report
from tests.support import cli


@pytest.mark.parametrize(
    "dump", sorted(Path(__file__).with_name("stores").glob("*.sql")), ids=lambda p: p.stem
)
def test_a_store_of_each_released_format_opens_whole(home, dump):
    home.mkdir()
    with closing(sqlite3.connect(home / "store.sqlite3")) as database:
        database.executescript(dump.read_text("utf-8"))
    run, asked = json.loads(cli("list", "--json").stdout)

    shown = cli("show", asked["id"], "--prompts").stdout
    assert all(part in shown for part in ("crushing chest pain", "Dissent of Nurse", "4 calls"))
    evaluation = read_runs(run["id"])
    assert (evaluation.results[0].correct, evaluation.usage.calls) == (1, 2)
    assert "Patient 1 needs" in write_report(evaluation, "rows.csv")[0].read_text("utf-8")
