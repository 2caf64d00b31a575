"""How a compiled LangGraph graph is called, whoever built it."""

from itertools import takewhile

from langchain_openai import ChatOpenAI
from langgraph.types import Command
from pydantic import BaseModel, Field

from benchmarks.peers import shop
from benchmarks.peers.team import ONLY_WITHOUT_AN_ID


class OrderRequest(BaseModel):
    request: str = Field("", description=ONLY_WITHOUT_AN_ID)
    order_id: str | None = None


def chat_model(job) -> ChatOpenAI:
    return ChatOpenAI(model=shop.MODEL, base_url=job.url, api_key=shop.API_KEY, use_responses_api=False)


def reply_in(state: dict) -> str | None:
    """After a direct return, the reply is the results of the last round."""
    if "__interrupt__" in state:
        return None
    results = list(takewhile(lambda message: message.type == "tool", reversed(state["messages"])))
    return "\n\n".join(message.text for message in reversed(results)) or str(state["messages"][-1].text)


def desk_for(graph, job, *streaming):
    """`streaming` is the arguments of `StreamingDesk`. A tuned graph is stored only when its run ends."""
    options = {"durability": "exit"} if job.tuned else {}
    if job.workload == "first-words":
        return StreamingDesk(graph, options, *streaming)
    return (AsyncDesk if job.on_loop else Desk)(graph, options)


def _on(thread: str) -> dict:
    return {"configurable": {"thread_id": thread}}


class Desk:
    def __init__(self, graph, options: dict):
        self.graph, self.options = graph, options

    def say(self, thread: str, text: str):
        return self.run(thread, {"messages": [{"role": "user", "content": text}]})

    def approve(self, thread: str):
        return self.run(thread, Command(resume={"decisions": [{"type": "approve"}]}))

    def run(self, thread: str, given):
        return reply_in(self.graph.invoke(given, _on(thread), **self.options))


class AsyncDesk(Desk):
    async def run(self, thread: str, given):
        return reply_in(await self.graph.ainvoke(given, _on(thread), **self.options))

    async def turns_stored(self, thread: str) -> int:
        state = await self.graph.aget_state(_on(thread))
        return sum(message.type == "human" for message in state.values.get("messages", ()))


class StreamingDesk(Desk):
    def __init__(self, graph, options: dict, mode: str, words_in, subgraphs: bool = False):
        super().__init__(graph, options)
        self.mode, self.words_in, self.subgraphs = mode, words_in, subgraphs

    async def run(self, thread: str, given):
        options = {"stream_mode": [self.mode, "values"], "subgraphs": self.subgraphs, "version": "v2"}
        async for part in self.graph.astream(given, _on(thread), **options, **self.options):
            if part["type"] == self.mode:
                self.show(self.words_in(part["data"]))
            elif not part["ns"]:
                last = part
        return None if last["interrupts"] else reply_in(last["data"])
