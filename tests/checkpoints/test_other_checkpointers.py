import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph.state import CompiledStateGraph

from retinue import Limits, ThreadOwnerError, open_checkpointer
from retinue.nodes.runtime.compat import as_subclass
from tests.kit.stores import desk, fault_in, said
from tests.kit.till import ledger, till
from tests.kit.turns import decides, on, reply, says


@pytest.fixture(params=["InMemorySaver", "SqliteSaver", ":memory:"])
def saver(request):
    with SqliteSaver.from_conn_string("stock.db") as stock, open_checkpointer(":memory:") as ours:
        yield {"InMemorySaver": InMemorySaver(), "SqliteSaver": stock, ":memory:": ours}[request.param]


def test_approval_repair_window_and_recall_work(saver):
    graph = till(saver, limits=Limits(history_tokens=1))
    for given in map(says, ["My dog is Biscuit.", "refund_agent 17", "refund_agent 18"]):
        graph.invoke(given, on())
    messages = graph.invoke(decides("approve"), on())["messages"]
    assert (ledger(), fault_in(messages), len(said(messages))) == (["refund 18"], None, 2)
    assert "Biscuit" in reply(graph.invoke(says("recall dog"), on()))


def test_within_a_process_turns_queue_and_threads_have_owners(saver):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda text: desk(saver).invoke(says(text), on(user="ann")), "abcd"))
    assert sorted(said(desk(saver).get_state(on()).values["messages"])) == list("abcd")
    with pytest.raises(ThreadOwnerError):
        desk(saver).invoke(says("hello"), on(user="bob"))


def test_the_repair_is_inside_the_graph_where_a_server_cannot_bypass_it():
    graph = as_subclass(till(InMemorySaver()), CompiledStateGraph)
    graph.invoke(says("refund_agent 17"), on())
    assert reply(graph.invoke(says("hello"), on())) == "Heard: hello"
    assert ledger() == []


def test_a_saver_that_is_only_async_works():
    async def converse():
        async with AsyncSqliteSaver.from_conn_string("stock.db") as saver:
            graph = till(saver)
            await graph.ainvoke(says("refund_agent 17"), on())
            return await graph.ainvoke(decides("approve"), on())

    assert reply(asyncio.run(converse())) == "refund is done"
