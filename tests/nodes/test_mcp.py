"""Tools from a real MCP server over stdio. Each call starts the server anew, which takes about a second."""

import asyncio
import json
import os
import sys
import time
from pathlib import Path

import pytest
from langchain_core.tools import StructuredTool, tool
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools

from retinue import BuildError, Limits, action, open_checkpointer, supervisor
from retinue.advice.from_declarations import advise
from retinue.testing import ScriptedModel, call
from tests.kit.teams import PATIENCE, ask, delegated, events, returns, team, told, worker
from tests.kit.turns import decides, on, pending, reply, says

SERVER = Path(__file__).parents[1] / "kit" / "mcp_server.py"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("library")


@pytest.fixture(scope="module")
def client(folder):
    connection = {"transport": "stdio", "command": sys.executable, "args": [str(SERVER), str(folder)]}
    return MultiServerMCPClient({"library": connection})


@pytest.fixture(scope="module")
def tools(client):
    return {each.name: each for each in asyncio.run(client.get_tools())}


def seen_by(agent):
    return returns(agent.model.requests[-1].messages)


@pytest.mark.slow
def test_what_the_server_returns_is_evidence(run, tools):
    steps = call("find_book", book_id=4410), "We have 59 copies.", "We have 37 copies of 围城."
    result, graph = delegated(run, worker(*steps, tools=[tools["find_book"]]), "Book 4410?")
    assert result.message == "We have 37 copies of 围城."
    assert [event.data["guard"] for event in events(graph, "guard")] == ["grounding"]


@pytest.mark.slow
def test_each_kind_of_content_reaches_the_model_as_readable_text(run, tools):
    names = ["shelf_numbers", "overdue_books", "late_fee", "cover"]
    agent = worker([call(name) for name in names], "Done.", tools=[tools[name] for name in names])
    delegated(run, agent)
    assert seen_by(agent) == ["101\n102", '{"result":[]}', '{"fee":2.75}', '["(image/png, not shown)"]']


@pytest.mark.slow
def test_an_error_bad_arguments_and_a_dead_server_each_fail_one_call(run, tools):
    calls = [call("find_book", book_id=7), call("find_book", book_id="seven"), call("crash")]
    agent = worker(calls, "Sorry.", tools=[tools["find_book"], tools["crash"]])
    delegated(run, agent, "Book 7?")
    refused, misfit, crashed = map(json.loads, seen_by(agent))
    assert {refused["status"], misfit["status"], crashed["status"]} == {"failed"}
    assert "There is no book 7." in refused["message"] and "book_id" in misfit["message"]
    assert crashed["message"] == "The tool crash failed."


@pytest.mark.slow
def test_a_call_that_hangs_times_out_and_its_server_ends(run, tools, folder):
    (folder / "pid").unlink(missing_ok=True)
    agent = worker(call("hang"), tools=[tools["hang"]], limits=Limits(subagent_timeout_seconds=8))
    result, _ = delegated(run, agent)
    assert result.status == "failed" and "timed out" in result.message
    server = int((folder / "pid").read_text())
    with pytest.raises(ProcessLookupError):
        for _ in range(PATIENCE * 10):
            os.kill(server, 0)
            time.sleep(0.1)


@pytest.mark.slow
@pytest.mark.parametrize(("decision", "loans"), [("approve", 1), ("reject", 0)])
def test_an_action_waits_for_approval_and_gets_its_key_from_the_engine(run, tools, folder, decision, loans):
    (folder / "loans").write_text("")
    agent = worker(call("lend", book_id=4410), "Settled.", tools=[action(tools["lend"], approval=True)])
    graph = team([agent], ask(final=True), "Settled.")
    assert pending(run(graph, says("Lend me 4410"), on()))[0]["args"] == {"book_id": 4410}
    assert not (folder / "loans").read_text()
    run(graph, decides(decision), on())
    written = [line.split() for line in (folder / "loans").read_text().splitlines()]
    assert len(written) == loans and all(book == "4410" and key != "idempotency_key" for book, key in written)
    assert "idempotency_key" not in json.dumps(agent.model.requests[0].tools)


@pytest.mark.slow
def test_one_open_session_serves_many_turns_under_ainvoke(client):
    async def talk():
        async with client.session("library") as session:
            (shelves,) = [each for each in await load_mcp_tools(session) if each.name == "shelf_numbers"]
            graph = team([shelves], *[call("shelf_numbers"), lambda request: request.last] * 2)
            return [reply(await graph.ainvoke(says("Shelves?"), on())) for _ in range(2)]

    assert asyncio.run(talk()) == ["101\n102"] * 2


@pytest.mark.slow
def test_a_name_that_providers_refuse_is_an_error_and_a_renamed_copy_works(run, tools):
    with pytest.raises(BuildError, match=r"'catalogue\.size' is not valid"):
        worker(tools=[tools["catalogue.size"]])
    renamed = tools["catalogue.size"].model_copy(update={"name": "size", "description": "Count the books."})
    agent = worker(call("size"), "Done.", tools=[renamed])
    delegated(run, agent)
    assert seen_by(agent) == ["52000"]


@pytest.mark.slow
def test_advice_believes_what_the_server_says_about_writing(tools):
    reads = tools["late_fee"].model_copy(update={"name": "charge", "description": "Charge for a late return."})
    writes = tools["lend"].model_copy(update={"args_schema": {"type": "object", "properties": {}}})
    (advice,) = advise(team([reads, writes]).builder.agent)
    assert advice.about == "supervisor/lend" and "MCP server says" in advice.finding


def test_a_langchain_tool_s_list_of_texts_is_not_run_together(run):
    @tool
    def rooms() -> list[str]:
        """List the rooms."""
        return ["101", "102"]

    agent = worker(call("rooms"), "Done.", tools=[rooms])
    delegated(run, agent)
    assert '["101","102"]' in told(agent.model)


def test_an_action_whose_schema_lists_no_properties_runs(run):
    bare = StructuredTool(name="ring", description="Ring.", args_schema={"type": "object"}, func=lambda: "Rang.")
    agent = worker(call("ring"), "Done.", tools=[action(bare)])
    delegated(run, agent)
    assert seen_by(agent) == ["Rang."]


@pytest.mark.slow
def test_an_error_from_a_remote_action_is_an_unknown_outcome(run, tools, folder, database_url):
    model = ScriptedModel(call("renew", book_id=4410), call("renew", book_id=4410), "Renewed.")
    with open_checkpointer(database_url) as store:
        graph = supervisor([action(tools["renew"])], model=model, instructions="Serve.", checkpointer=store)
        (folder / "renewals").write_text("")
        (asked,) = pending(run(graph, says("Renew 4410."), on()))
        assert "may do it twice" in asked["description"]
        assert "The outcome of renew is unknown" in reply(run(graph, decides("reject"), on()))
    assert (folder / "renewals").read_text() == "4410\n"
