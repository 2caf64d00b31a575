"""The choice between Chat Completions and the Responses API, and the reasoning fields of compatible servers."""

import re
import threading
from pathlib import Path
from typing import get_args

import pytest
from langchain_openai import ChatOpenAI
from openai.types.shared import chat_model

from retinue import Limits, ModelError, default_model, load
from retinue.models import DEFAULT_OPENAI_MODEL
from tests.kit.endpoint import completion, event_stream, streamed, tool_call
from tests.kit.providers import KEY, USE_RESPONSES, calls
from tests.kit.teams import PATIENCE, lookup, team, worker
from tests.kit.turns import on, says

CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"


@pytest.fixture
def settings(monkeypatch, server):
    def set_all(**values):
        for name, value in ({"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": KEY} | values).items():
            monkeypatch.setenv(name, value)

    return set_all


def two_turns(run, server, model):
    server.script += [calls("lookup"), "One.", "Two."]
    graph = team([lookup], model=model)
    assert [run(graph, says("Go."), on())["messages"][-1].text for _ in range(2)] == ["One.", "Two."]
    return server.paths


def test_the_installed_client_knows_the_default_model_and_announces_no_end_to_it():
    deprecated = Path(chat_model.__file__).read_text().partition("Deprecated values")[2]
    assert "gpt-4.1-mini" in re.findall(r'"([\w.-]+)"', deprecated)
    assert DEFAULT_OPENAI_MODEL in set(get_args(chat_model.ChatModel)) - set(re.findall(r'"([\w.-]+)"', deprecated))


@pytest.mark.parametrize("options", [{}, {"model": "any", "reasoning": {"effort": "low"}}])
def test_a_model_objects_own_choice_of_the_responses_api_holds_on_any_host(run, server, options):
    assert two_turns(run, server, server.model("openai", **{"model": "gpt-6-luna"} | options)) == [RESPONSES] * 3


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("provider", ["openai", "azure"])
def test_a_server_that_asks_for_the_responses_api_is_followed_from_then_on(run, server, provider, streaming):
    paths = two_turns(run, server, server.model(provider, model="gpt-5.6-terra", streaming=streaming))
    assert [path.rpartition("/")[2] for path in paths] == ["completions", *["responses"] * 3]
    assert server.broken_rules.pop() == USE_RESPONSES


def test_the_default_model_follows_a_gateway_to_the_responses_api(run, server, settings):
    settings()
    assert two_turns(run, server, default_model()) == [CHAT, *[RESPONSES] * 3]
    assert server.broken_rules.pop() == USE_RESPONSES


def test_a_setting_chooses_the_responses_api(run, server, settings):
    settings(RETINUE_RESPONSES_API="true", RETINUE_MODEL="any")
    assert two_turns(run, server, default_model()) == [RESPONSES] * 3


def test_a_choice_of_chat_completions_is_kept_and_the_error_names_it(server, settings):
    settings(RETINUE_RESPONSES_API="false")
    own = server.model("responses", use_responses_api=False)
    for model, fix in ((default_model(), "RETINUE_RESPONSES_API=true"), (own, "use_responses_api=True")):
        with pytest.raises(ModelError, match=fix):
            team([lookup], model=model).invoke(says("Go."), on())
        assert server.broken_rules.pop() == USE_RESPONSES


def test_a_gateway_with_no_responses_api_serves_a_model_that_langchain_would_send_there(run, endpoint):
    endpoint.script.append(completion("Done."))
    graph = team([lookup], model=endpoint.model(model="gpt-6-luna"))
    assert run(graph, says("Go."), on())["messages"][-1].text == "Done."


def test_a_thread_begun_on_the_responses_api_goes_on_with_chat_completions(run, server):
    server.script += [calls("lookup"), "One.", "Two."]
    old = team([lookup], model=server.model("responses", model="any"))
    run(old, says("Go."), on())
    new = team([lookup], model=server.model("openai", model="any"), checkpointer=old.checkpointer)
    assert run(new, says("Go."), on())["messages"][-1].text == "Two."


def test_a_request_that_hangs_is_sent_again_within_a_ready_applications_deadline(server, settings):
    released = threading.Event()
    server.script += [lambda: released.wait(PATIENCE) and "Late.", "Hello."]
    settings(RETINUE_MODEL="any", RETINUE_TIMEOUT_SECONDS="2")
    assert load("weather", checkpointer=False).invoke(says("Hello"))["messages"][-1].text == "Hello."
    released.set()


def test_the_default_time_out_leaves_room_for_a_second_request(settings):
    settings()
    assert default_model().request_timeout < Limits().subagent_timeout_seconds


def test_another_providers_model_from_the_settings_has_the_time_out_too(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("RETINUE_MODEL", "anthropic:claude-haiku-5-5")
    monkeypatch.setenv("RETINUE_TIMEOUT_SECONDS", "7")
    assert default_model().default_request_timeout == 7


def test_a_server_is_followed_when_it_asks_for_reasoning_that_no_message_has(run, server):
    old = team([], "Hello.")
    run(old, says("Hello"), on())
    server.script += ["One.", "Two."]
    graph = team([lookup], model=server.model("openai", model="kimi"), checkpointer=old.checkpointer)
    assert [run(graph, says("Go."), on())["messages"][-1].text for _ in range(2)] == ["One.", "Two."]
    assert "must be passed back" in server.broken_rules.pop()


@pytest.mark.parametrize("streaming", [False, True])
def test_empty_reasoning_is_sent_back_and_a_relayed_reply_gets_some(endpoint, streaming):
    script = [
        completion(calls=[tool_call("worker", request="Go.", final=True)], reasoning_content=""),
        completion("Hi."),
    ]
    endpoint.script += map(streamed, script) if streaming else script
    graph = team([worker("Shipped.")], model=endpoint.model(streaming=streaming))
    for _ in range(2):
        graph.invoke(says("Go."), on())
    sent = [each for each in endpoint.requests[1]["messages"] if each["role"] == "assistant"]
    assert [each["reasoning_content"] for each in sent] == ["", ""]


@pytest.mark.parametrize("streaming", [False, True])
def test_reasoning_and_its_details_are_sent_back_as_they_came(endpoint, streaming):
    common = {"format": "anthropic-claude-v1", "index": 0}
    thought, sealed = {"type": "reasoning.text", **common}, {"type": "reasoning.encrypted", "data": "x", **common}
    details, call = [thought | {"text": "Look it up.", "signature": "s"}, sealed], tool_call("lookup")
    deltas = [
        {"role": "assistant", "reasoning": "Look ", "reasoning_details": [thought | {"text": "Look "}]},
        {"reasoning": "it up.", "reasoning_details": [thought | {"text": "it up."}]},
        {"reasoning_details": [thought | {"signature": "s"}, sealed], "tool_calls": [call]},
    ]
    if streaming:
        ending = {"delta": {}, "finish_reason": "tool_calls"}
        endpoint.script += [event_stream(*({"delta": each} for each in deltas), ending), streamed(completion("Done."))]
    else:
        endpoint.script += [
            completion(None, [call], reasoning="Look it up.", reasoning_details=details),
            completion("Done."),
        ]
    team([lookup], model=endpoint.model(streaming=streaming)).invoke(says("Go."), on())
    sent = endpoint.requests[1]["messages"][-2]
    assert (sent["reasoning"], sent["reasoning_details"]) == ("Look it up.", details)


def test_a_server_that_rejects_the_reasoning_that_it_gave_is_not_sent_it_again(endpoint):
    rejection = {"status": 400, "body": {"error": {"message": "property 'reasoning' is unsupported"}}}
    endpoint.script += [completion("Hi.", reasoning="Hm."), rejection, *[completion("Hi.", reasoning="Hm.")] * 2]
    graph = team([], model=endpoint.model())
    for _ in range(3):
        graph.invoke(says("Go."), on())
    assert ["Hm." in str(request) for request in endpoint.requests] == [False, True, False, False]


def test_a_finish_reason_that_comes_twice_in_a_stream_still_counts(endpoint):
    ending = {"delta": {}, "finish_reason": "length"}
    endpoint.script.append(event_stream({"delta": {"role": "assistant", "content": "It is"}}, ending, ending))
    assert "incomplete" in team([], model=endpoint.model(streaming=True)).invoke(says("Go."), on())["messages"][-1].text


def test_a_subclass_of_chat_openai_keeps_its_own_behaviour_and_gets_the_same_care(endpoint):
    class Signing(ChatOpenAI):
        team_name: str

        def _create_chat_result(self, response, generation_info=None):
            response.choices[0].message.content += f" ({self.team_name})"
            return super()._create_chat_result(response, generation_info)

    endpoint.script += [completion("One.", reasoning="Hm."), completion("Two.")]
    graph = team([], model=Signing(model="a", base_url=endpoint.url, api_key=KEY, team_name="Desk"))
    assert [graph.invoke(says("Go."), on())["messages"][-1].text for _ in range(2)] == ["One. (Desk)", "Two. (Desk)"]
    assert endpoint.requests[1]["messages"][-2]["reasoning"] == "Hm."
