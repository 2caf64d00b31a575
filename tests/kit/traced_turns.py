"""Turns that are played in a process of their own, since a tracer provider cannot be taken back.

Each is played through `invoke` and `ainvoke`, inside a span of the application's own that is named after both.
"""

import asyncio
import threading
from contextlib import suppress

from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from opentelemetry import trace

from retinue import Guard, ModelError, SubAgent, Verdict, decide, pending_reviews, pipeline, with_price
from retinue.telemetry import export_spans
from retinue.testing import ScriptedModel, call
from tests.kit.teams import PATIENCE, ask, lookup, refund_tool, team, worker
from tests.kit.turns import decides, on, says

SECRET = "swordfish"
"""It is in every message, argument, result, reason and exception."""
ASKED = says(f"Refund $5, {SECRET}.")

own = trace.get_tracer("application")


def parallel(run):
    together = threading.Barrier(2)

    def fetch(word: str) -> str:
        """Fetch."""
        with own.start_as_current_span("GET"):
            together.wait(PATIENCE)
        return word

    agents = [
        worker(call("fetch", word=SECRET), SECRET, name=name, tools=[fetch], instructions=SECRET) for name in "ab"
    ]
    run(team(agents, [ask("a", SECRET), ask("b", SECRET)], SECRET), ASKED, on())


def billed(run):
    used = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    used |= {"input_token_details": {"cache_read": 60, "cache_creation": 30}, "output_token_details": {"reasoning": 4}}
    said = AIMessage(SECRET, usage_metadata=used, response_metadata={"model_name": "big", "finish_reason": "stop"})
    run(team([], model=with_price(ScriptedModel(said), input=1e6, output=0)), ASKED, on())


def guarded(run):
    class Closed(Guard):
        name = "closed"

        def before_call(self, call, context):
            return Verdict.deny(SECRET)

    run(team([lookup], call("lookup", order_id=SECRET), "No.", guards=[Closed()]), ASKED, on())


def made_up(run):
    run(team([lookup], call(SECRET), "No."), ASKED, on())


def approved_and_reviewed(run):
    agent = worker(call("refund", amount=5), tools=[refund_tool([], approval=True, review=True)])
    graph = team([agent], ask(final=True))
    run(graph, ASKED, on())
    run(graph, decides("approve"), on())
    decide(graph, pending_reviews(graph)[0].id, {"type": "approve", "message": SECRET}, by=SECRET)


def broken(run):
    def fail() -> str:
        """Fail."""
        raise KeyError(SECRET)

    graph = team([fail, worker(OSError(SECRET))], call("fail"), ask(), "Sorry.")
    run(graph, ASKED, on())
    with suppress(ModelError):
        run(team([], ModelError(SECRET)), ASKED, on())


def foreign(run):
    agent = SubAgent("other", "Use it.", graph=create_agent(ScriptedModel(call("lookup"), SECRET), [lookup]))
    run(team([agent], ask("other", final=True)), ASKED, on())


def piped(run):
    run(pipeline([worker(SECRET)]), ASKED)


def streamed(run):
    """The reader starts a span of its own while it holds a chunk, and then leaves."""
    graph = team([lookup], call("lookup"), "Done.")

    async def read():
        chunks = graph.astream(ASKED, on())
        await anext(chunks)
        own.start_span("reader").end()
        await chunks.aclose()

    if run is WAYS["ainvoke"]:
        return asyncio.run(read())
    chunks = graph.stream(ASKED, on())
    next(chunks)
    own.start_span("reader").end()
    return chunks.close()


WAYS = {
    "invoke": lambda graph, *given: graph.invoke(*given),
    "ainvoke": lambda graph, *given: asyncio.run(graph.ainvoke(*given)),
}

if __name__ == "__main__":
    assert export_spans() and not export_spans()
    for play in (parallel, billed, guarded, made_up, approved_and_reviewed, broken, foreign, piped, streamed):
        for way, run in WAYS.items():
            with own.start_as_current_span(f"{play.__name__} {way}"):
                play(run)
