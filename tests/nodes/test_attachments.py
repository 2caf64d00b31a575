import pytest
from langchain_core.messages import HumanMessage
from langgraph.graph import START, MessagesState, StateGraph

from retinue import BuildError, Guard, Verdict
from tests.kit.teams import ask, team, worker
from tests.kit.turns import on, reply, says

PHOTO = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
RECEIPT = {"type": "file", "base64": "JVBERi0=", "mime_type": "application/pdf", "filename": "receipt.pdf"}


def sent(text="It broke."):
    return {"messages": [HumanMessage([{"type": "text", "text": text}, PHOTO, RECEIPT])]}


def shown(agent):
    return [request.messages[-1].content for request in agent.model.requests]


def test_only_a_subagent_that_declares_it_is_shown_this_turns_attachments(run):
    sees, blind = (
        worker("Seen.", repeat=True, name="sees", attachments=True),
        worker("Fine.", repeat=True, name="blind"),
    )
    head = worker([ask("sees", final=True), ask("blind", final=True)], repeat=True, name="head", tools=[sees, blind])
    graph = team([head], ask("head", final=True), repeat=True)
    for given in (sent(), says("And now?")):
        assert reply(run(graph, given, on())) == "Seen.\n\nFine."
    assert shown(sees) == [[{"type": "text", "text": "Go."}, PHOTO, RECEIPT], "Go."]
    assert shown(blind) == shown(head) == ["Go.", "Go."]
    assert "images and files" in head.model.requests[0].tools[0]["function"]["description"]


def test_those_of_a_denied_message_reach_nobody(run):
    class Polite(Guard):
        def on_message(self, text, context):
            return Verdict.deny("No.") if "rude" in text else None

    sees = worker("Seen.", attachments=True)
    given = {"messages": [*sent("rude")["messages"], HumanMessage("Help.")]}
    run(team([sees], ask(final=True), guards=[Polite()]), given, on())
    assert shown(sees) == ["Go."]


def test_as_a_node_it_gets_those_of_the_last_message(run):
    sees = worker("Seen.", attachments=True)
    run(StateGraph(MessagesState).add_node(sees).add_edge(START, "worker").compile(), sent(), {})
    assert shown(sees) == [[{"type": "text", "text": "It broke."}, PHOTO, RECEIPT]]


def test_an_answer_about_attachments_cannot_be_cached():
    with pytest.raises(BuildError, match="attachments"):
        worker(name="head", tools=[worker(attachments=True)], cache_seconds=60)
