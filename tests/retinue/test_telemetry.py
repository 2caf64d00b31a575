"""Spans, as a collector gets them from the real exporter."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from retinue.telemetry import export_spans
from retinue.web import tokens
from tests.kit.collector import Collector
from tests.kit.endpoint import completion
from tests.kit.traced_turns import SECRET, WAYS

CHAT = "chat ScriptedModel"
SUPERVISOR = "invoke_agent supervisor"


def exported(*arguments, **settings):
    with Collector() as collector:
        settings |= {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "PYTHONPATH": str(Path(__file__).parents[2])}
        done = subprocess.run([sys.executable, *arguments], env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0 and "Failed to detach" not in done.stderr, done.stderr
    return collector


@pytest.fixture(scope="module")
def collector():
    return exported("-m", "tests.kit.traced_turns")


@pytest.fixture(params=WAYS)
def runs(request, collector):
    """The spans directly below the application's own, for a function of `traced_turns`."""
    return lambda play: next(root for root in collector.roots() if root.name == f"{play} {request.param}").children


def test_parallel_subagents_each_hold_their_own_calls_and_a_tools_own_span(runs):
    (turn,) = runs("parallel")
    name, first, *agents, last = turn.outline()
    assert (name, first, last) == (SUPERVISOR, CHAT, CHAT)
    assert sorted(agents) == [[f"invoke_agent {each}", CHAT, ["execute_tool fetch", "GET"], CHAT] for each in "ab"]
    for span in turn.walk():
        if span.name != "GET":
            assert span.attributes["gen_ai.operation.name"] == span.name.split()[0]
            assert span.attributes["gen_ai.conversation.id"] == "t" and not span.failed
        for child in span.children:
            assert span.sent.start_time_unix_nano <= child.sent.start_time_unix_nano
            assert child.sent.end_time_unix_nano <= span.sent.end_time_unix_nano
    (tool,) = turn.named("invoke_agent a")[0].named("execute_tool fetch")
    assert (tool.attributes["gen_ai.tool.name"], tool.attributes["gen_ai.agent.name"]) == ("fetch", "a")


def test_a_chat_span_has_the_usage_and_the_cost(runs):
    (chat,) = runs("billed")[0].children
    assert chat.sent.kind == chat.sent.SPAN_KIND_CLIENT
    expected = {
        "gen_ai.response.model": "big",
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 10,
        "gen_ai.usage.cache_read.input_tokens": 60,
        "gen_ai.usage.cache_creation.input_tokens": 30,
        "gen_ai.usage.reasoning.output_tokens": 4,
        "retinue.usage.cost": 100,
    }
    assert {name: chat.attributes[name] for name in expected} == expected
    assert "retinue.usage.cost" not in runs("parallel")[0].children[0].attributes


def test_every_name_under_gen_ai_is_in_the_conventions(collector):
    from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

    names = {name for root in collector.roots() for span in root.walk() for name in span.attributes}
    assert "gen_ai.provider.name" in names
    assert {name for name in names if name.startswith("gen_ai.")} <= {*map(str, vars(gen_ai_attributes).values())}


def test_a_guard_that_stops_a_call_is_shown_and_the_tool_is_not_said_to_have_run(runs):
    (turn,) = runs("guarded")
    assert turn.outline() == [SUPERVISOR, CHAT, "guard closed", "skip_tool lookup", CHAT]
    facts = turn.children[1].attributes
    names = ("retinue.guard.hook", "retinue.guard.decision", "gen_ai.tool.name")
    assert [facts[name] for name in names] == ["before_call", "deny", "lookup"]


def test_a_tool_name_that_the_model_made_up_is_not_repeated(runs):
    assert runs("made_up")[0].outline() == [SUPERVISOR, CHAT, "guard unknown tool", "skip_tool unknown", CHAT]


def test_an_approval_and_a_review_are_shown_and_a_pause_is_no_error(runs):
    asked, approved, reviewed = runs("approved_and_reviewed")
    assert asked.outline() == [SUPERVISOR, CHAT, ["invoke_agent worker", CHAT, "approval pending"]]
    assert approved.outline() == [
        SUPERVISOR,
        ["invoke_agent worker", "approval approve", ["execute_tool refund", "review waiting"]],
    ]
    assert reviewed.outline() == [SUPERVISOR, "review approve", "execute_tool refund"]
    assert [each.attributes["retinue.status"] for each in (asked, approved)] == ["paused", "replied"]
    assert asked.attributes["retinue.turn.id"] == approved.attributes["retinue.turn.id"]
    assert not any(span.failed for run in (asked, approved, reviewed) for span in run.walk())
    for span in [*asked.named("approval pending"), *approved.named("approval approve")]:
        assert span.attributes["gen_ai.tool.name"] == "refund"
    (waiting,), (decided,) = approved.named("review waiting"), reviewed.named("review approve")
    assert waiting.attributes["retinue.review.id"] == decided.attributes["retinue.review.id"]
    ran = ["retinue.action" in run.named("execute_tool refund")[0].attributes for run in (approved, reviewed)]
    assert ran == [False, True]


def test_a_failure_marks_its_span_with_the_type_of_its_exception(runs):
    survived, failed = (
        [(span.name, span.attributes["error.type"]) for span in run.walk() if span.failed] for run in runs("broken")
    )
    assert survived == [("execute_tool fail", "KeyError"), ("invoke_agent worker", "OSError"), (CHAT, "OSError")]
    assert failed == [(SUPERVISOR, "ModelError"), (CHAT, "ModelError")]


def test_another_frameworks_graph_and_a_pipeline_have_spans(runs):
    assert runs("foreign")[0].outline() == [SUPERVISOR, CHAT, ["invoke_agent other", CHAT, "execute_tool lookup", CHAT]]
    assert runs("piped")[0].outline() == ["invoke_workflow pipeline", ["invoke_agent worker", CHAT]]


def test_a_streams_reader_is_outside_its_span_which_ends_when_the_reader_leaves(runs):
    turn, reader = runs("streamed")
    assert (turn.attributes["retinue.status"], turn.failed, reader.name) == ("cancelled", False, "reader")


def test_no_text_is_sent_unless_it_is_asked_for(collector):
    assert SECRET.encode() not in b"".join(collector.bodies)
    asked = exported("-m", "tests.kit.traced_turns", OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="true")
    spans = [span for root in asked.roots() for span in root.walk()]
    assert {name for span in spans for name, value in span.attributes.items() if SECRET in str(value)} == {
        "gen_ai.input.messages",
        "gen_ai.output.messages",
        "gen_ai.tool.call.arguments",
        "gen_ai.tool.call.result",
        "exception.message",
        "retinue.message",
    }
    assert json.loads(spans[1].attributes["gen_ai.input.messages"]) == [
        {"role": "user", "parts": [{"type": "text", "content": f"Refund $5, {SECRET}."}]}
    ]


def test_the_command_line_exports_by_the_standard_variables_and_sends_no_key(endpoint):
    endpoint.script = [completion("Hello.")]
    collector = exported(
        *("-m", "retinue", "ask", "Hello", "--app", "weather"),
        OPENAI_BASE_URL=endpoint.url.replace("//", f"//ann:{SECRET}@"),
        OPENAI_API_KEY=f"sk-{SECRET}",
        RETINUE_MODEL="qwen",
        OTEL_SERVICE_NAME="desk",
        OTEL_EXPORTER_OTLP_HEADERS="x-team=blue",
    )
    (turn,) = collector.roots()
    assert (turn.outline(), turn.resource["service.name"]) == ([SUPERVISOR, "chat qwen"], "desk")
    facts = turn.children[0].attributes
    assert (facts["gen_ai.provider.name"], facts["server.address"]) == ("openai", "127.0.0.1")
    assert collector.headers[0]["x-team"] == "blue" and SECRET.encode() not in b"".join(collector.bodies)


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_servers_workers_export_and_send_what_waits_when_it_is_stopped(endpoint, workers):
    endpoint.answer = lambda request: completion("Hello.")
    secret = tokens.new_secret()
    command = [sys.executable, "-m", "retinue", "serve", "--app", "weather", "--port", "0", "--workers", workers]
    with Collector() as collector:
        settings = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": "3600000"}
        settings |= {"OPENAI_BASE_URL": endpoint.url, "RETINUE_MODEL": "qwen", "RETINUE_SECRET": secret}
        with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = re.search(r"http://\S+", server.stdout.readline())[0]
                signed = {"Authorization": f"Bearer {tokens.issue(secret, SECRET, 'customer', 3_600)}"}
                for thread in "ab":
                    said = {"id": "1", "text": f"Hello, {SECRET}."}
                    answer = httpx.post(f"{url}api/threads/{thread}/messages", json=said, headers=signed, timeout=300)
                    assert answer.json()["reply"] == "Hello."
            finally:
                server.terminate()
    turns = {turn.attributes["gen_ai.conversation.id"]: turn.outline() for turn in collector.roots()}
    assert turns == {thread: [SUPERVISOR, "chat qwen"] for thread in "ab"}
    assert SECRET.encode() not in b"".join(collector.bodies)


def test_nothing_is_exported_with_no_endpoint_or_where_it_is_switched_off(monkeypatch):
    assert not export_spans()
    with Collector() as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
        for name, value in (("OTEL_SDK_DISABLED", "true"), ("OTEL_TRACES_EXPORTER", "none")):
            with monkeypatch.context() as patch:
                patch.setenv(name, value)
                assert not export_spans()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
        with pytest.warns(UserWarning, match="Set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"):
            assert not export_spans()
