import json
from pathlib import Path

import pytest

from tests.kit.endpoint import completion, tool_call

CASES = [
    {"text": "Refund 9527", "accept": ["refund_agent"]},
    {"text": "我的快递", "accept": ["order_agent", "logistics_agent"]},
    {"text": "Hello", "accept": []},
    {"text": "I am furious", "accept": ["complaint_agent"]},
]
LINES = [json.dumps(case, ensure_ascii=False) for case in CASES]


@pytest.fixture(autouse=True)
def choices(served):
    agents = {"Refund 9527": "refund_agent", "我的快递": "logistics_agent", "I am furious": "refund_agent"}

    def answer(request):
        agent = agents.get(request["messages"][-1]["content"])
        return completion(calls=[tool_call(agent, request="x")]) if agent else completion("Hi")

    served.answer = answer


def saved(text, encoding="utf-8"):
    Path("cases.jsonl").write_bytes(text.encode(encoding))
    return "cases.jsonl"


def test_it_scores_first_choices_and_runs_no_tool(terminal, served, home):
    report = terminal.out("eval", saved("\n".join(LINES)))
    assert "Accuracy: 0.750 (3 of 4)" in report
    assert "line 4: I am furious  →  refund_agent, not complaint_agent" in report
    assert len(served.requests) == 4 and not home.exists()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("\r\n\r\n".join(LINES) + "\r\n", "utf-8-sig"),
        ("\n".join(LINES), "utf-16"),
        ("\n".join(LINES).replace('"text"', '"Text"').replace('["refund_agent"]', '"Refund_Agent"'), "utf-8"),
    ],
    ids=["windows", "utf-16", "letter case"],
)
def test_a_file_as_people_save_it_scores_the_same(terminal, text, encoding):
    score = terminal.json("eval", saved(text, encoding), "--json")
    assert (score["accuracy"], score["confusion"]["complaint_agent"]) == (0.75, {"refund_agent": 1})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "not valid JSON"),
        ('{"accept": []}', "no text"),
        ('{"text": "hi"}', "no accept list"),
        ('{"text": "hi", "accept": ["refunds"]}', "refund_agent"),
    ],
)
def test_a_bad_line_is_reported_with_its_number_before_any_model_call(terminal, served, line, cause):
    error = terminal.error("eval", saved(f"{LINES[0]}\n\n{line}"))
    assert "line 3" in error and cause in error and not served.requests


def test_the_least_share_right_applies_to_first_choices(terminal):
    file = saved("\n".join(LINES))
    assert [terminal.run("eval", file, "--min-right", share)[0] for share in (0.75, 0.8)] == [0, 1]
    assert "are for conversations" in terminal.error("eval", file, "--repeat", 2)
