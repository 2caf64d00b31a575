"""Where a run's batch meets code that knows nothing of it: other graphs, a stream's reader, and cancellation."""

import asyncio
import operator
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from typing import Annotated, Any, TypedDict

import pytest
from langchain_core.runnables import RunnableConfig
from langgraph.channels.delta import DeltaChannel
from langgraph.graph import START, StateGraph

from retinue import Limits, Result, StoreError, SubAgent, pipeline, transcript
from retinue.testing import ScriptedModel
from tests.kit.stores import agent, desk, heard, look_up, obey
from tests.kit.till import has_result_of, till, wait_until
from tests.kit.turns import on, pending, reply, says


class Tally(TypedDict):
    seen: Annotated[list, DeltaChannel(lambda seen, writes: sum(writes, seen))]


class Jotter(TypedDict):
    seen: Annotated[list, operator.add]
    memory: Any


def graph_of(state, node, **options):
    return StateGraph(state).add_node("only", node).add_edge(START, "only").compile(**options)


@pytest.mark.parametrize("state", [Tally, Jotter])
@pytest.mark.parametrize("in_pool", [False, True])
def test_a_graph_that_a_tool_runs_keeps_its_state_on_any_thread(store, run, state, in_pool):
    inner = graph_of(state, lambda state: {"memory": "text"}, checkpointer=True)

    def count(order: str, config: RunnableConfig) -> Result:
        """Count."""
        with ThreadPoolExecutor() as pool:
            given = ({"seen": [order]}, config)
            end = pool.submit(inner.invoke, *given).result() if in_pool else inner.invoke(*given)
        return Result.success(" ".join(end["seen"]))

    graph = desk(store, agent("orders", count))
    assert [reply(run(graph, says(f"orders {each}"), on())) for each in "abc"] == ["a", "a b", "a b c"]


def test_a_graph_whose_state_cannot_be_stored_fails_alone(store, run):
    inner = SubAgent("inner", "Use always.", graph=graph_of(Jotter, lambda state: {"memory": object()}))
    graph = desk(store, inner, agent("orders", look_up))
    messages = run(graph, says("inner go & orders 17"), on())["messages"]
    assert [message.status for message in messages if message.type == "tool"] == ["error", "success"]
    assert graph.get_state(on()).values["messages"] == messages


@pytest.mark.parametrize("inherits", [False, True])
def test_a_graph_that_a_tool_runs_on_another_thread_has_its_own_transcript(store, run, inherits):
    def ask(order: str, config: RunnableConfig) -> Result:
        """Ask."""
        configured = (config["configurable"] if inherits else {}) | {"thread_id": "other"}
        return Result.success(reply(desk(store).invoke(says("aside"), {"configurable": configured})))

    graph = desk(store, agent("orders", ask))
    assert reply(run(graph, says("orders 17"), on())) == "Heard: aside"
    assert (heard(graph), heard(graph, "other")) == (["orders 17"], ["aside"])


def test_an_approval_that_an_async_stream_shows_is_stored(open_store):
    graph, reader = till(open_store()), till(open_store())

    async def stored_when_shown():
        async with aclosing(graph.astream(says("refund_agent 17"), on(), stream_mode="updates")) as chunks:
            return [reader.get_state(on()).interrupts async for chunk in chunks if pending(chunk)]

    assert [*map(len, asyncio.run(stored_when_shown()))] == [1]


def test_a_call_that_ends_while_the_reader_of_a_stream_is_busy_is_stored(open_store):
    started, shown = threading.Event(), threading.Event()

    def slow(order: str) -> Result:
        """Look."""
        started.set()
        assert shown.wait(60)
        return Result.success("Shipped.")

    other, graph = open_store(), desk(open_store(), agent("slow", slow), agent("orders", look_up))
    for chunk in graph.stream(says("slow 17 & orders 18"), on(), stream_mode="custom"):
        if chunk["event"] == "finished" and chunk["agent"] == "orders":
            assert started.wait(60)
            shown.set()
            wait_until(lambda: has_result_of(other, "slow"))
    assert shown.is_set()


def test_a_turn_that_is_cancelled_twice_while_the_workers_are_busy_frees_its_thread(open_store):
    async def main():
        loop, entered, free = asyncio.get_running_loop(), asyncio.Event(), threading.Event()
        loop.set_default_executor(ThreadPoolExecutor(1))

        async def hang(order: str) -> Result:
            """Look."""
            entered.set()
            await asyncio.Event().wait()

        graph = desk(open_store(lock_seconds=2), agent("orders", hang))
        turn = asyncio.create_task(graph.ainvoke(says("orders 17"), on()))
        await entered.wait()
        loop.run_in_executor(None, free.wait)
        for _ in range(2):
            turn.cancel()
            await asyncio.wait([turn], timeout=0.1)
        free.set()
        with pytest.raises(asyncio.CancelledError) as kept:  # Its traceback keeps the run alive.
            await turn
        assert reply(await graph.ainvoke(says("hello"), on())) == "Heard: hello"
        return kept

    asyncio.run(main())


def test_a_turn_that_goes_on_after_an_empty_input_keeps_its_count_of_tokens(store, run):
    def model_calls(graph, thread):
        return [event.tokens for event in transcript(graph, thread) if event.type == "model"]

    def down_after_a_result(request):
        if request.messages[-1].type == "tool":
            raise ConnectionError
        return obey(request)

    with suppress(Exception):
        run(desk(store, look_up, model=ScriptedModel(down_after_a_result, repeat=True)), says("look_up 17"), on())
    [spent] = model_calls(desk(store), "t")
    graph = desk(store, look_up, limits=Limits(max_tokens=spent))
    run(graph, {"messages": []}, on())
    assert model_calls(graph, "t") == [spent]


def test_no_reply_is_given_when_an_exit_cuts_a_commit_short(store, monkeypatch):
    def price(request: str) -> str:
        return "ten"

    with monkeypatch.context() as patch, pytest.raises((StoreError, SystemExit)):
        patch.setattr(type(store), "put", lambda *args: sys.exit())  # As a handler for SIGTERM would.
        pipeline([price], checkpointer=store).invoke(says("go"), on())
    assert reply(pipeline([price], checkpointer=store).invoke(says("go"), on())) == "ten"
