"""Each name in `compat.py` still means what Retinue needs, and no other file uses a private name of a dependency."""

import ast
import subprocess
import sys
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, Send

from retinue.endpoint import Endpoint
from retinue.nodes.runtime import compat
from retinue.testing import ScriptedModel
from tests.kit.endpoint import completion, streamed
from tests.kit.stores import agent, desk, look_up
from tests.kit.turns import on, reply, says

ROOT = Path(__file__).parents[2]


def graph_of(node, **options):
    return StateGraph(MessagesState).add_node("only", node).add_edge(START, "only").compile(**options)


def config_of_a_node(config=None, way="invoke", **options):
    seen = []
    graph = graph_of(lambda state, config: seen.append(config))
    [*getattr(graph, way)(says("Go."), config, **options)]
    return seen[0]


class Runs(BaseCallbackHandler):
    def __init__(self):
        self.names, self.messages = [], []

    def on_chain_start(self, serialized, inputs, **details):
        self.names.append(details["name"])

    def on_tool_start(self, serialized, input_str, **details):
        self.names.append(serialized["name"])

    def on_chat_model_start(self, serialized, messages, **details):
        self.messages += messages


def test_a_checkpointer_in_the_config_stores_the_run_and_reaches_its_nodes():
    saver = InMemorySaver()
    seen = config_of_a_node({"configurable": {"thread_id": "t", compat.CHECKPOINTER_KEY: saver}})
    assert seen["configurable"][compat.CHECKPOINTER_KEY].get_tuple(on()) and saver.get_tuple(on())


def test_a_node_has_two_forms_shows_its_subgraph_and_is_traced_once(run):
    inner, runs = graph_of(lambda state: {}), Runs()

    def sync_form(state, config):
        return {"messages": [*inner.invoke(state)["messages"][:0], AIMessage("sync")]}

    async def async_form(state, config):
        return {"messages": [AIMessage("async")]}

    builder = StateGraph(MessagesState).add_node("outer", compat.graph_node("outer", sync_form, async_form))
    graph = builder.add_edge(START, "outer").compile()
    assert reply(run(graph, says("Go."), {"callbacks": [runs]})) in ("sync", "async")
    assert runs.names.count("outer") == 1 and dict(graph.get_subgraphs()) == {"outer": inner}


def test_the_middleware_behind_a_node_is_found():
    middleware = HumanInTheLoopMiddleware({"look_up": True})
    graph = create_agent(ScriptedModel(), [look_up], middleware=[middleware])
    assert middleware in [compat.node_owner(node.bound) for node in graph.nodes.values()]


def test_a_graph_is_copied_as_a_subclass():
    class Own(CompiledStateGraph):
        pass

    graph = graph_of(lambda state: {"messages": [AIMessage("Done.")]})
    copy = compat.as_subclass(graph, Own, name="copy")
    assert (type(copy), copy.name, reply(copy.invoke(says("Go.")))) == (Own, "copy", "Done.")
    assert (type(graph), type(copy.with_config(tags=["a"]))) == (CompiledStateGraph, Own)


def test_a_run_inside_a_node_inherits_its_thread_unless_it_names_its_own():
    seen = []
    graph_of(lambda state: seen.extend(map(compat.effective_config, [{"tags": ["a"]}, on("own")]))).invoke(
        says(""), on()
    )
    assert [(each["configurable"]["thread_id"], compat.is_inside_node(each)) for each in seen] == [
        ("t", True),
        ("own", False),
    ]


def test_a_nested_nodes_namespace_extends_its_parents():
    seen = []
    inner = graph_of(lambda state, config: seen.append(config["configurable"]["checkpoint_ns"]))
    graph_of(lambda state, config: seen.append(config["configurable"]["checkpoint_ns"]) or inner.invoke(state)).invoke(
        says("Go.")
    )
    assert [*map(compat.parent_namespace, seen)] == ["", seen[0]]


def test_the_writes_of_a_sent_task_are_told_from_others():
    sent = []

    class Saver(InMemorySaver):
        def put_writes(self, config, writes, task_id, task_path=""):
            sent.append(compat.is_sent_task(task_path))

    builder = StateGraph(MessagesState).add_node("first", lambda state: Command(goto=Send("second", state)))
    graph = builder.add_node("second", lambda state: {}).add_edge(START, "first").compile(Saver())
    graph.invoke(says("Go."), on(), durability="sync")
    assert sorted(sent) == [False, False, True]


def test_the_callback_that_streams_messages_is_recognised():
    def found(mode):
        handlers = config_of_a_node({"callbacks": [Runs()]}, "stream", stream_mode=mode)["callbacks"].handlers
        return sum(map(compat.is_messages_stream, handlers))

    assert (found("messages"), found("updates")) == (1, 0)


def test_an_unstreamed_update_reaches_the_state_and_not_the_stream_of_messages():
    def shown(change):
        graph = graph_of(lambda state: change(Command(update={"messages": [AIMessage("Draft.")]})))
        assert reply(graph.invoke(says("Go."))) == "Draft."
        return [message.text for message, _ in graph.stream(says("Go."), stream_mode="messages")]

    assert (shown(lambda command: command), shown(compat.unstreamed)) == (["Draft."], [])


def test_a_model_or_tool_with_async_code_of_its_own_is_told_from_one_without(endpoint):
    class Sync(BaseTool):
        def _run(self): ...

    class Both(Sync):
        async def _arun(self): ...

    tools = [kind(name="a", description="A.") for kind in (Sync, Both)]
    assert [*map(compat.is_natively_async, [ScriptedModel(), endpoint.model(), *tools])] == [False, True, False, True]


def test_a_copy_of_a_model_keeps_its_private_state_and_leaves_the_original_alone():
    model = ChatOpenAI(model="a", api_key="unused", max_tokens=5)
    copy = Endpoint.like(model)
    assert compat.private_attributes(copy) == compat.private_attributes(model)
    assert any(compat.private_attributes(model).values())
    assert (type(model), copy.max_tokens, copy.root_client) == (ChatOpenAI, 5, model.root_client)


def test_every_hook_of_chat_openai_is_called(endpoint):
    called = set()

    def noting(name):
        return lambda self, default, *given, **options: called.add(name) or default(*given, **options)

    names = {"choose_responses_api", "build_request", "parse_response", "parse_chunk"}
    hooked = type("Hooked", (compat.ChatOpenAIHooks, ChatOpenAI), {name: noting(name) for name in names})
    model = hooked(model="a", api_key="unused", base_url=endpoint.url)
    endpoint.script += [completion("Whole."), streamed(completion("Parts."))]
    assert model.invoke("Go.").text + "".join(chunk.text for chunk in model.stream("Go.")) == "Whole.Parts."
    assert called == names


HUNG_POOL = """
import threading
from concurrent.futures import ThreadPoolExecutor
from retinue.nodes.runtime.compat import do_not_join_at_exit

def hang_in_a_pool():
    pool = ThreadPoolExecutor(1)
    thread = pool.submit(threading.current_thread).result()
    pool.submit(threading.Event().wait)
    do_not_join_at_exit(thread)

starter = threading.Thread(target=hang_in_a_pool, daemon=True)
starter.start()
starter.join()
"""


def test_python_exits_while_a_released_pool_thread_hangs():
    assert subprocess.run([sys.executable, "-c", HUNG_POOL], timeout=120).returncode == 0


def private_names(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and not node.module.startswith(("retinue", "__future__")):
            paths = [f"{node.module}.{name.name}" for name in node.names]
            yield from (path for path in paths if "._" in f".{path}")
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls"):
            is_private = node.attr.startswith("_") and not node.attr.endswith("__") and node.attr != "_replace"
            if is_private or node.attr == "__class__" or node.attr.startswith("__pydantic"):
                yield ast.unparse(node)
        elif isinstance(node, ast.Constant) and str(node.value).startswith(("__pregel", "__class__", "branch:to")):
            yield node.value


def test_no_other_file_uses_a_private_name():
    files = {
        path.resolve() for top in ("nodes", "graphs", "checkpoints", "retinue") for path in (ROOT / top).rglob("*.py")
    }
    assert {file.name for file in files if any(private_names(file))} == {"compat.py"}


def test_the_same_nodes_run_and_the_same_steps_are_stored_whoever_watches(tmp_path):
    def stored(watch):
        saver = InMemorySaver()
        watch(desk(saver, agent("orders", look_up)))
        return sorted((each.metadata["step"], sorted(each.checkpoint["versions_seen"])) for each in saver.list(None))

    runs = Runs()
    unwatched = stored(lambda graph: graph.invoke(says("orders 17"), on()))
    assert stored(lambda graph: [*graph.stream(says("orders 17"), on(), subgraphs=True)]) == unwatched
    assert stored(lambda graph: graph.invoke(says("orders 17"), on() | {"callbacks": [runs]})) == unwatched
    assert {"check", "look_up"} <= set(runs.names) and any("check" in seen for _, seen in unwatched)


def test_the_client_is_given_the_messages_themselves(endpoint, monkeypatch):
    model, given = endpoint.model(), []
    create = model.client.with_raw_response.create
    monkeypatch.setattr(model.client.with_raw_response, "create", lambda **sent: given.append(sent) or create(**sent))
    endpoint.script.append(completion("Done."))
    desk(None, look_up, model=model).invoke(says("Hello"))
    assert (given[0]["messages"][-1]["content"], len(given[0]["tools"]), given[0].get("extra_body")) == (
        "Hello",
        1,
        None,
    )
