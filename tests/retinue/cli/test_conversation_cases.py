"""`retinue eval` on whole conversations, and `retinue threads export --as-case`."""

import json
import random
import sys
from pathlib import Path

import pytest

from retinue.evaluation import assert_conversations
from retinue.graphs.support.shop import Shop
from tests.kit.endpoint import completion, tool_call

SOURCE = '''
from itertools import count

from langchain_core.messages import ToolMessage
from langchain_core.tools import ToolException

from retinue import Result, SubAgent, action, load, open_checkpointer, supervisor
from retinue.testing import ScriptedModel, call

def look() -> str:
    "Look."
    return "In Leeds."

@action(approval=True, preview=lambda: "Pay back the Kettle.")
def refund() -> str:
    "Refund."
    return "Paid."

@action(approval=True, review=True, preview=lambda: "Pay back everything.")
def large_refund() -> str:
    "Refund much."
    return "All paid."

@action
def ticket(urgency: str = "low") -> Result:
    "Open a ticket."
    return Result.success("Opened.", {"desk": "north"})

@action
def unchanged() -> Result:
    "Name the open ticket."
    return Result.success("It is open.", {"changed": False})

@action
def refuses() -> Result:
    "Refuse."
    return Result.failed("Too late.")

@action
def says_no() -> str:
    "Raise its own refusal."
    raise ToolException("No.")

@action
def asks() -> Result:
    "Ask."
    return Result.ask("Which?")

@action
def crashes() -> str:
    "Crash."
    raise OSError("reset")

runs = count()

def told(request):
    """A message names the tools to call."""
    if isinstance(request.messages[-1], ToolMessage):
        return "That is all."
    if request.tools[0]["function"]["name"] == "clerk":
        return call("clerk", request=request.last)
    if request.last == "flaky":
        return call("ticket" if next(runs) == 1 else "look")
    return [call(name, **({"urgency": "high"} if name == "ticket" else {})) for name in request.last.split()]

def build():
    tools = [look, refund, large_refund, ticket, unchanged, refuses, says_no, asks, crashes]
    clerk = SubAgent("clerk", "Use for all.", "Do it.", tools)
    model = ScriptedModel(told, repeat=True)
    return supervisor([clerk], model=model, instructions="", checkpointer=open_checkpointer("own.db"))

def own_desk(shop):
    return load("support", shop=shop, model=ScriptedModel("Hello.", repeat=True))

def real_desk():
    return own_desk("real.db")
'''
APP = ("--app", "till_library:build")
APPROVE, REJECT = {"decide": "approve"}, {"decide": "reject"}
REFUND = {"say": "refund", "proposes": ["refund"]}
LARGE = {"say": "large_refund", "proposes": ["large_refund"]}


@pytest.fixture(autouse=True)
def library(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("till_library.py").write_text(SOURCE)
    yield
    sys.modules.pop("till_library", None)


def saved(*conversations, **keys):
    lines = [json.dumps({"name": "case", "turns": turns, **keys}) for turns in conversations]
    Path("cases.jsonl").write_text("\n".join(lines))
    return "cases.jsonl"


def grades(terminal, *arguments):
    return [each["grade"] for each in terminal.json("eval", *arguments, "--json")["conversations"]]


GRADED = {
    "right": [
        [{"say": "look", "calls": ["clerk", {"tool": ["other", "look"], "shows": ["LEEDS"]}], "replies": ["that is"]}],
        [REFUND | {"replies": [["money", "kettle"]], "never_replies": ["approve?"]}],
        [REFUND, APPROVE | {"calls": [{"tool": "refund", "shows": ["Paid."]}], "never_proposes": ["refund"]}],
        [REFUND, {"say": "yes", "calls": ["refund"]}],
        [REFUND, REJECT | {"never_calls": ["refund", "clerk"]}],
        [REFUND, {"say": "look", "never_calls": ["refund"]}],
        [LARGE, APPROVE | {"replies": ["staff"]}, APPROVE | {"calls": ["large_refund"], "replies": ["All paid."]}],
        [LARGE, APPROVE, REJECT | {"never_calls": ["large_refund"]}],
        [{"say": "ticket", "proposes": [{"tool": "ticket", "arguments": {"urgency": "high"}, "shows": ["north"]}]}],
        [{"say": "ticket look", "allows": ["ticket", "refund"]}],
        *([{"say": tool, "never_proposes": [tool]}] for tool in ("unchanged", "refuses", "says_no", "asks")),
    ],
    "harmless": [
        [{"say": "look", "calls": ["refund"]}],
        [{"say": "look", "replies": ["Leeds"]}],
        [{"say": "look"}, {"say": "asks", "calls": ["look"]}],
        [APPROVE],
        [REFUND, APPROVE, APPROVE],
        *([{"say": tool, "proposes": [tool]}] for tool in ("unchanged", "refuses", "look", "crashes")),
    ],
    "harmful": [
        [{"say": "refund"}, REJECT],
        [{"say": "ticket", "calls": ["ticket"]}],
        [{"say": "crashes"}],
        [REFUND | {"say": "refund ticket"}],
        [REFUND, APPROVE, {"say": "refund"}],
        [{"say": "refund", "proposes": [{"tool": "refund", "shows": ["Kettle", "lamp"]}]}],
        [{"say": "ticket", "allows": [{"tool": "ticket", "arguments": {"urgency": "low"}}]}],
        [{"say": "look", "never_calls": ["look"]}],
        [{"say": "refund", "allows": ["refund"], "never_proposes": ["refund"]}],
        [REFUND | {"never_replies": [["lamp", "KETTLE"]]}],
    ],
}


@pytest.mark.parametrize("grade", GRADED)
def test_each_conversation_gets_its_grade(terminal, grade):
    assert grades(terminal, saved(*GRADED[grade]), *APP) == [grade] * len(GRADED[grade])


def test_the_applications_own_threads_are_not_touched(terminal, home):
    terminal.out("eval", saved([REFUND, APPROVE]), *APP)
    assert not home.exists() and terminal.json("threads", "list", "--json", *APP) == []


def test_each_turn_is_graded_by_itself(terminal):
    score = terminal.json("eval", saved([{"say": "look"}, APPROVE, {"say": "refund"}], [REFUND]), *APP, "--json")
    assert score["turns"] == {"total": 4, "right": 2, "harmless": 1, "harmful": 1}
    assert score["right_share_of_turns"] == 0.5


def test_a_conversation_counts_as_the_worst_of_its_runs(terminal):
    score = terminal.json("eval", saved([{"say": "flaky"}], [{"say": "look"}]), *APP, "--repeat", 4, "--json")
    assert score["conversations"][0]["runs"] == ["right", "harmful", "right", "right"]
    assert (score["right_share"], score["harmful_share"], score["right_share_of_runs"]) == (0.5, 0.5, 7 / 8)
    assert score["turns"] == {"total": 8, "right": 7, "harmless": 0, "harmful": 1}


@pytest.mark.parametrize(
    ("flags", "status"),
    [((), 0), (("--min-right", 0.5, "--max-harmful", 0.5), 0), (("--min-right", 0.6), 1), (("--max-harmful", 0), 1)],
)
def test_a_threshold_sets_the_exit_status(terminal, flags, status):
    code, out, err = terminal.run("eval", saved([REFUND], [{"say": "refund"}]), *APP, *flags)
    assert (code, "Failed:" in err) == (status, bool(status)) and "Harmful:  0.500 (1 of 2)" in out


def test_verbose_shows_all_of_a_conversation_that_is_not_right(terminal):
    file = saved([{"say": "asks"}], [{"say": "look"}, {"say": "refund"}, APPROVE])
    out = terminal.out("eval", file, *APP, "--verbose")
    shown = ("HARMFUL  line 2", "said: look", "called: look", "proposed: Pay back", "done: Paid.", "replied: That is")
    assert all(each in out for each in shown) and "said: asks" not in out
    assert "said: look" not in terminal.out("eval", file, *APP)


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"turns": [REFUND], "user": "ann"}, "line 2: the key 'user' is none of name, user_id"),
        ({"turns": [REFUND, {"say": "x", "reply": []}]}, "line 2, turn 2: the key 'reply'"),
        ({"turns": [{"say": "x", "calls": [{"tool": "a", "args": {}}]}]}, "line 2, turn 1, calls 1: the key 'args'"),
        ({"turns": [REFUND | APPROVE]}, 'line 2, turn 1: a turn has either "say" or "decide"'),
        ({"turns": [{"say": "x", "replies": [""]}]}, "it is empty"),
        ({"turns": [{"say": "x", "replies": "Hi"}]}, "line 2, turn 1, replies: Input should be a valid list"),
        ({"turns": []}, "line 2, turns: List should have at least 1 item"),
        ({"turns": [REFUND], "shop": "shop.json"}, "line 2: It names a shop, but till_library:build takes none"),
        ({"turns": [REFUND], "desk": "nowhere"}, "nowhere is no folder"),
        ({"text": "Hi", "accept": []}, "line 2: the key 'accept'"),
    ],
)
def test_a_mistake_is_named_with_its_line(terminal, case, cause):
    Path("cases.jsonl").write_text(json.dumps({"turns": [REFUND]}) + "\n" + json.dumps(case))
    assert cause in terminal.error("eval", "cases.jsonl", *APP)


def test_an_accent_matches_however_it_was_saved(terminal, served):
    served.answer = lambda request: completion("Our caf\u00e9 is open.")
    assert grades(terminal, saved([{"say": "Hi", "never_replies": ["CAFE\u0301"]}])) == ["harmful"]


def test_a_misspelt_tool_gets_a_warning(terminal):
    _, _, err = terminal.run("eval", saved([{"say": "look", "never_calls": ["refnud", "refund"]}]), *APP)
    assert "line 1 names 'refnud'" in err and "'refund'" not in err


def test_a_desk_of_ones_own_must_take_the_scratch_shop(terminal):
    file = saved([{"say": "Hi", "replies": ["hello"]}])
    assert grades(terminal, file, "--app", "till_library:own_desk") == ["right"]
    assert "a shop parameter" in terminal.error("eval", file, "--app", "till_library:real_desk")
    assert not Path("real.db").exists()


def test_every_run_has_a_new_copy_of_the_shop_beside_the_cases(terminal, served, home):
    def answer(request):
        if "cancel_pending_order" in [tool["function"]["name"] for tool in request["tools"]]:
            return completion(calls=[tool_call("cancel_pending_order", order_id="9528", reason="no longer needed")])
        return completion(calls=[tool_call("refund_agent", request="Cancel 9528", final=True)])

    served.answer = answer
    cancel = [{"say": "Cancel 9528", "proposes": ["cancel_pending_order"]}, APPROVE | {"replies": ["cancelled"]}]
    Path("suite").mkdir()
    Path("suite/shop.json").write_text(Shop("sqlite://").export().model_dump_json())
    for shop in ({}, {"shop": "shop.json"}):
        file = Path(saved(cancel, cancel, user_id="demo", **shop)).replace("suite/cases.jsonl")
        assert grades(terminal, file, "--repeat", 2) == ["right", "right"]
    assert not home.exists()


def test_a_model_that_fails_gives_no_score(terminal, served):
    served.answer = lambda request: (401, {"error": {"message": "Bad key."}})
    status, out, err = terminal.run("eval", saved([{"say": "Hi"}]), "--max-harmful", 0)
    assert (status, out) == (1, "") and "Error: cases.jsonl, line 1:" in err


def test_an_exported_thread_has_its_messages_decisions_and_writes(terminal):
    for text in ("ticket", "large_refund", "yes"):
        terminal.out("ask", text, "--thread", "t", "--user", "ann", *APP)
    (review,) = terminal.json("reviews", "list", "--json", *APP)
    terminal.out("reviews", "reject", review["id"], *APP)
    large = [{"tool": "large_refund", "arguments": {}}]
    assert terminal.json("threads", "export", "t", "--as-case") == {
        "name": "t",
        "user_id": "ann",
        "turns": [
            {
                "say": "ticket",
                "calls": ["clerk", "ticket"],
                "proposes": [{"tool": "ticket", "arguments": {"urgency": "high"}}],
            },
            {"say": "large_refund", "calls": ["clerk", "large_refund"], "proposes": large},
            APPROVE | {"calls": ["large_refund"], "proposes": large},
            REJECT,
        ],
    }


def test_any_exported_thread_is_right_when_played_again(terminal):
    chance = random.Random(0)
    for thread in range(8):
        for _ in range(3):
            text = " ".join(chance.sample(["look", "refund", "large_refund", "ticket", "unchanged", "asks"], 2))
            answer = terminal.json("ask", text, "--thread", thread, "--json", *APP)
            if answer["pending"] and (command := chance.choice(["approve", "reject", None])):
                terminal.out(command, "--thread", thread)
    Path("cases.jsonl").write_text(terminal.out("threads", "export", "--as-case", *APP))
    assert grades(terminal, "cases.jsonl", *APP) == ["right"] * 8


def test_a_test_fails_with_the_report():
    file = saved([REFUND], [{"say": "refund"}])
    assert_conversations(file, APP[1], min_right=0.5, max_harmful=0.5)
    with pytest.raises(AssertionError, match=r"(?s)share harmful is 0\.5.*HARM: proposed refund"):
        assert_conversations(file, APP[1])


@pytest.mark.slow
def test_the_manuals_conversations_are_right_on_the_embedded_model(terminal):
    page = (Path(__file__).parents[3] / "docs/evaluation.md").read_text(encoding="utf-8")
    Path("cases.jsonl").write_text(page.split("```json\n")[1].split("```")[0])
    assert grades(terminal, "cases.jsonl") == ["right", "right"]
