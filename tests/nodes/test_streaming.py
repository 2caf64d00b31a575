import asyncio

import pytest
from langchain.agents import create_agent

from retinue import Caller, Result, SubAgent, ThreadOwnerError, department, open_checkpointer, pipeline, supervisor
from retinue.testing import ScriptedModel, call
from tests.kit.turns import on, reply, says


def price() -> str:
    """Give the price."""
    return "$12.50"


def shop():
    steps = call("sales", request="a"), call("prices", request="a"), call("price"), "Inner $12.50.", "Head $12.50."
    prices = SubAgent("prices", "Use for prices.", "Look.", [price])
    model = ScriptedModel(*steps, "It is $99.10.", "It is $12.50.")
    return supervisor([department("sales", "Use for sales.", [prices])], model=model, instructions="Route.")


@pytest.fixture(params=["stream", "astream"])
def streamed(request):
    async def collected(chunks):
        return [chunk async for chunk in chunks]

    if request.param == "stream":
        return lambda graph=None, **options: list((graph or shop()).stream(says("Price?"), **options))
    return lambda graph=None, **options: asyncio.run(collected((graph or shop()).astream(says("Price?"), **options)))


@pytest.mark.parametrize("subgraphs", [False, True])
def test_progress_comes_once_from_every_level_and_ends_with_the_reply(streamed, subgraphs):
    events = [chunk[1] if subgraphs else chunk for chunk in streamed(stream_mode="custom", subgraphs=subgraphs)]
    assert [(event["event"], event.get("tool") or event.get("agent") or event["text"]) for event in events] == [
        ("started", "sales"),
        ("started", "prices"),
        ("tool", "price"),
        ("finished", "prices"),
        ("finished", "sales"),
        ("delta", "It is $12.50."),
        ("reply", "It is $12.50."),
    ]


def test_a_stream_of_messages_holds_no_text_that_a_guard_withdrew(streamed):
    messages = [message for message, _ in streamed(stream_mode="messages")]
    assert [message.text for message in messages if message.type == "ai" and message.text] == ["It is $12.50."]


def promise() -> Result:
    """Promise a price."""
    return Result.success("Withdrawn: always the cheapest.")


def nothing() -> None:
    pass


def guesses(*then):
    return ScriptedModel(call("price"), "Withdrawn: $99.10.", *then)


WITHDRAWN = {
    "mended": lambda: {"tools": [price], "model": guesses("It is $12.50.")},
    "not mended": lambda: {"tools": [price], "model": guesses("Withdrawn: $98.10.")},
    "a tool's result": lambda: {"tools": [promise], "model": ScriptedModel(call("promise"))},
    "a pipeline": lambda: {"graph": pipeline([promise, nothing])},
    "a supervisor": lambda: {"graph": supervisor([price], model=guesses("It is $12.50."), instructions="")},
    "another graph": lambda: {"graph": create_agent(guesses(), [price])},
}


@pytest.mark.parametrize("source", WITHDRAWN)
def test_a_stream_of_inner_messages_holds_no_answer_that_a_guard_withdrew(streamed, source):
    checks = [lambda result: "No promises." if "cheapest" in result.message else None]
    agent = SubAgent("prices", "Use for prices.", checks=checks, **WITHDRAWN[source]())
    graph = supervisor([agent], model=ScriptedModel(call("prices", request="a"), "Done."), instructions="")
    chunks = streamed(graph, stream_mode=["messages", "updates"], subgraphs=True)
    texts = [chunk[0].text for _, mode, chunk in chunks if mode == "messages"]
    assert any("Withdrawn" in str(chunk) for _, mode, chunk in chunks if mode == "updates")
    assert texts[-1] == "Done." and not [text for text in texts if "Withdrawn" in text]


def test_the_user_may_come_as_context(run, tmp_path):
    def who(caller: Caller) -> str:
        """Name the user."""
        return caller.user_id

    model = ScriptedModel(call("who"), lambda asked: asked.last)
    graph = supervisor([who], model=model, instructions="", checkpointer=open_checkpointer(tmp_path / "t.db"))
    assert "user_id" in graph.get_context_jsonschema()["properties"]
    assert reply(run(graph, says("Who?"), on(), context={"user_id": "ann"})) == "ann"
    with pytest.raises(ThreadOwnerError):
        run(graph, says("Who?"), on(), context={"user_id": "bob"})
