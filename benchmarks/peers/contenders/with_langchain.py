"""LangChain's `create_agent` with sub-agents wrapped as tools, as in its guide to sub-agents.

Tuned: `return_direct` at both levels, and middleware that trims the messages, which also bounds each checkpoint. The
function around a sub-agent makes the call that its arguments settle, and sub-agents' words are streamed too. Only
the end of a run is stored, and nothing of a sub-agent that never waits for approval.
"""

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, HumanInTheLoopMiddleware
from langchain.messages import AIMessageChunk, RemoveMessage, trim_messages
from langchain.tools import tool
from langchain_core.messages.utils import count_tokens_approximately
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from pydantic import BaseModel

from benchmarks.peers import shop
from benchmarks.peers.contenders.graph_desk import OrderRequest, chat_model, desk_for
from benchmarks.peers.team import Specialist, gives_reply, needs_approval


class Window(AgentMiddleware):
    def before_model(self, state, runtime):
        messages = state["messages"]
        if count_tokens_approximately(messages) <= shop.WINDOW_TOKENS:
            return None
        kept = trim_messages(
            messages, max_tokens=shop.WINDOW_TOKENS // 2, token_counter=count_tokens_approximately, start_on="human"
        )
        return {"messages": [RemoveMessage(message.id) for message in messages[: -len(kept)]]}

    async def abefore_model(self, state, runtime):
        return self.before_model(state, runtime)


async def open_saver(job, stack):
    if job.postgres:
        from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

        saver = await stack.enter_async_context(AsyncPostgresSaver.from_conn_string(job.postgres))
        await saver.setup()
        return saver
    if job.on_loop:
        return await stack.enter_async_context(AsyncSqliteSaver.from_conn_string(job.sqlite))
    return stack.enter_context(SqliteSaver.from_conn_string(job.sqlite))


def sub_agent(specialist: Specialist, model, job, *middleware, **options):
    tools = [tool(each, return_direct=job.tuned and gives_reply(each)) for each in specialist.tools]
    asking = {each.__name__: True for each in specialist.tools if needs_approval(each)}
    middleware = [*middleware, *([HumanInTheLoopMiddleware(asking)] if asking else [])]
    return create_agent(model, tools, system_prompt=specialist.instructions, middleware=middleware, **options)


def nested_agent(specialist: Specialist, model, job):
    return sub_agent(
        specialist, model, job, checkpointer=False if job.tuned and not specialist.needs_approval else None
    )


class Request(BaseModel):
    request: str


def as_tool(specialist: Specialist, model, job):
    agent = nested_agent(specialist, model, job)

    def call(request: str = "", order_id: str | None = None) -> str:
        reply, request = specialist.shortcut(request, order_id) if job.tuned else (None, request)
        return reply or agent.invoke({"messages": [("user", request)]})["messages"][-1].text

    async def acall(request: str = "", order_id: str | None = None) -> str:
        reply, request = specialist.shortcut(request, order_id) if job.tuned else (None, request)
        return reply or (await agent.ainvoke({"messages": [("user", request)]}))["messages"][-1].text

    schema = OrderRequest if job.tuned and specialist.by_id else Request
    wrap = tool(specialist.name, description=specialist.description, args_schema=schema, return_direct=job.tuned)
    return wrap(acall if job.on_loop else call)


def words_in(streamed: tuple) -> str:
    message, _ = streamed
    return message.text if isinstance(message, AIMessageChunk) else ""


def streaming_desk(graph, job):
    """A sub-agent's words are the reply only where they are returned directly."""
    return desk_for(graph, job, "messages", words_in, job.tuned)


async def open_desk(job, stack):
    model = chat_model(job)
    graph = create_agent(
        model,
        [as_tool(specialist, model, job) for specialist in job.team.specialists],
        system_prompt=job.team.instructions,
        middleware=[Window()] if job.tuned else [],
        checkpointer=await open_saver(job, stack),
    )
    return streaming_desk(graph, job)
