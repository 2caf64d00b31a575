"""One table of models, through LangChain's `create_agent` and through Retinue."""

import openai
import pytest
from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_core.language_models import FakeListChatModel, FakeListLLM
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import ConfigurableField

from retinue import BuildError, EmbeddedModel, ModelError, Result, SubAgent
from tests.kit.providers import KEY, Fail, calls
from tests.kit.teams import ask, lookup, team
from tests.kit.turns import on, says

DOWN = Fail(500, "Down.")
ROUND = [calls("lookup", order_id="9527"), "It is 89.9."]
QUICKLY = {"wait_exponential_jitter": False}


@pytest.fixture(autouse=True)
def every_name_means_the_loopback_server(server, monkeypatch):
    urls = {"OPENAI_BASE_URL": "/v1", "DEEPSEEK_API_BASE": "/v1", "ANTHROPIC_BASE_URL": "", "OLLAMA_HOST": ""}
    for name, path in urls.items():
        monkeypatch.setenv(name, server.url + path)
    for name in ("OPENAI_API_KEY", "DEEPSEEK_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, KEY)


def as_supervisor(model):
    return team([lookup], model=model)


def as_subagent(model):
    return team([SubAgent("worker", "Use.", "", [lookup], model=model)], ask(request="Order 9527?", final=True))


def play(run, server, graph, script, configurable):
    """The reply, and the API and the model of each request."""
    server.script += script
    before = len(server.requests)
    state = run(graph, says("Order 9527?"), {"configurable": {"thread_id": "t", **configurable}})
    asked = zip(server.paths[before:], server.requests[before:], strict=True)
    return state["messages"][-1].text, [(path, request["model"], len(request["tools"])) for path, request in asked]


SAME = {
    "a name": (lambda s: "openai:gpt-5.4-mini", ROUND, {}),
    "a name with no provider": (lambda s: "gpt-6-luna", ROUND, {}),
    "Claude's name": (lambda s: "anthropic:claude-sonnet-5-6", ROUND, {}),
    "Ollama's name": (lambda s: "ollama:qwen3:8b", ROUND, {}),
    "an object": (lambda s: s.model("anthropic"), ROUND, {}),
    "bind": (lambda s: s.model("openai").bind(seed=1), ROUND, {}),
    "with_config": (lambda s: s.model("openai").with_config(tags=["desk"]), ROUND, {}),
    "with_listeners": (lambda s: s.model("openai").with_listeners(on_end=lambda run: None), ROUND, {}),
    "fallbacks unused": (lambda s: s.model("openai").with_fallbacks([s.model("anthropic")]), ROUND, {}),
    "fallbacks": (
        lambda s: s.model("openai").with_fallbacks([s.model("anthropic")]),
        [DOWN, *ROUND[:1], DOWN, ROUND[1]],
        {},
    ),
    "a default": (lambda s: init_chat_model("gpt-5.4", configurable_fields=["model"]), ROUND, {}),
    "configurable": (lambda s: init_chat_model(temperature=1), ROUND, {"model": "claude-haiku-5-5"}),
    "a prefix": (
        lambda s: init_chat_model("gpt-5.4", configurable_fields=["model"], config_prefix="desk"),
        ROUND,
        {"desk_model": "gpt-5.5", "model": "other"},
    ),
    "fields": (lambda s: s.model("openai").configurable_fields(seed=ConfigurableField("seed")), ROUND, {}),
}


@pytest.mark.parametrize("ours", [as_supervisor, as_subagent])
@pytest.mark.parametrize("form", SAME)
def test_a_model_means_what_it_means_to_create_agent(run, server, form, ours):
    make, script, configurable = SAME[form]
    theirs = play(run, server, create_agent(make(server), [lookup]), script, configurable)
    assert play(run, server, ours(make(server)), script, configurable) == theirs
    assert theirs[0] == "It is 89.9."


def choice(server):
    return server.model("openai").configurable_alternatives(
        ConfigurableField("llm"), claude=server.model("anthropic"), lazy=lambda: server.model("deepseek")
    )


# `create_agent` fails on these in mid-turn, or drops the wrapper. They mean here what they mean when called directly.
AS_WHEN_CALLED = {
    "retry": (lambda s: s.model("openai").with_retry(**QUICKLY), [DOWN, DOWN, *ROUND], {}, ["gpt-5.4-mini"] * 4),
    "retry by the client's own error": (
        lambda s: s.model("openai").with_retry(retry_if_exception_type=(openai.InternalServerError,), **QUICKLY),
        [DOWN, *ROUND],
        {},
        ["gpt-5.4-mini"] * 3,
    ),
    "bind": (lambda s: s.model("openai").bind(model="bound"), ROUND, {}, ["bound"] * 2),
    "all nested": (
        lambda s: (
            s.model("anthropic")
            .bind(model="bound")
            .with_retry(stop_after_attempt=2, **QUICKLY)
            .with_fallbacks([s.model("deepseek").with_config(tags=["spare"])])
        ),
        [ROUND[0], DOWN, DOWN, ROUND[1]],
        {},
        ["bound"] * 3 + ["deepseek-v4-pro"],
    ),
    "fields": (
        lambda s: s.model("openai").configurable_fields(model_name=ConfigurableField("name")),
        ROUND,
        {"name": "chosen"},
        ["chosen"] * 2,
    ),
    "alternatives": (choice, ROUND, {"llm": "claude"}, ["claude-sonnet-5-6"] * 2),
    "a lazy alternative": (choice, ROUND, {"llm": "lazy"}, ["deepseek-v4-pro"] * 2),
    "configurable DeepSeek": (
        lambda s: init_chat_model(),
        ROUND,
        {"model": "deepseek:deepseek-v4-pro"},
        ["deepseek-v4-pro"] * 2,
    ),
}


@pytest.mark.parametrize("ours", [as_supervisor, as_subagent])
@pytest.mark.parametrize("form", AS_WHEN_CALLED)
def test_no_wrapper_is_ignored(run, server, form, ours):
    make, script, configurable, models = AS_WHEN_CALLED[form]
    reply, requests = play(run, server, ours(make(server)), script, configurable)
    assert (reply, [model for _, model, _ in requests]) == ("It is 89.9.", models)


def test_a_wrapped_models_draft_reaches_no_stream_of_messages(server):
    server.script += [DOWN, DOWN, '<tool_call>{"name": "lookup"}', "Hello."]
    model = server.model("openai").with_retry(stop_after_attempt=2, **QUICKLY).with_fallbacks([server.model("ollama")])
    chunks = as_supervisor(model).stream(says("Go."), on(), stream_mode="messages")
    assert "".join(chunk.text for chunk, _ in chunks) == "Hello."


def test_when_every_fallback_fails_the_error_names_the_first_models_setting(server):
    server.script += [Fail(401, "No."), DOWN]
    with pytest.raises(ModelError, match="ANTHROPIC_API_KEY"):
        as_supervisor(server.model("anthropic").with_fallbacks([server.model("openai")])).invoke(says("Go."), on())


def test_an_option_for_tools_is_translated_by_the_client_and_left_out_where_there_are_none(server):
    server.script += ["Hello."] * 2
    as_supervisor(server.model("anthropic").bind(parallel_tool_calls=False)).invoke(says("Go."), on())
    team([], model=server.model("openai").bind(parallel_tool_calls=False)).invoke(says("Go."), on())
    assert server.requests[0]["tool_choice"]["disable_parallel_tool_use"]


def test_a_subagent_run_alone_takes_a_name(server):
    server.script.append("Hello.")
    assert SubAgent("worker", "Use.").invoke("Go.", model="gpt-5.4") == Result.success("Hello.")


REFUSED = {
    "tools bound": (lambda s: s.model("openai").bind_tools([lookup]), "in tools="),
    "tools bound in a fallback": (
        lambda s: s.model("openai").with_fallbacks([s.model("ollama").bind_tools([lookup])]),
        "in tools=",
    ),
    "a forced call": (lambda s: s.model("openai").bind(tool_choice="required"), "pipeline"),
    "a format": (lambda s: s.model("openai").bind(response_format={"type": "json_object"}), "output="),
    "structured output": (
        lambda s: s.model("deepseek").with_structured_output(Result),
        "output=",
    ),
    "a chain": (lambda s: ChatPromptTemplate([("user", "{x}")]) | s.model("openai"), "instructions="),
    "an agent": (lambda s: create_agent(s.model("openai")), r"SubAgent\(graph="),
    "a function": (lambda s: lambda state, runtime: s.model("openai"), "chat model"),
    "a text model": (lambda s: FakeListLLM(responses=["Hi."]), "chat model"),
    "no tool calls": (lambda s: FakeListChatModel(responses=["Hi."]), "cannot call tools"),
    "exception_key": (
        lambda s: s.model("openai").with_fallbacks([s.model("ollama")], exception_key="e"),
        "Leave it out",
    ),
    "an unknown name": (lambda s: "nonesuch", "provider"),
    "the embedded model": (lambda s: s.model("openai").with_fallbacks([EmbeddedModel()]), "only alone"),
}


@pytest.mark.parametrize("ours", [as_supervisor, as_subagent])
@pytest.mark.parametrize("form", REFUSED)
def test_any_other_form_is_refused_when_built_with_the_name_of_its_equivalent(server, form, ours):
    make, equivalent = REFUSED[form]
    with pytest.raises(BuildError, match=equivalent):
        ours(make(server))


def test_a_name_whose_key_is_missing_is_refused_when_built(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(BuildError, match="OPENAI_API_KEY"):
        as_supervisor("gpt-5.4")
