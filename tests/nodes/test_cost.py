"""What calls cost, and the limit on it. The expected dollars are worked out from the providers' rates per million."""

import subprocess
import sys
from dataclasses import replace

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.lib.pretty import pretty
from langchain.agents import create_agent
from langchain_core.caches import InMemoryCache
from langchain_core.messages import AIMessage
from langchain_openai import AzureChatOpenAI, ChatOpenAI

from retinue import BuildError, InputError, Limits, SubAgent, Usage, default_model, load, transcript, usage, with_price
from retinue.testing import ScriptedModel, call
from tests.kit.endpoint import completion, streamed
from tests.kit.teams import ask, costing, events, lookup, results, team, worker
from tests.kit.turns import on, reply, says

USED = {
    "prompt_tokens": 10_000,
    "completion_tokens": 1_000,
    "total_tokens": 11_000,
    "prompt_tokens_details": {"cached_tokens": 8_000},
    "completion_tokens_details": {"reasoning_tokens": 600},
}
GPT_4O = (2_000 * 2.5 + 8_000 * 1.25 + 1_000 * 10) / 1e6


def answer_of(model, used=USED, **body):
    said = completion("Hello.", usage=used)
    said["body"] |= {"model": model, **body}
    return said


def at(url, answer, client=ChatOpenAI, **options):
    """A real client that takes `url` for its provider. Its transport answers in this process."""
    http = httpx.Client(transport=httpx.MockTransport(lambda request: httpx.Response(200, json=answer["body"])))
    where = {"azure_endpoint": url, "api_version": "1"} if client is AzureChatOpenAI else {"base_url": url}
    return client(api_key="made-up", http_client=http, **where, **options)


def used_by(model, **options):
    graph = team([], model=model, **options)
    graph.invoke(says("Hi."), on())
    return usage(graph, "t")


def billed(model, tokens, **metadata):
    return AIMessage("Hello.", usage_metadata=tokens, response_metadata={"model_name": model, **metadata})


def dollar_a_token(*steps):
    return with_price(ScriptedModel(*steps, repeat=True), input=1e6, output=1e6)


@pytest.mark.parametrize("streaming", [False, True])
def test_usage_names_the_model_and_prices_cached_and_reasoning_tokens(endpoint, run, streaming):
    endpoint.script = [answer_of("gpt-4o-2024-08-06")]
    if streaming:
        endpoint.script[0]["body"] = _streamed_as("gpt-4o-2024-08-06", endpoint.script[0])
    graph = team([], model=endpoint.model(model="gpt-4o", streaming=streaming))
    run(graph, says("Hi."), on())
    used = usage(graph, "t")
    assert (used.models, used.cached_tokens, used.reasoning_tokens) == (["gpt-4o-2024-08-06"], 8_000, 600)
    assert used.cost == pytest.approx(GPT_4O)
    (event,) = events(graph, "model")
    assert event.data.keys() == {"model", "input", "output", "cached", "reasoning", "cost"}


def _streamed_as(model, said):
    return streamed(said)["body"].replace('"scripted"', f'"{model}"')


@pytest.mark.parametrize(
    ("url", "asked", "answered", "cost"),
    [
        ("https://api.openai.com/v1", "gpt-4o", "gpt-4o-2024-08-06", GPT_4O),
        ("https://api.openai.com/v1", "gpt-4o", "a-snapshot-not-yet-listed", GPT_4O),
        ("https://api.openai.com/v1", "not-yet-listed", "not-yet-listed", None),
        ("https://openrouter.ai/api/v1", "openrouter/auto", "openai/gpt-4o", GPT_4O),
        ("https://openrouter.ai/api/v1", "openrouter/auto", "not/listed", None),
        ("https://user:secret@proxy.example/v1", "openai/gpt-4o", "openai/gpt-4o", GPT_4O),
        ("http://localhost:4000/v1", "support", "gpt-4o", GPT_4O),
        ("http://localhost:8080/v1", "gpt-4o", "smollm3.gguf", None),
        ("http://localhost:8080/v1", "gpt-oss-120b", "gpt-oss-120b", None),
        ("https://gpu.example/v1", "deepseek-v4-pro", "deepseek-v4-pro", None),
    ],
)
def test_the_price_is_that_of_the_model_that_answered_at_the_place_that_was_asked(url, asked, answered, cost):
    used = used_by(at(url, answer_of(answered), model=asked))
    assert (used.models, used.cost) == ([answered], pytest.approx(cost))


def test_an_open_model_has_the_price_of_its_host():
    said, name = answer_of("openai/gpt-oss-120b"), "openai/gpt-oss-120b"
    assert used_by(at("https://api.groq.com/openai/v1", said, model=name)).cost > 0
    assert used_by(at("http://localhost:8080/v1", said, model=name)).cost is None


def test_an_azure_deployment_is_priced_by_the_model_behind_it():
    model = at("https://shop.openai.azure.com", answer_of("gpt-4o"), AzureChatOpenAI, azure_deployment="desk")
    assert used_by(model).cost == pytest.approx(GPT_4O)


def test_a_service_tier_changes_the_price_and_keeps_the_cached_tokens():
    usual, flex = (
        used_by(at("https://api.openai.com/v1", answer_of("gpt-5", service_tier=tier), model="gpt-5"))
        for tier in ("default", "flex")
    )
    assert (flex.cached_tokens, flex.reasoning_tokens) == (8_000, 600)
    assert flex.cost == pytest.approx(usual.cost / 2)


@pytest.mark.parametrize(
    ("written", "rate"),
    [
        ({"cache_creation": 4_000}, 3.75),
        ({"cache_creation": 0, "ephemeral_5m_input_tokens": 4_000}, 3.75),
        ({"cache_creation": 0, "ephemeral_1h_input_tokens": 4_000}, 6),
    ],
)
def test_a_write_to_the_prompt_cache_costs_more(written, rate):
    tokens = {"input_tokens": 10_000, "output_tokens": 100, "total_tokens": 10_100}
    said = billed("claude-sonnet-4-5", tokens | {"input_token_details": {"cache_read": 5_000, **written}})
    assert used_by(ScriptedModel(said)).cost == pytest.approx((1_000 * 3 + 5_000 * 0.3 + 4_000 * rate + 100 * 15) / 1e6)


def test_reasoning_that_only_the_total_counts_is_billed_as_output():
    said = billed("gpt-4o", {"input_tokens": 100, "output_tokens": 10, "total_tokens": 610})
    assert used_by(ScriptedModel(said)).cost == pytest.approx((100 * 2.5 + 510 * 10) / 1e6)


@pytest.mark.parametrize("used", [None, {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}])
def test_a_reply_without_usage_has_an_estimated_cost(endpoint, used):
    endpoint.script = [answer_of("gpt-4o", used)]
    used = used_by(endpoint.model())
    assert used.estimated
    assert used.cost == pytest.approx((used.input_tokens * 2.5 + used.output_tokens * 10) / 1e6)
    assert used.cost > 0


COUNT = st.integers(-5, 10**7)


@given(sent=COUNT, received=COUNT, total=COUNT, cached=COUNT, written=COUNT, hour=COUNT, reasoning=COUNT)
def test_no_report_of_usage_breaks_a_turn_or_gives_a_cost_below_zero(
    sent, received, total, cached, written, hour, reasoning
):
    tokens = {"input_tokens": sent, "output_tokens": received, "total_tokens": total}
    tokens["input_token_details"] = {"cache_read": cached, "cache_creation": written, "ephemeral_1h_input_tokens": hour}
    tokens["output_token_details"] = {"reasoning": reasoning}
    used = used_by(ScriptedModel(billed("claude-sonnet-4-5", tokens)))
    assert used.cost > 0
    assert used.cached_tokens <= used.input_tokens
    assert used.reasoning_tokens <= used.output_tokens


def test_one_unknown_price_makes_the_sum_unknown_and_no_call_costs_nothing(run):
    graph = team([worker("Found.")], model=dollar_a_token(costing(3, ask()), costing(4, "Done.")))
    assert usage(graph, "t").cost == 0
    run(graph, says("Go."), on())
    assert [event.data.get("cost") for event in events(graph, "model")] == [3, None, 4]
    assert usage(graph, "t").cost is None


def test_a_transcript_from_before_prices_has_an_unknown_cost():
    graph = team([], model=dollar_a_token(costing(3, "Hello.")))
    graph.invoke(says("Hi."), on())
    old = Usage.of(replace(event, data={"input": 2, "output": 1}) for event in events(graph, "model"))
    assert (old.cost, old.models, old.total_tokens) == (None, [], 3)


def test_a_reply_from_langchains_own_cache_costs_nothing(endpoint):
    endpoint.script = [answer_of("gpt-4o")]
    graph = team([], model=endpoint.model(cache=InMemoryCache()))
    for thread in "ab":
        graph.invoke(says("Hi."), on(thread))
    assert [usage(graph, thread).cost for thread in "ab"] == [pytest.approx(GPT_4O), 0]


def test_a_stated_price_comes_first_and_follows_the_fallback_that_answered(endpoint):
    endpoint.script = [answer_of("gpt-4o")]
    down = with_price(ScriptedModel(OSError("down")), input=99, output=99)
    model = down.with_fallbacks([with_price(endpoint.model(), input=1, output=4, cached=0.5)])
    assert used_by(model).cost == pytest.approx((2_000 * 1 + 8_000 * 0.5 + 1_000 * 4) / 1e6)


@pytest.mark.parametrize("price", [{"input": -1, "output": 1}, {"input": 1, "output": float("nan")}])
def test_a_price_that_is_none_is_refused(price):
    with pytest.raises(BuildError, match=r"with_price: (input|output)"):
        with_price(ScriptedModel(), **price)


def test_the_settings_state_a_price_for_each_model_and_a_limit(endpoint, monkeypatch):
    endpoint.answer = lambda request: answer_of("qwen")
    settings = {"MODEL": "qwen", "SMALL_MODEL": "tiny", "PRICE": "input=1, output=4", "MAX_COST": "0.5"}
    for name, value in settings.items():
        monkeypatch.setenv(f"RETINUE_{name}", value)
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    assert used_by(default_model()).cost == pytest.approx(0.014)
    assert used_by(default_model(small=True)).cost is None
    with pytest.raises(BuildError, match="tiny is unknown"):
        load("support", checkpointer=False)
    monkeypatch.setenv("RETINUE_SMALL_PRICE", "input=0,output=0")
    assert used_by(default_model(small=True)).cost == 0
    monkeypatch.setenv("RETINUE_PRICE", "cheap")
    with pytest.raises(InputError, match=r"RETINUE_PRICE is not valid.*input=0\.2"):
        default_model()


@pytest.mark.parametrize(
    ("limits", "calls"),
    [(None, 1), (Limits(max_tool_rounds=3), 1), (Limits(max_cost=1e9), 2), (Limits(max_cost=None), 2)],
)
def test_the_limit_from_the_settings_holds_until_a_program_names_another(monkeypatch, limits, calls):
    monkeypatch.setenv("RETINUE_MAX_COST", "0.5")
    model = with_price(ScriptedModel(call("unknown"), "Hello."), input=1e6, output=1e6)
    graph = load("weather", model=model, limits=limits)
    graph.invoke(says("Hi."), on())
    assert usage(graph, "t").model_calls == calls


def test_the_models_of_another_frameworks_graph_are_priced(endpoint, run):
    endpoint.script = [answer_of("gpt-4o"), answer_of("qwen")]
    models = {"listed": endpoint.model(), "stated": with_price(endpoint.model(), input=1, output=0)}
    agents = [SubAgent(name, "Use it.", graph=create_agent(model, [])) for name, model in models.items()]
    graph = team(agents, ask("listed"), ask("stated"), "Done.")
    run(graph, says("Go."), on())
    inner = [event.data for event in events(graph, "model") if event.agent in models]
    assert [(each["model"], each["cost"]) for each in inner] == [("gpt-4o", pytest.approx(GPT_4O)), ("qwen", 0.01)]


def busy(request):
    return costing(100, call("lookup", order_id=str(len(request.messages))))


@pytest.mark.parametrize("foreign", [False, True])
def test_the_limit_in_money_holds_for_the_whole_tree_and_each_turn_anew(run, foreign):
    model = dollar_a_token(busy)
    body = {"graph": create_agent(model, [lookup])} if foreign else {"model": model, "tools": [lookup]}
    agent = SubAgent("worker", "Use it.", **body | ({} if foreign else {"instructions": "Work."}))
    graph = team([agent], model=dollar_a_token(costing(100, ask())), limits=Limits(max_cost=350))
    for turn in (1, 2):
        assert "spending limit" in reply(run(graph, says("Go."), on()))
        assert usage(graph, "t").cost == 400 * turn
    assert {event.message for event in events(graph, "guard")} == {"The turn has cost $400.00, and may cost $350.00."}


def test_a_limit_in_money_refuses_a_model_without_a_price_when_the_graph_is_built():
    with pytest.raises(BuildError, match=r"worker's model ScriptedModel is unknown.*with_price"):
        team([worker()], model=dollar_a_token(), limits=Limits(max_cost=1))


def test_a_price_that_turns_out_to_be_unknown_stops_the_turn(run):
    unpriced = ScriptedModel(busy, repeat=True)
    agent = SubAgent("worker", "Use it.", graph=create_agent(unpriced, [lookup]))
    graph = team([agent], model=dollar_a_token(costing(1, ask())), limits=Limits(max_cost=1_000))
    state = run(graph, says("Go."), on())
    assert (len(unpriced.requests), results(state)[0].status) == (1, "failed")
    assert "the price of ScriptedModel is unknown" in events(graph, "guard")[0].message


def test_a_trace_gives_the_model_the_kinds_of_token_and_the_dollars(endpoint):
    endpoint.script = [answer_of("gpt-4o")]
    graph = team([], model=endpoint.model())
    graph.invoke(says("Hi."), on())

    shown = transcript(graph, "t")
    assert "11,000 tokens (8,000 cached, 600 reasoning), $0.025, gpt-4o]" in pretty(shown)
    for part in ("<td>gpt-4o</td>", "<td>8,000</td>", "<td>600</td>", "<td>$0.025</td>"):
        assert part in shown._repr_html_()


def test_a_trace_names_the_models_that_have_no_price_and_still_prices_the_others(endpoint):
    endpoint.script = [answer_of("gpt-4o"), answer_of("qwen")]
    graph = team([], model=endpoint.model())
    graph.invoke(says("Hi."), on())
    assert "No price" not in pretty(transcript(graph, "t"))
    graph.invoke(says("Hi."), on())
    for shown in (pretty(transcript(graph, "t")), transcript(graph, "t")._repr_html_()):
        assert "cost unknown" in shown and "No price was known for qwen. State it" in shown
    assert 'rt-price">$0.025<' in shown


def test_the_price_list_is_not_loaded_for_a_model_that_it_cannot_know():
    program = (
        "import sys, retinue, retinue.testing, retinue.cli.main\n"
        "retinue.supervisor([], model=retinue.testing.ScriptedModel('Hi.'), instructions='Lead.')"
        ".invoke({'messages': [('user', 'Hi.')]})\n"
        "assert 'genai_prices' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
