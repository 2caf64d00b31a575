"""A provider's prompt cache holds up to the first difference, so the start of a request must not change."""

import json
import os
import subprocess
import sys
from datetime import date
from itertools import pairwise
from pathlib import Path

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from retinue import Limits, load
from retinue.applications import APPLICATIONS
from retinue.testing import ScriptedModel, call
from tests.kit.endpoint import completion, tool_call
from tests.kit.teams import lookup, team, then, worker
from tests.kit.turns import on, says

VISITS = [
    ("demo", "Hello there, how are you?"),
    ("someone-else", "你好，请问在吗？"),
    (None, "Guten Tag, wie geht es?"),
]


def openings(app, user, words):
    """The tools and the system prompt of every request in two turns, in which each sub-agent is called."""

    def step(request):
        offered = [tool["function"] for tool in request.tools if tool["function"]["name"] in subagents]
        if not offered or request.messages[-1].type != "human":
            return words
        return [call(each["name"], **dict.fromkeys(each["parameters"].get("required", ()), words)) for each in offered]

    model = ScriptedModel(step, repeat=True)
    graph = load(app, model=model, checkpointer=InMemorySaver())
    subagents = graph.builder.agent.children
    for _ in range(2):
        graph.invoke(says(words), on("t", user))
    return sorted({json.dumps([request.tools, request.messages[0].content]) for request in model.requests})


@pytest.mark.parametrize("app", APPLICATIONS)
def test_each_agent_opens_every_request_alike_for_any_customer_language_and_turn(app):
    first, *others = (openings(app, *visit) for visit in VISITS)
    assert others == [first, first]
    assert len(first) == 1 + len(load(app, model=ScriptedModel(), checkpointer=False).builder.agent.children)
    assert date.today().isoformat() not in str(first)


@pytest.mark.slow
def test_every_process_opens_its_requests_alike():
    """The order of a set differs between processes, and a server's workers share one cache."""
    program = f"from {__name__} import *; print([openings(app, *VISITS[0]) for app in APPLICATIONS])"
    settings = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    printed = [
        subprocess.check_output([sys.executable, "-c", program], env=settings | {"PYTHONHASHSEED": seed})
        for seed in "12"
    ]
    assert b"refund_agent" in printed[0] and printed[0] == printed[1]


def converse(endpoint, turns, **options):
    """The supervisor's requests, as they were sent. Its turns take one model call and two by turns."""

    def answer(request):
        last = request["messages"][-1]
        if last["role"] == "tool":
            return completion("That is all that I found.")
        return completion(calls=[tool_call("worker", request="Go.", final="relay" in last["content"])])

    endpoint.answer = answer
    agent = worker(then(call("lookup"), "It is on its way. " * 10), repeat=True, tools=[lookup])
    graph = team([agent], model=endpoint.model(), **options)
    for turn in range(turns):
        graph.invoke(says("Please relay it." if turn % 2 else "Please word it."), on())
    return endpoint.requests


def goes_on(earlier, later):
    return later["tools"] == earlier["tools"] and later["messages"][: len(earlier["messages"])] == earlier["messages"]


def test_each_request_of_a_thread_begins_with_the_whole_of_the_one_before(endpoint):
    requests = converse(endpoint, 6)
    assert len(requests) == 9 and all(goes_on(*pair) for pair in pairwise(requests))


def test_a_long_thread_breaks_its_prefix_only_as_the_window_moves_and_recall_joins_the_end_of_the_tools(endpoint):
    requests = converse(endpoint, 30, limits=Limits(history_tokens=1_500))
    breaks = [(earlier, later) for earlier, later in pairwise(requests) if not goes_on(earlier, later)]
    assert 1 <= len(breaks) <= 5
    assert all(len(later["messages"]) < len(earlier["messages"]) for earlier, later in breaks)
    first, last = requests[0], requests[-1]
    assert (last["tools"][:-1], last["tools"][-1]["function"]["name"]) == (first["tools"], "recall")
    assert last["messages"][0] == first["messages"][0]


@pytest.mark.parametrize("app", ["own", "support"])
def test_what_is_written_for_one_customer_comes_after_all_that_is_fixed(app):
    model = ScriptedModel("Hello.", repeat=True)
    options = {"model": model, "instructions": lambda caller: f"For {caller.user_id}.", "checkpointer": InMemorySaver()}
    graph = team([lookup], **options) if app == "own" else load(app, **options)
    for user in ("ann", "bob"):
        graph.invoke(says("Hi."), on(user, user))
    for_ann, for_bob = (request.messages[0].text for request in model.requests)
    assert for_ann.removesuffix("For ann.") == for_bob.removesuffix("For bob.") != ""
