import json
from pathlib import Path

import pytest

from medcouncil import InputError
from medcouncil.evaluation import statistics
from tests.support import (
    PUBLIC_DATA,
    dataset,
    knows_the_answer,
    needs_public_data,
    patient,
    question,
    write_rows,
)


def test_an_unanswered_case_is_wrong_and_shown_apart(run):
    def script(call):
        return {0: "?", 1: {"answer": "A"}}.get(patient(call)) or knows_the_answer(call)

    (result,) = run(dataset(10), script=script, positive="aspirin").results
    assert (result.n, result.correct, result.unanswered, result.accuracy) == (10, 8, 1, 0.8)
    assert result.ci == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert (result.precision, result.recall, result.specificity) == (0.8, 0.8, 0.8)


def test_labels_and_explanations_never_reach_a_model(run, endpoint):
    sent = []
    for seed, (letter, text) in enumerate([("A", "Aspirin"), ("C", "Insulin")]):
        leaks = {"answer_idx": letter, "answer": text, "explanation": f"It is {text}, as LEAK says"}
        endpoint.calls.clear()
        run(write_rows("test.jsonl", [question(0, **leaks)]), "mdagents", seed=seed)
        sent.append(json.dumps([call.body for call in endpoint.calls]))
    assert sent[0] == sent[1]
    assert "LEAK" not in sent[0]


def test_a_longer_limit_extends_a_shorter_one_and_a_seed_reshuffles(run):
    def taken(**options):
        return [case.id for case in run(dataset(40), **options).cases]

    assert taken(limit=10)[:5] == taken(limit=5) != taken(limit=5, seed=1)


def test_a_folder_brings_its_training_rows_and_the_run_pays_for_rationales_once(run, endpoint):
    dataset(20, "exam/test.jsonl")
    dataset(9, "exam/train.jsonl", first=100)
    evaluation = run("exam", "mdagents[complexity=low]")
    assert evaluation.results[0].dataset == "exam"
    assert evaluation.usage.calls == len(endpoint.calls) == 20 + 3
    assert endpoint.calls[-1].prompt.count("# Solved example") == 3


def test_a_question_that_stands_twice_counts_twice(run):
    assert run(write_rows("test.jsonl", [question(0)] * 2)).results[0].n == 2


def test_methods_are_compared_on_the_same_cases(run):
    def script(call):
        return knows_the_answer(call) if call.wants("reason") else None

    (comparison,) = run(dataset(20), ["cot", "zero-shot"], script).comparisons
    assert (comparison.a, comparison.b, comparison.difference) == ("cot", "zero-shot", 0.5)
    assert comparison.p == pytest.approx(2 * 0.5**10)
    assert 0 < comparison.ci[0] < 0.5 < comparison.ci[1]


def test_no_difference_has_a_p_of_one_and_an_interval_around_zero():
    low, high = statistics.paired_interval(0, 0, 20)
    assert low == -high < 0
    assert statistics.mcnemar_p(0, 0) == 1


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        (question(1, question=" "), "question is empty"),
        (question(1, answer_idx="F"), "exactly one option"),
        (question(1, answer="Insulin"), "exactly one option"),
        ({"question": "Why?"}, "options"),
        (question(1, image="missing.png"), "Cannot read missing.png"),
    ],
)
def test_a_bad_row_is_named_before_any_call(run, endpoint, row, complaint):
    with pytest.raises(InputError, match=f"line 2: .*{complaint}"):
        run(write_rows("test.jsonl", [question(0), row]))
    assert not endpoint.calls


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_windows_saved_is_the_same_data(run, endpoint, encoding):
    clean = write_rows("test.jsonl", [question(0, question="Ménière, 38.5 °C?"), question(1)])
    run(clean)
    Path("saved.jsonl").write_text(clean.read_text("utf-8") + "\n\n", encoding, newline="\r\n")
    assert run("saved.jsonl").results[0].n == len(endpoint.calls) == 2


@needs_public_data
def test_medqa_as_published(run):
    test, train = "phrases_no_exclude_test.jsonl", "train_sample_4options.jsonl"
    folder = PUBLIC_DATA / "medqa"
    evaluation = run(folder / test, "cot[shots=3]", train=folder / train, concurrency=64)
    labels = [json.loads(row)["answer_idx"] for row in (folder / test).read_bytes().splitlines()]
    assert (evaluation.results[0].n, evaluation.results[0].correct) == (1273, labels.count("A"))
