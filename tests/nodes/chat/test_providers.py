"""Each provider's real client, against a server that enforces the provider's rules and plays a script."""

import json
import logging
import operator
import socket
import traceback
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retinue import Guard, Limits, ModelError, SubAgent, Verdict, transcript, usage
from retinue.nodes.chat.replies import clean_reply
from retinue.testing import ScriptedModel
from tests.kit.providers import FORBIDDEN, KEY, PROVIDERS, Fail, Say, calls, is_old_google_client
from tests.kit.teams import ask, lookup, refund_tool, results, team, worker
from tests.kit.turns import on, says

LOOKS_UP = calls("lookup", order_id="9527")
REFUND = ("refund", {"amount": 12})
CUT_OFF = [
    ("openai", "length"),
    ("responses", "max_output_tokens"),
    ("responses", "reasoning_deadline_exceeded"),
    ("azure", "length"),
    ("deepseek", "insufficient_system_resource"),
    ("anthropic", "max_tokens"),
    ("anthropic", "model_context_window_exceeded"),
    ("anthropic", "pause_turn"),
    ("google", "MAX_TOKENS"),
    ("google", "(none)"),
    ("ollama", "length"),
    ("ollama", "(none)"),
]
FILTERED = [
    ("openai", "content_filter"),
    ("responses", "content_filter"),
    ("responses", "refusal"),
    ("azure", "content_filter"),
    ("deepseek", "content_filter"),
    ("anthropic", "refusal"),
    ("google", "SAFETY"),
    ("google", "RECITATION"),
    ("google", "PROHIBITED_CONTENT"),
]


@pytest.fixture(params=["whole", "streamed"])
def turn(request):
    """`turn(graph, text)` gives the reply. In a stream of messages, LangChain has the client stream too."""

    def turn(graph, text):
        if request.param == "whole":
            return graph.invoke(says(text), on())["messages"][-1].text
        list(graph.stream(says(text), on(), stream_mode="messages"))
        return graph.get_state(on()).values["messages"][-1].text

    return turn


def summed(model):
    return reduce(operator.add, model.stream("Go."))


class Editor(Guard):
    def on_answer(self, text, context):
        return Verdict.retry("Be polite.") if "Rude" in text else text.replace("secret", "***")


@pytest.mark.parametrize("output_version", [None, "v1"])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_thread_with_a_relay_a_repair_an_edit_and_a_moved_window_breaks_no_rule(
    server, turn, provider, output_version
):
    model = server.model(provider, output_version=output_version)
    tools = [lookup, worker("Shipped." * 20, repeat=True)]
    graph = team(tools, model=model, guards=[Editor()], limits=Limits(history_tokens=300))
    for _ in range(3):
        server.script += [LOOKS_UP, "It is 89.9.", calls("worker", request="Go.", final=True)]
        server.script += ["Rude.", LOOKS_UP, "Kind.", "A secret."]
        replies = [turn(graph, text) for text in ("Order 9527?", "And then?", "Well?", "Tell me.")]
        assert replies == ["It is 89.9.", "Shipped." * 20, "Kind.", "A ***."]
    assert "recall" in json.dumps(server.requests[-1]["tools"])


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_round_of_calls_works_under_ainvoke_and_is_billed(server, run, request, provider):
    if provider == "google" and is_old_google_client() and "ainvoke" in request.node.name.partition("[")[2]:
        pytest.skip("This version of Google's client is async only over gRPC.")
    server.script += [Say("One moment.", [("lookup", {"order_id": "1"}), ("lookup", {"order_id": "2"})]), "Done."]
    graph = team([lookup], model=server.model(provider))
    assert run(graph, says("Orders 1 and 2?"), on())["messages"][-1].text == "Done."
    assert (usage(graph, "t").total_tokens, usage(graph, "t").estimated) == (220, False)


@pytest.mark.parametrize(("provider", "ending"), CUT_OFF)
def test_a_reply_that_was_cut_off_is_marked_and_runs_no_action(server, turn, provider, ending):
    paid = []
    server.script += [Say(calls=[REFUND], ending=ending), Say("You can return it unless", ending=ending), "Hello."]
    graph = team([refund_tool(paid)], model=server.model(provider))
    assert "This answer is incomplete" in turn(graph, "Refund 12.")
    assert (paid, turn(graph, "Hello")) == ([], "Hello.")


@pytest.mark.parametrize(("provider", "ending"), FILTERED)
def test_a_reply_that_was_filtered_is_not_shown_and_runs_no_action(server, turn, provider, ending):
    paid = []
    server.script += ["Hello.", Say("Here is how", [REFUND], ending), "Hello."]
    graph = team([refund_tool(paid)], model=server.model(provider))
    turn(graph, "Hello")
    assert turn(graph, "Refund 12.").startswith("The model refused")
    assert (paid, turn(graph, "Hello")) == ([], "Hello.")


@pytest.mark.parametrize(("provider", "ending"), [each for each in CUT_OFF + FILTERED if each[1] != "(none)"])
def test_the_sum_of_a_streams_chunks_ends_as_the_whole_reply_does(server, provider, ending):
    server.script.append(Say("It is", [REFUND], ending))
    reply = clean_reply(summed(server.model(provider)), [])
    assert (reply.cut_off, reply.refused) == ((provider, ending) in CUT_OFF, (provider, ending) in FILTERED)
    assert all(call["id"] in reply.unreadable for call in reply.message.tool_calls)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_reply_is_sent_back_with_its_reasoning(server, turn, provider):
    server.script += ["First.", "Second."]
    graph = team([lookup], model=server.model(provider))
    assert [turn(graph, "Go."), turn(graph, "Again.")] == ["First.", "Second."]
    sign = {"responses": "rs_", "deepseek": "Hm.", "anthropic": "Hm.", "ollama": "Hm."}.get(provider, "First.")
    assert sign in json.dumps(server.requests[1])


@pytest.mark.parametrize("provider", ["openai", "responses", "azure", "deepseek", "anthropic"])
def test_streamed_arguments_that_break_off_are_not_completed_by_guessing(server, provider):
    paid, broken = [], Say(calls=[("refund", '{"amount": 12')])
    server.script += [broken, broken, "Sorry."]
    assert clean_reply(summed(server.model(provider)), []).unreadable
    team([refund_tool(paid)], model=server.model(provider, streaming=True)).invoke(says("Refund 12 or 120."), on())
    assert paid == []


@pytest.mark.parametrize("provider", ["openai", "responses", "azure", "deepseek", "anthropic"])
def test_a_stream_that_ends_with_no_reason_is_an_error(server, provider):
    paid = []
    server.script.append(Say(calls=[REFUND], ending="(none)"))
    with pytest.raises(ModelError):
        team([refund_tool(paid)], model=server.model(provider, streaming=True)).invoke(says("Refund 12."), on())
    assert paid == []


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_call_id_that_comes_again_is_replaced_in_the_blocks_too(server, turn, provider):
    server.script += [Say(calls=LOOKS_UP.calls, call_id="same"), "Done."] * 2
    graph = team([lookup], model=server.model(provider))
    assert [turn(graph, "Order 9527?") for _ in range(2)] == ["Done."] * 2


def test_a_call_that_gemini_could_not_parse_is_asked_for_once_more(server, turn):
    server.script += [Say(ending="MALFORMED_FUNCTION_CALL"), "Done."]
    assert turn(team([lookup], model=server.model("google")), "Go.") == "Done."


def thinking_in(request):
    return json.dumps(request).count('"signature"')


def test_claudes_thinking_is_sent_back_for_as_long_as_its_prefix_stands(server, turn):
    server.script += [LOOKS_UP, "One.", "Rude.", "Two.", LOOKS_UP, "Three."]
    graph = team([lookup], model=server.model("anthropic"), guards=[Editor()])
    for _ in range(3):
        turn(graph, "Order 9527?")
    # The thinking behind "Two." followed a repair that is gone.
    assert [thinking_in(request) for request in server.requests] == [0, 1, 2, 2, 2, 3]


def test_a_subagent_that_remembers_sends_no_thinking_that_has_lost_its_prefix(server, turn):
    model, limits = server.model("anthropic"), Limits(history_tokens=120)
    agent = SubAgent("worker", "Use.", "", [lookup], model=model, memory=True, limits=limits)
    graph = team([agent], ask(final=True), repeat=True)
    server.script += [LOOKS_UP, "Done."] * 5
    assert [turn(graph, "Order 9527?") for _ in range(5)] == ["Done."] * 5


def test_a_thread_outlives_new_instructions(server, turn):
    server.script += ["One.", "Two."]
    old = team([lookup], model=server.model("anthropic"))
    turn(old, "Hello")
    new = team([lookup], model=server.model("anthropic"), instructions="New.", checkpointer=old.checkpointer)
    assert turn(new, "Hello") == "Two."


def test_where_a_server_rejects_or_demands_thinking_all_the_same_it_gets_its_way(server, turn):
    server.script += ["Rude.", LOOKS_UP, Fail(400, "Expected `thinking` or `redacted_thinking`, but found `tool_use`")]
    server.script += ["One.", "Two.", Fail(400, "Invalid `signature` in `thinking` block"), "Three."]
    graph = team([lookup], model=server.model("anthropic"), guards=[Editor()])
    assert [turn(graph, "Order 9527?") for _ in range(3)] == ["One.", "Two.", "Three."]
    assert "bound to a different conversation" in server.broken_rules.pop()
    assert thinking_in(server.requests[-1]) == 0


@settings(max_examples=10)
@given(st.lists(st.sampled_from(PROVIDERS), min_size=2, max_size=5))
def test_a_thread_can_move_between_any_providers(server, providers):
    checkpointer = team([]).checkpointer
    for provider in providers:
        server.script += [LOOKS_UP, "Done."]
        graph = team([lookup], model=server.model(provider), checkpointer=checkpointer)
        assert graph.invoke(says("Order 9527?"), on())["messages"][-1].text == "Done."
    assert not server.broken_rules


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_message_that_the_filter_rejects_costs_one_turn_and_no_other_message(server, turn, provider):
    server.script += ["Hello, Ann.", "Yes.", "Bye."]
    graph = team([lookup], model=server.model(provider))
    turn(graph, "I am Ann.")
    assert turn(graph, f"Say {FORBIDDEN}.").startswith("The model refused")
    asked = len(server.requests)
    assert [turn(graph, "Still there?"), turn(graph, "Bye.")] == ["Yes.", "Bye."]
    assert len(server.requests) == asked + 2
    assert "I am Ann." in json.dumps(server.requests[-1])


def test_a_tools_result_that_the_filter_rejects_costs_one_turn(server, turn):
    def read() -> str:
        """Read."""
        return FORBIDDEN

    server.script += [calls("read"), "Yes."]
    graph = team([read], model=server.model("deepseek"))
    assert turn(graph, "Read the page.").startswith("The model refused")
    assert turn(graph, "Still there?") == "Yes."
    assert "Read the page." in json.dumps(server.requests[-1])


def test_a_relayed_reply_that_the_filter_rejects_costs_no_turn(server, turn):
    server.script += ["Hello, Ann.", calls("worker", request="Go.", final=True), "Yes.", "Bye."]
    graph = team([worker(FORBIDDEN)], model=server.model("openai"))
    assert [turn(graph, text) for text in ("I am Ann.", "Go.", "There?", "Bye.")][1:] == [FORBIDDEN, "Yes.", "Bye."]
    assert "I am Ann." in json.dumps(server.requests[-1])


def test_an_old_message_that_a_new_models_filter_rejects_costs_no_turn(server, turn):
    old = team([], "Fine.", repeat=True)
    for text in (FORBIDDEN, "Hello", "Hello"):
        turn(old, text)
    server.script.append("Yes.")
    assert turn(team([], model=server.model("openai"), checkpointer=old.checkpointer), "There?") == "Yes."


def test_a_subagent_forgets_a_request_that_the_filter_rejected(server):
    server.script.append("Fine.")
    agent = SubAgent("worker", "Use.", "", model=server.model("openai"), memory=True)
    graph = team([agent], ask(request=FORBIDDEN), "Sorry.", ask(), "Done.")
    graph.invoke(says("Go."), on())
    assert [each.status for each in results(graph.invoke(says("Go."), on()))] == ["failed", "success"]
    assert len(server.requests) == 2


def test_a_turn_that_claude_refused_is_not_sent_again(server, turn):
    server.script += [Say(ending="refusal"), "Hello."]
    graph = team([], model=server.model("anthropic"))
    turn(graph, "Something harmful.")
    assert turn(graph, "Hello") == "Hello."
    assert "harmful" not in json.dumps(server.requests[-1])


@pytest.mark.parametrize(
    "failure",
    [
        Fail(400, "Content Exists Risk"),
        Fail(400, "Input data may contain inappropriate content.", "data_inspection_failed"),
        Fail(400, "The request was rejected because it was considered high risk"),
        Fail(400, "系统检测到输入或生成内容可能包含不安全或敏感内容", "1301"),
        Fail(
            400, "Invalid prompt: your prompt was flagged as potentially violating our usage policy.", "invalid_prompt"
        ),
        Fail(403, "Content violates usage guidelines."),
    ],
    ids=["deepseek", "qwen", "kimi", "glm", "openai", "xai"],
)
def test_each_providers_words_for_its_filter_are_known(server, failure):
    server.script.append(failure)
    state = team([], model=server.model("openai")).invoke(says("Go."), on())
    assert state["messages"][-1].text.startswith("The model refused")


@pytest.mark.parametrize(
    ("provider", "failure"),
    [
        ("openai", Fail(400, "InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]")),
        ("openai", Fail(400, "Invalid request: Your request exceeded model token limit: 262144")),
        ("openai", Fail(400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens.")),
        ("openai", Fail(400, "Prompt exceeds max length", "1261")),
        ("openai", Fail(413, "Request Entity Too Large")),
        ("responses", Fail(400, "Your input exceeds the context window of this model.")),
        ("deepseek", Fail(400, "This model's maximum context length is 131072 tokens.")),
        ("anthropic", Fail(400, "prompt is too long: 213462 tokens > 200000 maximum")),
        ("anthropic", Fail(400, "input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000")),
        (
            "google",
            Fail(400, "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)."),
        ),
        ("ollama", Fail(400, "the input length exceeds the context length")),
    ],
)
def test_an_overflow_is_trimmed_and_sent_once_more(server, turn, provider, failure):
    server.script += ["One.", failure, "Two."]
    graph = team([], model=server.model(provider))
    assert [turn(graph, "First."), turn(graph, "Second.")] == ["One.", "Two."]
    assert "First." not in json.dumps(server.requests[-1])


def test_a_rate_limit_is_no_overflow(server):
    server.script.append(Fail(429, "Too many tokens, please wait before trying again."))
    with pytest.raises(ModelError, match="please wait"):
        team([], model=server.model("openai")).invoke(says("Go."), on())


@pytest.mark.parametrize("status", [403, 404, 400])
@pytest.mark.parametrize(
    ("provider", "key"),
    [
        ("azure", "AZURE_OPENAI_API_KEY"),
        ("deepseek", "DEEPSEEK_API_KEY"),
        ("anthropic", "ANTHROPIC_API_KEY"),
        ("google", "GOOGLE_API_KEY"),
        ("ollama", "credentials"),
    ],
)
def test_an_error_names_its_own_providers_settings_and_has_a_cause_with_no_key(server, caplog, provider, key, status):
    server.script.append(Fail(status, "No." if provider == "ollama" else f"No, {KEY}."))
    graph = team([], model=server.model(provider))
    with caplog.at_level(logging.WARNING, "retinue"), pytest.raises(ModelError) as raised:
        graph.invoke(says("Go."), on())
    said = str(raised.value)
    assert {403: key, 404: "has no model '", 400: "No"}[status] in said
    assert not any(other in said for other in (" OPENAI_", "RETINUE_", "\n"))
    assert "No" in str(raised.value.__cause__) and not isinstance(raised.value.__cause__, ModelError)
    assert KEY not in "".join([*traceback.format_exception(raised.value), caplog.text, str(transcript(graph, "t"))])


@pytest.mark.parametrize("provider", ["deepseek", "anthropic", "ollama"])
def test_a_server_that_cannot_be_reached_is_said_to_be_so(server, turn, provider):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        model = server.model(provider, base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(ModelError, match=r"cannot be reached.*base_url"):
            turn(team([], model=model), "Go.")


def test_an_error_of_the_applications_own_model_class_is_raised_as_it_is():
    with pytest.raises(KeyError):
        team([], model=ScriptedModel(KeyError("bug"))).invoke(says("Go."), on())
