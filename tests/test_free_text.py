import json
from string import ascii_uppercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medcouncil.panel.free_text import stated_answer
from tests.support import PUBLIC_DATA, needs_public_data

DRUGS = {"A": "Aspirin", "B": "Heparin", "C": "Insulin", "D": "Vitamin K"}
GERMS = {"A": "E. coli", "B": "C. difficile", "C": "Hepatitis B", "D": "B cells", "E": "Mumps"}
VERDICTS = {"A": "yes", "B": "no", "C": "maybe"}
LETTERS = dict.fromkeys(ascii_uppercase, "")


@pytest.mark.parametrize(
    "reply",
    [
        "B",
        "b",
        "(B)",
        "**B.**",
        "heparin.",
        "B) Heparin",
        "Answer: (B) Heparin",
        "Answer: B Heparin",
        "answer: b) heparin",
        "Answer - B",
        "**Answer**:\n\nB",
        "## Final Answer\nB",
        "The correct answer is **B) Heparin**",
        "The correct answer is option B.",
        "The answer is Heparin (B).",
        "The answer is heparin because it acts at once.",
        "The answer is B, not A.",
        "The answer is B because A and C act too slowly.",
        "The answer is B. Aspirin is too weak.",
        "The answer is (B). Heparin is not slow to act.",
        "The answer is B. The answer is not A.",
        "The answer is B. This answer is a common one.",
        "The answer is B. If the answer is C, the glucose would be high.",
        "The answer is B. A tempting answer is A.",
        "The answer is B, and A is wrong.",
        "Answer: B\nA) Aspirin is too weak.\nC) Insulin lowers glucose.",
        "B) Heparin\n\nA) Aspirin is too weak.\nC) Insulin lowers glucose.",
        "B. Heparin\n\nA 45-year-old with a clot needs it.",
        "Heparin is the best choice here.",
        "A) Aspirin: no.\nB) Heparin: yes.\nSo option B is correct.",
        "Option A is incorrect. B is the correct answer.",
        "I would go with B.",
        "The answer is likely to be B.",
        r"\text{The answer is } (B)",
        "A clot is likely. The most appropriate drug is heparin.",
        "A clot is likely.\n\n**B) Heparin**",
        "The best step is to anticoagulate, which is option (B).",
        "The answer is A. Wait, that is too weak. The answer is B.",
        "Answer: A. Actually, it's B.",
        "Some would say the answer is A, but it is B.",
        "Answer: B\nThe second most likely answer is A.",
        "The answer is B in this case.",
        '{"answer": "B", "rejected": [{"option": "A"}]}',
        "Answer: A\nCorrection: B",
        "Answer: B\n\nQuestion: Which drug lowers glucose?\nAnswer: C",
        "<think>The answer is A.</think>B",
        "Answer: B <think>Or the answer is A",
        "<answer>B</answer>",
        r"So $\boxed{B}$",
        r"\[ \boxed{\text{(B) Heparin}} \]",
        '{"reason": "At first the answer is A.", "answer": "B"}',
        '```json\n{\n  "final_answer": "Heparin",\n  "reason": "A, C are weak"\n}\n```',
        '{"answer_choice": "B. Heparin", "reason": "it ac',
        "{'answer': ['B'], 'why': 'fast'}",
        '{"answer": "The answer is B."}',
        '{"answer": "\\u0042"}',
        '{"answer": "A"}\nSorry, the correct answer is B.',
        "答案是B",
        "答案：B。",
        "A项错误，故选B。",
        "正确答案为\uff08\uff22\uff09",
    ],
)
def test_a_stated_answer_is_read(reply):
    assert stated_answer(reply, DRUGS) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "A 45-year-old man has a clot.",
        "Answer: A 45-year-old man needs more tests.",
        "The answer is a blood thinner.",
        "The answer is vitamin D.",
        "I cannot choose between A, B, C, or D.",
        "The answer is not B.",
        "I don't think the answer is B.",
        "I would not choose B.",
        "Option B is incorrect.",
        "B) Heparin is not indicated.",
        "Aspirin is the wrong drug.",
        "The least likely answer is C.",
        "Answer: A or B",
        "Answer: A/B",
        "The answer is A, but B is also possible.",
        "The surgeon's answer is A and the nurse's answer is C.",
        "Answer: (A), (C)",
        "Answer: A (or possibly B)",
        "Answer: A) Aspirin and B) Heparin",
        "Answer: aspirin or heparin",
        "The answer is A or B depending on the scan.",
        "The answer is A if she bleeds, otherwise B.",
        "Answer: A. Or maybe B.",
        "Answer:\nA) Aspirin\nB) Heparin",
        "Answer: A) Heparin",
        "Answer: Heparin (A)",
        "Answer: E",
        "Answer: N/A",
        "The answer is A. On reflection, the answer is none of these.",
        "The answer is A. No, the answer is not A.",
        "The answer is A. Wait, that is wrong. Let me look at the",
        "A) Aspirin inhibits platelets.\nB) Heparin acts on",
        "Let us see. The answer is",
        "Let us see. The answer is a",
        "<think>The answer is B.",
        "The answer is B.</think>",
        '{"reason": "The answer is A.", "answer": null}',
        '{"answer": ["A", "B"]}',
        '{"answer": [\n"A",\n"B"\n]}',
        '{"answer": "A. Aspirin\\nB. Heparin"}',
        "答案是A或B",
        "不应选A",
    ],
)
def test_nothing_is_guessed(reply):
    assert stated_answer(reply, DRUGS) is None


@pytest.mark.parametrize(
    ("reply", "choices", "letter"),
    [
        ("The answer is E. coli.", GERMS, "A"),
        ("C. difficile", GERMS, "B"),
        ("Answer: B. C. difficile", GERMS, "B"),
        ("Answer: hepatitis B", GERMS, "C"),
        ("Answer: B cells", GERMS, "D"),
        ("Answer: E. mumps", GERMS, "E"),
        ("The answer is E. faecalis.", GERMS, None),
        ("The answer is E. coli.", LETTERS, None),
        ("The answer is B cells.", LETTERS, None),
        ("The answer is D-dimer.", LETTERS, None),
        ("Answer: I think so", LETTERS, None),
        ("Answer: I'm unsure", LETTERS, None),
        ("Answer: N/A", LETTERS, None),
        ("Answer: I", LETTERS, "I"),
        ("Answer: (C) Vitamin D", LETTERS, "C"),
        ("Answer: C) Heparin or D) Insulin", LETTERS, None),
        ("Answer: C. Heparin or D. Insulin", LETTERS, None),
        ("Yes, the trial shows it.", VERDICTS, "A"),
        ('The answer is "no".', VERDICTS, "B"),
        ("Answer: Maybe", VERDICTS, "C"),
        ("No trial has looked at this.", VERDICTS, None),
        ("The answer is yes and no.", VERDICTS, None),
        ("Answer: A) no", VERDICTS, None),
        ("Answer: rest", {"A": "Rest", "B": "Rest"}, None),
        ("Answer: B) rest", {"A": "Rest", "B": "Rest"}, "B"),
        ("Answer: rest and ice", {"A": "Rest", "B": "Rest and ice"}, "B"),
        ("Answer: C) A and B", {"A": "Rest", "B": "Ice", "C": "A and B"}, "C"),
        ("Answer: none of the above", {"A": "Rest", "B": "None of the above"}, "B"),
        ("Answer: -1.5", {"A": "1.5", "B": "-1.5", "C": "-1"}, "B"),
        ("Answer: 1,000", {"A": "1", "B": "10"}, None),
        ("1. Read the question.\n2. Recall that", {"A": "1", "B": "10"}, None),
        ("答案是肝素。", {"A": "胰岛素", "B": "肝素"}, "B"),
        ("Answer: A", {}, None),
    ],
)
def test_letters_and_option_texts_are_told_apart(reply, choices, letter):
    assert stated_answer(reply, choices) == letter


PIECES = ["answer is", "Answer:", "A", "(B)", "E.", "or", "not", "Heparin", "\n", '"', "\\boxed{"]
NOISE = st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map(" ".join)


@given(NOISE, st.dictionaries(st.sampled_from(ascii_uppercase), NOISE, max_size=4))
def test_any_text_gives_a_choice_or_nothing(reply, choices):
    assert stated_answer(reply, choices) in {None, *choices}


@given(NOISE, st.sampled_from(list(DRUGS)))
def test_thinking_never_changes_the_answer(thinking, letter):
    assert stated_answer(f"<think>{thinking}</think>Answer: {letter}", DRUGS) == letter
    assert stated_answer(f"<think>{thinking}", DRUGS) is None


@needs_public_data
def test_recorded_replies_are_mostly_read_as_their_publishers_read_them():
    with (PUBLIC_DATA / "recorded" / "replies.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    read = [(row, stated_answer(row["reply"], row["options"])) for row in rows]
    read = [(row, letter) for row, letter in read if letter]
    agreed = [row["upstream_extracted"] == x for row, x in read if row["upstream_extracted"]]
    assert len(read) > 0.75 * len(rows)  # Most of the others refuse or name several options.
    assert sum(agreed) > 0.98 * len(agreed)
