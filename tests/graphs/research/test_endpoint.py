"""A language model's claims and conclusion, through langchain-openai and a scripted server."""

import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from retinue import Result, department, load, supervisor
from retinue.apps.research import research_team
from tests.graphs.research.documents import BIKES, SCAN, pdf
from tests.kit.endpoint import completion, tool_call
from tests.kit.turns import on, reply, says

QUESTION = "Research the e-bike market and look at Voltra"
REPORT = "reports/outlook.pdf"
GROWTH = {"text": "Sales rose 8.6% in 2024.", "file": REPORT, "page": 1, "quote": "It grew 8.6% in 2024."}
SIZE = GROWTH | {"text": "It is worth $43.6 billion.", "quote": "The e-bike market was worth $43.6 billion"}
RECALL = {"text": "A recall of 12,000 bikes.", "file": REPORT, "page": 2, "quote": "Voltra recalled 12,000 bikes."}
SOUND = f"The market grew 8.6% [{REPORT}, p. 1].\n\nOverall confidence: medium"


def calls(tool, /, **arguments):
    return completion(calls=[tool_call(tool, **arguments)])


def reports(**claims):
    return calls("report_market", market="e-bike", **claims)


def last_sent(endpoint, number=-1):
    return endpoint.requests[number]["messages"][-1]["content"]


@pytest.fixture
def graph(endpoint, sources, write):
    write(BIKES)
    return load("research", sources=sources, model=endpoint.model(), checkpointer=InMemorySaver())


def test_the_analyst_is_handed_the_findings_and_the_supervisor_concludes(endpoint, graph, run):
    conclusion = f"It grew 8.6% [{REPORT}, p. 1]. Voltra recalled 12,000 bikes [{REPORT}, p. 2].\n\nConfidence: medium"
    analyst = tool_call("competitor_analyst", product="e-bike", competitors=["Voltra"])
    endpoint.script = [
        completion(calls=[tool_call("market_researcher", request=QUESTION), analyst]),
        *(calls("search_sources", query="e-bike growth"), reports(growth_rate=[GROWTH])),
        calls("report_comparison", risk_points=[RECALL | {"about": "Voltra"}]),
        completion(conclusion),
    ]
    assert reply(run(graph, says(QUESTION), on())) == conclusion
    assert "It grew 8.6% in 2024." in last_sent(endpoint, 2)
    assert json.loads(last_sent(endpoint, 3))["findings"]["growth_rate"][0]["text"] == GROWTH["text"]
    market, comparison = (json.loads(each["content"])["data"] for each in endpoint.requests[-1]["messages"][-2:])
    assert list(market) == ["market_size", "growth_rate", "key_trends", "source_notes"]
    assert list(comparison) == ["summary", "risk_points"]


def test_a_plain_question_is_answered_by_a_checked_claim(endpoint, graph):
    question = "How many bikes were recalled?"
    endpoint.script = [
        *(calls("market_researcher", request=question, final=True), calls("search_sources", query="recalls")),
        calls("report_market", answers=[RECALL | {"text": "13,000 bikes."}]),
        calls("report_market", answers=[RECALL]),
    ]
    answer = reply(graph.invoke(says(question), on()))
    assert "Voltra recalled 12,000 bikes." in last_sent(endpoint, 2) and "Claim 1 of answers" in last_sent(endpoint)
    assert answer.startswith(f"# {question}") and f"A recall of 12,000 bikes. [{REPORT}, p. 2]" in answer
    assert "Not found" not in answer


WRONG_CLAIMS = {
    "invented": {"text": "It is worth $50 billion."},
    "rounded": {"text": "It is worth $44 billion."},
    "re-spelled": {"text": "It is worth $43,600 million."},
    "translated": {"text": "规模为 436 亿美元。"},
    "other currency": {"text": "It is worth €43.6 billion."},
    "other scale": {"text": "It is worth $43.6 million."},
    "no scale": {"text": "It is worth $43.6."},
    "other page": {"page": 2},
    "no page": {"page": None},
    "other file": {"file": "news.html", "page": None},
    "no such file": {"file": "gartner.pdf"},
    "other passage": {"quote": "It grew 8.6% in 2024."},
    "invented quote": {"text": "It is worth $50 billion.", "quote": "The e-bike market was worth $50 billion"},
    "quote cut in a figure": {"text": "It is worth 6 billion.", "quote": "6 billion in 2024"},
}


@pytest.mark.parametrize("wrong", WRONG_CLAIMS.values(), ids=WRONG_CLAIMS)
def test_a_claim_that_its_passage_does_not_bear_out_goes_back_to_the_model(endpoint, graph, wrong):
    endpoint.script = [
        calls("market_researcher", request=QUESTION, final=True),
        *(reports(market_size=[SIZE | wrong]), reports(market_size=[SIZE])),
    ]
    answer = reply(graph.invoke(says(QUESTION), on()))
    assert "Claim 1 of market_size" in last_sent(endpoint)
    assert f"It is worth $43.6 billion. [{REPORT}, p. 1]" in answer


def test_a_dispute_that_the_model_leaves_out_is_shown(endpoint, graph):
    endpoint.script = [calls("market_researcher", request=QUESTION, final=True), reports(market_size=[SIZE])]
    answer = reply(graph.invoke(says(QUESTION), on()))
    assert "$35.2 billion" in answer and "Overall confidence: **low**" in answer


def test_an_answer_written_as_json_is_checked_too(endpoint, graph):
    invented = Result.success("Found it.", {"market_size": [SIZE | {"file": "gartner.pdf"}]}).to_json()
    endpoint.script = [
        calls("market_researcher", request=QUESTION, final=True),
        *(completion(invented), completion(invented), completion("I could not research that.")),
    ]
    graph.invoke(says(QUESTION), on())
    assert json.loads(last_sent(endpoint))["status"] == "failed"


WRONG_CONCLUSIONS = {
    "invented": SOUND.replace("8.6%", "12%"),
    "rounded": SOUND.replace("8.6%", "9%"),
    "re-spelled": SOUND.replace("8.6%", "8.60%"),
    "other page": SOUND.replace("p. 1", "p. 2"),
    "other file": SOUND.replace(f"{REPORT}, p. 1", "coffee.md"),
    "uncited": "The market grew 8.6%.",
    "overconfident": SOUND.replace("medium", "high"),
    "no confidence": SOUND.partition("\n")[0],
}


@pytest.fixture
def conclude(endpoint, graph):
    def conclude(*attempts, question=QUESTION, **claims):
        found = reports(**(claims or {"growth_rate": [GROWTH]}))
        endpoint.script = [calls("market_researcher", request=QUESTION), found, *map(completion, attempts)]
        return reply(graph.invoke(says(question), on()))

    return conclude


@pytest.mark.parametrize("wrong", WRONG_CONCLUSIONS.values(), ids=WRONG_CONCLUSIONS)
def test_a_wrong_conclusion_gets_one_repair(conclude, wrong):
    assert conclude(wrong, SOUND) == SOUND


def test_after_a_second_wrong_conclusion_the_checked_findings_are_the_reply(conclude):
    answer = conclude(*[WRONG_CONCLUSIONS["invented"]] * 2)
    assert f"Sales rose 8.6% in 2024. [{REPORT}, p. 1]" in answer and "12%" not in answer


def test_a_conclusion_gives_both_sides_of_a_dispute(conclude):
    one = f"Overall confidence: low.\nIt is worth $43.6 billion [{REPORT}, p. 1]"
    both = f"{one} or $35.2 billion [news.html]."
    assert conclude(one, both, market_size=[SIZE]) == both


def test_a_conclusion_names_the_skipped_files(conclude, write):
    write({"scan.pdf": pdf(SCAN)})
    assert conclude(SOUND, f"{SOUND}\n\nSkipped: scan.pdf").endswith("scan.pdf")


def test_a_follow_up_may_cite_an_earlier_turn(conclude, endpoint, graph):
    conclude(SOUND)
    endpoint.script = [completion(SOUND)]
    assert reply(graph.invoke(says("How fast was that again?"), on())) == SOUND


def test_a_result_of_ones_own_search_can_be_cited(endpoint, sources):
    def web(query):
        return [{"url": "https://example.com/bikes", "content": "Bikes sell. It grew 8.6% in 2024."}]

    endpoint.script = [
        calls("market_researcher", request=QUESTION, final=True),
        *(calls("web", query="e-bike"), reports(growth_rate=[GROWTH | {"file": web("")[0]["url"], "page": None}])),
    ]
    graph = load("research", sources=sources, search=web, model=endpoint.model(), checkpointer=False)
    assert "8.6% in 2024. [https://example.com/bikes]" in reply(graph.invoke(says(QUESTION)))


def test_the_checks_hold_behind_a_department_head(endpoint, sources, write):
    write(BIKES)
    team = research_team(model := endpoint.model(), sources)
    head = department("research", "Use for markets.", team.agents, limits=team.limits)
    endpoint.script = [
        *(calls("research", request=QUESTION), calls("market_researcher", request=QUESTION, final=True)),
        *(reports(growth_rate=[GROWTH]), completion(WRONG_CONCLUSIONS["other page"]), completion(SOUND)),
    ]
    graph = supervisor([head], model=model, instructions=team.instructions, checks=team.checks)
    assert reply(graph.invoke(says(QUESTION))) == SOUND


@pytest.mark.parametrize(
    "conclusion",
    [
        f"## 2024 年结论\n\n1. **增速**：2024 年增长 8.6%【{REPORT}，第 1 页】。\n2. 未找到市场规模。\n\n"
        f"### 来源\n\n- {REPORT}，第 1 页\n\n总体置信度：**中**（仅 1 个来源）。",
        f"| Measure | Value | Source |\n|---|---|---|\n| Growth, 2024 | **8.6%** | [{REPORT}, page 1] |\n\n"
        f"Sources: `{REPORT}` (p. 1)\n\n**Overall confidence:** Medium, since only one source says so.",
        f"According to [{REPORT}, p. 1], it grew 8.6% in 2024.\n\nConfidence level: medium",
    ],
    ids=["Chinese list", "table", "citation first"],
)
def test_a_sound_conclusion_passes_in_any_layout(conclude, conclusion):
    assert conclude(conclusion, question=QUESTION if conclusion.isascii() else "调研一下电动自行车市场") == conclusion
