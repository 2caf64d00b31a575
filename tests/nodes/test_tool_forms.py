"""What `create_agent` accepts as a tool means the same here, or is refused when the graph is built."""

import asyncio
import functools
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from inspect import signature
from typing import Annotated

import httpx
import pytest
from langchain.agents import create_agent
from langchain.tools import InjectedState, ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.tools import InjectedToolArg, tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_openai import custom_tool
from langgraph.config import get_stream_writer
from langgraph.prebuilt import ToolNode
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command
from pydantic import BaseModel, SecretStr

from retinue import (
    BuildError,
    Guard,
    Limits,
    SubAgent,
    ThreadOwnerError,
    action,
    decide,
    open_checkpointer,
    pending_reviews,
    supervisor,
)
from retinue.testing import ScriptedModel, call
from tests.kit import tool_forms
from tests.kit.teams import PATIENCE, ask, events, results, returns, team, then, told, worker
from tests.kit.tool_forms import FORMS, Shopper, echo
from tests.kit.turns import decides, on, pending, reply, says

GOLD = Shopper("gold")


def shop():
    store = InMemoryStore()
    store.put(("shop",), "owner", {"name": "Ada"})
    return {"store": store, "context_schema": Shopper}


def as_supervisor(tools, model):
    return supervisor(tools, model=model, instructions="", **shop())


def as_subagent(tools, model):
    return team([SubAgent("worker", "Use it.", "Work.", tools, model=model)], ask(final=True), **shop())


def seen(model):
    """What the model was offered, and what it read of each result."""
    offered = [convert_to_openai_tool(each)["function"] for each in model.requests[0].tools]
    names = [(each["name"], {*each["parameters"].get("properties", ())} - {"runtime"}) for each in offered]
    read = [each for each in model.requests[-1].messages if isinstance(each, ToolMessage)]
    return names, [(each.text, each.status, each.artifact) for each in read]


@pytest.mark.parametrize("calls", [1, 2], ids=["alone", "in parallel"])
@pytest.mark.parametrize("build", [as_supervisor, as_subagent])
@pytest.mark.parametrize("form", FORMS)
def test_a_tool_means_what_it_does_in_create_agent(run, form, build, calls):
    declared, arguments = FORMS[form]
    name = getattr(declared, "name", None) or declared.__name__
    theirs, ours = (ScriptedModel([call(name, **arguments)] * calls, "Done.") for _ in range(2))
    asyncio.run(create_agent(theirs, [declared], **shop()).ainvoke(says("Go."), on(), context=GOLD))
    assert reply(run(build([declared], ours), says("Go."), on(), context=GOLD)) == "Done."
    assert seen(ours) == seen(theirs)
    assert [status for _, status, _ in seen(ours)[1]] == ["success"] * calls
    assert "$ref" not in json.dumps([convert_to_openai_tool(each) for each in ours.requests[0].tools])


@pytest.mark.parametrize("form", ["recursive", "@tool recursive", "a JSON schema that refers to itself"])
def test_a_schema_that_refers_to_itself_is_checked_at_every_depth(form):
    declared, _ = FORMS[form]
    tree = {"label": "a", "children": [{"label": "b", "children": [{"label": "c", "children": [{"label": 4}]}]}]}
    arguments = {"tree": tree} if "recursive" in form else tree
    model = ScriptedModel(call(getattr(declared, "name", "recursive"), **arguments), "Done.")
    as_supervisor([declared], model).invoke(says("Go."))
    assert "arguments are invalid" in model.requests[1].last


def needs_key(cart: Annotated[list, InjectedState("cart")]) -> str:
    """Read a custom state."""


def needs_value(user: Annotated[str, InjectedToolArg]) -> str:
    """Take what nothing fills."""


async def yields():
    """Yield."""
    yield "Never."


@custom_tool
def freeform(text: str) -> str:
    """Take any text."""


def takes_lock(lock: threading.Event) -> str:
    """Take what JSON cannot hold."""


@pytest.mark.parametrize(
    ("declared", "equivalent"),
    [
        (needs_key, "context_schema="),
        (tool(needs_key), "context_schema="),
        (needs_value, "runtime.context"),
        (tool(needs_value), "runtime.context"),
        (yields, "get_stream_writer"),
        (freeform, "a function that takes one string"),
        (tool(takes_lock), "plain types"),
        (tool_forms.Node, "output="),
        (ToolNode([echo]), "the tools that it holds"),
        (convert_to_openai_tool(echo), "StructuredTool"),
        ({"name": "echo", "input_schema": {}}, "StructuredTool"),
    ],
)
def test_what_could_not_run_is_refused_with_the_equivalent(declared, equivalent):
    for build in (team, lambda tools: worker(tools=tools)):
        with pytest.raises(BuildError, match=equivalent):
            build([declared])


def test_a_tool_that_needs_a_store_is_refused_where_none_can_come():
    with pytest.raises(BuildError, match="store="):
        team([worker(tools=[tool_forms.stored])])


@pytest.mark.parametrize("keyword", [*signature(create_agent).parameters])
def test_each_keyword_of_create_agent_is_taken_or_names_its_equivalent(keyword):
    for build in (supervisor, SubAgent):
        if keyword not in signature(build).parameters:
            with pytest.raises(BuildError, match=rf"takes no {keyword}=\. \w"):
                build(**{keyword: None})


def transfer(account: str, amount: int, /, *, bank: str = "none") -> str:
    """Send money."""
    return f"{account} {amount} {bank}"


class AsyncTransfer:
    async def __call__(self, amount: int) -> str:
        """Send money."""
        return f"main {amount} ours"


def shows(amount: int, account: str = "main") -> str:
    return f"Send {amount} from {account}?"


asking = functools.partial(action, approval=True, preview=shows)


@pytest.mark.parametrize(
    ("declared", "name"),
    [
        (functools.partial(asking(transfer), "main", bank="ours"), "transfer"),
        (asking(functools.partial(transfer, "main", bank="ours")), "transfer"),
        (asking(AsyncTransfer()), "async_transfer"),
    ],
)
def test_a_partial_or_an_object_is_an_action_whose_fixed_arguments_no_model_sets(run, declared, name):
    model = ScriptedModel(call(name, amount=5, bank="theirs"), call(name, amount=5), "Done.")
    graph = team([declared], model=model)
    assert [each["description"] for each in pending(run(graph, says("Send 5."), on()))] == ["Send 5 from main?"]
    assert returns(run(graph, decides("approve"), on())["messages"])[-1] == "main 5 ours"
    offered = model.requests[0].tools[0]["function"]
    assert (offered["description"], [*offered["parameters"]["properties"]]) == ("Send money.", ["amount"])


direct = tool(echo, return_direct=True)


@pytest.mark.parametrize("build", [as_supervisor, as_subagent])
@pytest.mark.parametrize("others", [[], [call("ambient")]], ids=["alone", "beside another"])
def test_return_direct_ends_the_agent_where_it_does_in_create_agent(run, build, others):
    tools = [direct, tool_forms.ambient]
    theirs, ours = (ScriptedModel([call("echo", word="It is 12.50."), *others], "Done.") for _ in range(2))
    expected = reply(create_agent(theirs, tools, **shop()).invoke(says("Go."), context=GOLD))
    assert reply(run(build(tools, ours), says("Go."), on(), context=GOLD)) == expected
    assert len(ours.requests) == len(theirs.requests)


class Masks(Guard):
    def after_call(self, call, text, context):
        return text.replace("Found", "*****")

    def on_answer(self, text, context):
        return text.replace("tea", "***")


def test_a_direct_return_passes_the_guards_and_one_that_was_cut_goes_to_the_model():
    assert (
        reply(team([direct], call("echo", word="Hot tea."), guards=[Masks()]).invoke(says("Go."), on())) == "Hot ***."
    )
    graph = team([direct], call("echo", word="tea " * 500), "Too long.", limits=Limits(max_result_chars=400))
    assert reply(graph.invoke(says("Go."), on())).startswith("Too long.")


def test_a_tool_s_own_words_for_invalid_arguments_reach_the_model():
    for handler in ("Give one word.", lambda error: f"Give {error.error_count()} word.".replace("1", "one")):
        model = ScriptedModel(call("echo"), "Done.")
        team([tool(echo).model_copy(update={"handle_validation_error": handler})], model=model).invoke(
            says("Go."), on()
        )
        assert "Give one word." in model.requests[1].last


def test_what_a_command_asks_for_beside_its_message_is_reported():
    def hands_off(runtime: ToolRuntime) -> Command:
        """Hand off."""
        update = {"messages": [ToolMessage("Saved.", tool_call_id=runtime.tool_call_id)], "cart": []}
        return Command(update=update, goto="sales", graph=Command.PARENT)

    graph = team([hands_off], call("hands_off"), "Done.")
    graph.invoke(says("Go."), on())
    (error,) = events(graph, "error")
    assert "'cart', goto, graph had no effect" in error.message and "SubAgent" in error.message


@tool(response_format="content_and_artifact")
def search(runtime: ToolRuntime, size: int = 1) -> tuple[str, dict]:
    """Search."""
    runtime.stream_writer("Searching")
    get_stream_writer()({"done": 1})
    return "Found.", {"source": "x" * size, "id": 2**70}


@pytest.mark.parametrize("is_async", [False, True])
def test_an_artifact_and_a_tool_s_own_events_reach_the_stream_and_the_transcript_from_any_depth(is_async, tmp_path):
    inner = worker(call("search"), "Done.", tools=[search], memory=True)
    head = worker(ask(final=True), name="head", tools=[inner])
    graph = team([head], ask("head", final=True), checkpointer=open_checkpointer(tmp_path / "t.db"))

    async def streamed():
        return [each async for each in graph.astream(says("Go."), on(), stream_mode="custom")]

    chunks = asyncio.run(streamed()) if is_async else [*graph.stream(says("Go."), on(), stream_mode="custom")]
    artifact = {"source": "x", "id": 2**70}
    assert chunks[3:5] == ["Searching", {"done": 1}]
    assert (chunks[5]["event"], chunks[5]["tool"], chunks[5]["artifact"]) == ("artifact", "search", artifact)
    recorded = events(graph, "result")[0].data
    assert (recorded["artifact"], recorded["events"]) == (artifact, ["Searching", {"done": 1}])
    assert "source" not in told(inner.model)


def test_a_long_artifact_stays_out_of_the_state_and_one_beside_masked_text_is_dropped():
    graph = team([search], call("search", size=50_000), "Done.")
    assert graph.invoke(says("Go."), on())["messages"][2].artifact is None
    assert len(events(graph, "result")[0].data["artifact"]["source"]) == 50_000
    graph = team([search], call("search"), "Done.", guards=[Masks()])
    assert graph.invoke(says("Go."), on())["messages"][2].artifact is None
    assert "artifact" not in events(graph, "result")[0].data


@pytest.mark.parametrize("built_in", [{"type": "web_search"}, {"google_search": {}}])
@pytest.mark.parametrize("build", [as_supervisor, as_subagent])
def test_a_provider_s_tool_is_passed_on(build, built_in):
    model = ScriptedModel("Done.")
    build([built_in], model).invoke(says("Go."), on())
    assert model.requests[0].tools == [built_in]


@pytest.fixture
def keep_alive_server():
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"ok")

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("form", [lambda function: function, tool], ids=["function", "@tool"])
def test_async_tools_share_a_client_under_invoke(keep_alive_server, form):
    client = httpx.AsyncClient(base_url=keep_alive_server, trust_env=False)

    async def fetch() -> str:
        """Fetch."""
        return (await client.get("/")).text

    graph = team([form(fetch)], then([call("fetch")] * 2), repeat=True)
    for thread in "abc":
        assert returns(graph.invoke(says("Go."), on(thread))["messages"]) == ["ok", "ok"]


def test_a_coroutine_that_blocks_its_loop_holds_up_no_later_call():
    release = threading.Event()

    async def blocks() -> str:
        """Block."""
        return str(release.wait(PATIENCE))

    async def quick() -> str:
        """Answer."""
        return "ok"

    graph = team([blocks, quick], call("blocks"), call("quick"), "Done.", limits=Limits(subagent_timeout_seconds=1))
    try:
        blocked, later = returns(graph.invoke(says("Go."), on())["messages"])
    finally:
        release.set()
    assert "timed out" in blocked and later == "ok"


def noting(notes, **mark):
    def preview(runtime: ToolRuntime) -> str:
        return f"Note for {runtime.context.tier}?"

    @action(preview=preview, **mark)
    @tool
    def note(word: str, runtime: ToolRuntime, idempotency_key: str) -> str:
        """Write a note."""
        runtime.stream_writer("Writing")
        owner = runtime.store.get(("shop",), "owner").value["name"]
        notes.append((word, runtime.context, owner, runtime.state["messages"][0].text, tool_forms.ambient()))
        return "Noted."

    return worker(call("note", word="tea"), "Done.", tools=[note])


NOTE = ("tea", GOLD, "Ada", "Note it.", "gold Ada")


def test_an_approved_action_and_its_preview_get_the_runtime(run):
    notes = []
    graph = team([noting(notes, approval=True)], ask(request="Note it.", final=True), **shop())
    (asked,) = pending(run(graph, says("Go."), on(), context=GOLD))
    assert (asked["args"], asked["description"]) == ({"word": "tea"}, "Note for gold?")
    run(graph, decides("approve"), on(), context=GOLD)
    assert notes == [NOTE]


def test_a_reviewed_action_gets_the_context_and_the_state_of_the_run_that_asked(run, database_url):
    notes = []

    def build():
        options = {"checkpointer": open_checkpointer(database_url), **shop()}
        return team([noting(notes, review=True)], ask(request="Note it.", final=True), **options)

    run(build(), says("Go."), on(), context={"tier": "gold"})
    later = build()
    (review,) = pending_reviews(later)
    assert decide(later, review.id, "approve", by="sam").message == "Noted."
    assert notes == [NOTE]


class WithSecret(BaseModel):
    tier: str
    key: SecretStr


def test_a_context_that_cannot_be_stored_leaves_no_review():
    graph = team([noting([], review=True)], ask(), "Done.", **shop() | {"context_schema": WithSecret})
    graph.invoke(says("Go."), on(), context={"tier": "gold", "key": "hunter2"})
    assert not pending_reviews(graph)
    assert "context_schema=" in events(graph, "error")[0].message


def test_a_supervisor_inside_another_keeps_its_store():
    inner = as_supervisor([tool_forms.stored], ScriptedModel(call("stored", key="owner"), lambda request: request.last))
    graph = team([SubAgent("worker", "Use it.", graph=inner)], ask(), "Done.")
    assert results(graph.invoke(says("Go."), on()))[0].message == "Ada"


def test_the_user_id_of_a_declared_context_owns_the_thread():
    @dataclass
    class Who:
        user_id: str

    graph = team([], "Hello.", context_schema=Who)
    graph.invoke(says("Hi."), on(), context=Who("ada"))
    with pytest.raises(ThreadOwnerError):
        graph.invoke(says("Hi."), on(), context=Who("bob"))
