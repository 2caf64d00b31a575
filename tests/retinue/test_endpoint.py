"""What providers do, played to a caller's own plain `ChatOpenAI` by a server that refuses a broken history."""

import json
import socket
import threading
from typing import Annotated

import pytest
from langchain_core.tools import StructuredTool
from pydantic import Field

from retinue import Limits, ModelError, Result, SubAgent, usage
from tests.kit.endpoint import completion, event_stream, streamed, tool_call
from tests.kit.teams import PATIENCE, delegated, lookup, refund_tool, results, returns, team
from tests.kit.turns import on, outside, reply, says

DONE = completion("Done.")
REFUND = says("Refund $12 or $120.")


@pytest.fixture(params=["whole", "streamed"])
def serve(request, endpoint):
    """`serve(*replies)` scripts the server and returns a model that talks to it."""
    streaming = request.param == "streamed"

    def serve(*replies, **options):
        endpoint.script += map(streamed, replies) if streaming else replies
        return endpoint.model(streaming=streaming, **options)

    return serve


def raw_call(name="refund", call_id="call_1", **function):
    return {"id": call_id, "type": "function", "function": {"name": name, **function}}


def error(status, message, **fields):
    return {"status": status, "body": {"error": {"message": message, **fields}}}


def served_by(model):
    return SubAgent("worker", "Use for work.", "Work.", model=model)


def test_cut_off_or_malformed_arguments_never_run_and_leave_a_clean_history(run, serve):
    paid = []
    model = serve(
        completion(calls=[raw_call(arguments='{"amount": 12')], finish="length"),
        completion(calls=[raw_call(arguments='{"amount": 12')]),
        completion(
            calls=[
                raw_call(arguments="[12]"),
                raw_call(arguments='{"amount": 12}{"amount": 120}'),
                raw_call("re fund", arguments='{"amount": 12}'),
            ]
        ),
        completion(calls=[tool_call("refund", amount=120)]),
        DONE,
    )
    state = run(team([refund_tool(paid)], model=model), REFUND, on())
    assert paid == [120]
    assert [json.loads(each)["status"] for each in returns(state["messages"])[:-1]] == ["failed"] * 5


def test_malformed_arguments_are_tried_a_bounded_number_of_times(run, serve, endpoint):
    model = serve(*[completion(calls=[raw_call(arguments="amount=12")])] * 5)
    assert "limit of steps" in reply(run(team([refund_tool([])], model=model), REFUND, on()))
    assert len(endpoint.requests) == 3


def test_a_stream_that_ends_with_no_finish_reason_is_an_error(run, endpoint):
    paid = []
    endpoint.script.append(
        event_stream({"delta": {"role": "assistant", "tool_calls": [tool_call("refund", amount=12)]}})
    )
    with pytest.raises(ModelError, match="finish"):
        run(team([refund_tool(paid)], model=endpoint.model(streaming=True)), REFUND, on())
    assert paid == []


def test_a_graph_that_streams_its_tokens_is_guarded_in_the_same_way(endpoint):
    paid = []
    endpoint.script += map(streamed, [completion(calls=[raw_call(arguments='{"amount": 12')]), DONE])
    chunks = list(team([refund_tool(paid)], model=endpoint.model()).stream(REFUND, on(), stream_mode="messages"))
    shown = "".join(chunk.text for chunk, _ in chunks if chunk.type != "tool")
    assert shown == "Done.\n\nrefund did not run: its arguments were not accepted."
    assert paid == []


def test_streamed_calls_that_come_whole_with_no_index_each_run(run, endpoint):
    paid = []
    calls = [{"delta": {"role": "assistant", "tool_calls": [tool_call("refund", amount=each)]}} for each in (12, 120)]
    endpoint.script += [event_stream(*calls, {"delta": {}, "finish_reason": "stop"}), streamed(DONE)]
    run(team([refund_tool(paid)], model=endpoint.model(streaming=True)), REFUND, on())
    assert sorted(paid) == [12, 120]


def test_a_server_that_never_answers_meets_a_deadline(run, endpoint):
    released = threading.Event()
    endpoint.answer = lambda request: released.wait(PATIENCE) and DONE
    agent = SubAgent("worker", "Use.", "", model=endpoint.model(), limits=Limits(subagent_timeout_seconds=0.1))
    assert "timed out" in delegated(run, agent)[0].message
    released.set()


def test_call_ids_that_are_empty_null_duplicated_or_reused_are_replaced(run, serve):
    calls = [
        raw_call("lookup", each, arguments=f'{{"order_id": "{n}"}}') for n, each in enumerate(["", None, "a", "a"])
    ]
    graph = team([lookup], model=serve(*[completion(calls=calls), DONE] * 2))
    run(graph, says("Go."), on())
    state = run(graph, says("Again."), on())
    assert [json.loads(each)["order_id"] for each in returns(state["messages"])] == list("01230123")
    assert [message.text for message in state["messages"]].count("Done.") == 2


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_arguments_that_are_missing_an_object_or_encoded_twice_are_accepted(run, serve):
    forms = [{}, {"arguments": None}, {"arguments": ""}, {"arguments": {"order_id": "1"}}]
    forms.append({"arguments": json.dumps('{"order_id": "2"}')})
    model = serve(completion(calls=[raw_call("lookup", f"c{n}", **form) for n, form in enumerate(forms)]), DONE)
    state = run(team([lookup], model=model), says("Go."), on())
    assert [json.loads(each)["order_id"] for each in returns(state["messages"])] == ["9527"] * 3 + ["1", "2"]


def test_a_refusal_or_a_content_filter_is_a_failed_result_that_says_so(run, serve):
    model = serve(completion(refusal="No."), completion("It is", finish="content_filter"), completion(refusal="No."))
    for _ in ("refusal", "filter"):
        result, _ = delegated(run, served_by(model))
        assert (result.status, "refused" in result.message) == ("failed", True)
    assert "refused" in reply(run(team([], model=model), says("Go."), on()))


def test_an_answer_cut_at_the_providers_token_limit_is_marked(run, serve):
    assert delegated(run, served_by(serve(completion("It is", finish="length"))))[0].truncated


def test_usage_is_asked_for_or_else_estimated_by_script_and_marked(run, serve, endpoint):
    graph = team([], model=serve(DONE, completion("好" * 1000, usage=None)))
    run(graph, says("Go."), on("billed"))
    run(graph, says("Go."), on("unbilled"))
    assert (usage(graph, "billed").total_tokens, usage(graph, "billed").estimated) == (110, False)
    assert usage(graph, "unbilled").estimated
    assert 1000 <= usage(graph, "unbilled").output_tokens < 1100
    assert not endpoint.requests[0]["stream"] or endpoint.requests[0]["stream_options"] == {"include_usage": True}


def test_thinking_is_neither_shown_nor_parsed(run, serve):
    thought = f"```json\n{Result.failed('No.').to_json()}\n```"
    model = serve(completion(f"<think>{thought}</think>\nShipped."), completion(f"{thought}</think>Hello."))
    assert delegated(run, served_by(model))[0] == Result.success("Shipped.")
    assert reply(run(team([], model=model), says("Hello"), on())) == "Hello."


def test_reasoning_and_thought_signatures_are_sent_back(run, serve, endpoint):
    signed = tool_call("lookup") | {"extra_content": {"google": {"thought_signature": "abc"}}}
    run(team([lookup], model=serve(completion(calls=[signed], reasoning_content="Look."), DONE)), says("Go."), on())
    sent = endpoint.requests[1]["messages"][-2]
    assert (sent["reasoning_content"], sent["tool_calls"][0]["extra_content"]) == ("Look.", signed["extra_content"])


def test_typed_output_needs_no_option_that_some_providers_reject(run, endpoint):
    endpoint.script.append(completion(Result.failed("No.").to_json()))
    delegated(run, SubAgent("worker", "Use.", "", [lookup], output=Result, model=endpoint.model()))
    assert endpoint.requests[0].keys() == {"model", "messages", "tools", "stream"}


def test_a_pattern_that_llama_cpp_cannot_compile_is_described_and_still_enforced(run, endpoint):
    def track(pattern: Annotated[str, Field(pattern=r"^\d+$")], code: Annotated[str, Field(pattern="^[A-Z]$")]):
        """Track."""

    endpoint.script += [completion(calls=[tool_call("track", pattern="x", code="A")]), DONE]
    assert results(run(team([track], model=endpoint.model()), says("Go."), on()))[0].status == "failed"
    assert endpoint.requests[0]["tools"][0]["function"]["parameters"]["properties"] == {
        "pattern": {"type": "string", "description": r"Pattern: ^\d+$"},
        "code": {"type": "string", "pattern": "^[A-Z]$"},
    }


def test_an_overflow_is_trimmed_and_sent_once_more(run, serve, endpoint):
    overflow = error(400, "Too much.", code="context_length_exceeded")
    looks_up = completion(calls=[raw_call("lookup", arguments="{}")])
    graph = team([lookup], model=serve(looks_up, DONE, overflow, looks_up, DONE, overflow, overflow))
    run(graph, says("First."), on())
    assert reply(run(graph, says("Second."), on())) == "Done."
    assert [each["content"] for each in endpoint.requests[3]["messages"][1:]] == ["Second."]
    with pytest.raises(ModelError, match="even trimmed"):
        run(graph, says("Third."), on())


def test_429_and_5xx_are_retried_by_the_client(run, serve):
    model = serve(error(429, "Slow down."), error(503, "Busy."), DONE)
    assert reply(run(team([], model=model), says("Go."), on())) == "Done."


@pytest.mark.parametrize(
    ("failure", "named"),
    [
        (error(401, "Incorrect key: sk-loopback-key"), "OPENAI_API_KEY"),
        (error(404, "No such model."), "RETINUE_MODEL"),
        (error(500, "Broken for\nsk-loopback-key"), "RETINUE_MODEL"),
        (error(200, "Upstream failed."), "RETINUE_MODEL"),
    ],
    ids=[401, 404, 500, 200],
)
def test_a_providers_error_is_one_line_that_names_a_setting_and_the_thread_stays_usable(run, serve, failure, named):
    graph = team([], model=serve(failure, DONE, max_retries=0))
    with pytest.raises(ModelError, match=named) as raised:
        run(graph, says("Go."), on())
    assert "\n" not in str(raised.value)
    assert "sk-loopback-key" not in str(raised.value)
    assert reply(run(graph, says("Again."), on())) == "Done."


def test_an_error_in_the_middle_of_a_stream_is_a_provider_error(run, endpoint):
    endpoint.script.append(event_stream({"delta": {"content": "It is"}}, {"error": {"message": "Upstream failed."}}))
    with pytest.raises(ModelError, match="Upstream failed"):
        run(team([], model=endpoint.model(streaming=True)), says("Go."), on())


def test_a_server_that_cannot_be_reached_names_the_setting_at_any_level(run, endpoint):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        model = endpoint.model(base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1", max_retries=0)
        with pytest.raises(ModelError, match=r"cannot be reached.*OPENAI_BASE_URL"):
            run(team([], model=model), says("Go."), on())
        assert "OPENAI_BASE_URL" in delegated(run, served_by(model))[0].message


def test_a_callers_model_that_switched_to_the_responses_api_names_the_fix(run, endpoint):
    with pytest.raises(ModelError, match="use_responses_api=False"):
        run(team([], model=endpoint.model(model="gpt-5-pro")), says("Go."), on())


RECORDINGS = [
    "cerebras-qwen",
    "deepseek-reasoning-parallel",
    "gemini-empty-call-id",
    "groq-400-then-retry",
    "mistral-tool-call",
    "ollama-tool-output",
    "openai-streamed",
    "openai-tool-calls",
    "openrouter-no-arguments",
    "openrouter-tool-call",
]


def whole(recorded):
    """A recorded reply's text, calls and tokens, read without LangChain."""
    if isinstance(body := recorded["body"], dict):
        message = body["choices"][0]["message"]
        calls = [(c["function"]["name"], c["function"].get("arguments", "{}")) for c in message.get("tool_calls") or ()]
        return message.get("content"), calls, body["usage"]["total_tokens"]
    chunks = [json.loads(line[6:]) for line in body.splitlines() if line.startswith("data: {")]
    deltas = [choice["delta"] for chunk in chunks for choice in chunk["choices"]]
    pieces = [call["function"] for delta in deltas for call in delta.get("tool_calls", ())]
    calls = [(pieces[0]["name"], "".join(piece["arguments"] for piece in pieces))] if pieces else []
    return "".join(delta.get("content") or "" for delta in deltas), calls, chunks[-1]["usage"]["total_tokens"]


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recorded_conversation_runs_its_calls_gives_its_replies_and_matches_its_bill(run, serve, endpoint, name):
    recorded = json.loads(outside(f"providers/{name}.json").read_bytes())
    if whole(recorded[-1])[1]:
        recorded.append(streamed(DONE) if isinstance(recorded[-1]["body"], str) else DONE)
    answered = [whole(each) for each in recorded if each["status"] == 200]
    expected = [(tool, json.loads(arguments)) for _, calls, _ in answered for tool, arguments in calls]
    ran = []

    def stub(tool):
        def run(**arguments):
            ran.append((tool, arguments))
            return "Fine."

        return StructuredTool(
            name=tool, description="Stub.", args_schema={"type": "object", "properties": {}}, func=run
        )

    model = serve(*recorded)
    model.streaming |= isinstance(recorded[0]["body"], str)
    graph = team([stub(tool) for tool in dict(expected)], model=model, grounding="off")
    for text in [text for text, calls, _ in answered if not calls]:
        assert reply(run(graph, says("Go."), on())) == text.strip()
    assert sorted(ran) == sorted(expected)
    assert usage(graph, "t").total_tokens == sum(tokens for _, _, tokens in answered)
    assert not endpoint.script
