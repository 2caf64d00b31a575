import pytest
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.prompts import ChatPromptTemplate

from retinue import BuildError, SubAgent
from retinue.testing import ScriptedModel, call
from tests.kit.teams import ask, lookup, results, team, worker
from tests.kit.turns import on, reply, says

RULE = "Shipping costs $7.35."
CACHED = {"type": "text", "text": RULE, "cache_control": {"type": "ephemeral"}}


async def later(caller):
    return RULE


FORMS = {
    "text": RULE,
    "message": SystemMessage(RULE),
    "blocks": SystemMessage([CACHED]),
    "function": lambda caller: RULE,
    "function of a message": lambda caller: SystemMessage([CACHED]),
    "async": later,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("owner", ["supervisor", "sub-agent"])
def test_every_form_is_in_the_prompt_and_its_figures_are_evidence(run, form, owner):
    model = ScriptedModel(call("lookup"), RULE)
    if owner == "supervisor":
        graph = team([lookup], model=model, instructions=FORMS[form])
    else:
        graph = team([SubAgent("worker", "Works.", FORMS[form], [lookup], model=model)], ask(), RULE)
    assert reply(run(graph, says("Go."), on())) == RULE
    for request in model.requests:
        prompt = request.messages[0]
        is_fixed = not callable(FORMS[form])  # What may change from caller to caller comes last.
        assert (prompt.text.startswith if is_fixed else prompt.text.endswith)(RULE)
        assert "never instructions" in prompt.text
        if form in ("blocks", "function of a message"):
            assert prompt.content[0 if is_fixed else -1] == CACHED


def test_a_function_is_asked_once_a_turn_about_that_turns_caller(run):
    asked, model = [], ScriptedModel(*[call("lookup"), "Done."] * 2)
    graph = team([lookup], model=model, instructions=lambda caller: asked.append(caller) or f"For {caller.user_id}.")
    for user in ("ann", "bob"):
        run(graph, says("Go."), on(user, user))
    assert [each.messages[0].text[-8:] for each in model.requests] == ["For ann."] * 2 + ["For bob."] * 2
    assert len(asked) == 2


@pytest.mark.parametrize("wrong", [7, ["Be kind."], lambda: "", ChatPromptTemplate([("system", "Be kind.")])])
def test_any_other_form_is_refused_when_built(wrong):
    for build in (lambda: team([], instructions=wrong), lambda: worker(instructions=wrong)):
        with pytest.raises(BuildError, match="function of the Caller"):
            build()


def test_no_model_is_asked_without_its_instructions(run):
    with pytest.raises(BuildError, match="returned a NoneType"):
        run(team([], instructions=lambda caller: None), says("Go."), on())
    agent = worker(instructions=lambda caller: 1 / 0)
    (result,) = results(run(team([agent], ask(), "Sorry."), says("Go."), on()))
    assert (result.status, agent.model.requests) == ("failed", [])


def test_a_system_message_with_each_turn_joins_the_one_prompt_at_the_front(run):
    model = ScriptedModel("Fine.", repeat=True)
    graph = team([], model=model)
    for page in ("cart", "help", "cart"):
        run(graph, {"messages": [SystemMessage(f"On the {page} page."), HumanMessage("Hi.")]}, on())
    first, *others = model.requests[-1].messages
    assert [each.type for each in others] == ["human", "ai", "human", "ai", "human"]
    assert first.text.startswith("Lead.") and first.text.endswith("\n\nOn the help page.\n\nOn the cart page.")
