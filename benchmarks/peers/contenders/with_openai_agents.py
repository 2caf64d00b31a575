"""The OpenAI Agents SDK, with `as_tool` and `SQLiteSession`, or `SQLAlchemySession` on PostgreSQL.

Tuned: `tool_use_behavior` ends a run on its tools' results at both levels, and the session reads only the window.
A sub-agent with a shortcut is run by a function tool, and its words are streamed too.
A run that waits for approval is kept in memory.
"""

from collections import defaultdict
from functools import cache
from typing import Annotated

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    RunConfig,
    Runner,
    SessionSettings,
    SQLiteSession,
    StopAtTools,
    ToolsToFinalOutputResult,
    function_tool,
    set_tracing_disabled,
)
from openai import AsyncOpenAI

from benchmarks.peers import shop
from benchmarks.peers.team import ONLY_WITHOUT_AN_ID, Specialist, gives_reply, needs_approval

ITEMS_PER_DIRECT_TURN = 3


def all_results(context, results) -> ToolsToFinalOutputResult:
    """`stop_on_first_tool` would drop the other results of a parallel round."""
    return ToolsToFinalOutputResult(True, "\n\n".join(result.output for result in results))


class Desk:
    show = None

    def __init__(self, model, session_of, job):
        self.session_of, self.tuned = cache(session_of), job.tuned
        self.windows, self.waiting = defaultdict(shop.Window), {}
        self.agent = Agent(
            name="supervisor",
            instructions=job.team.instructions,
            model=model,
            tools=[self.as_tool(specialist, model) for specialist in job.team.specialists],
            tool_use_behavior=all_results if job.tuned else "run_llm_again",
        )

    def as_tool(self, specialist: Specialist, model):
        direct = StopAtTools(stop_at_tool_names=[each.__name__ for each in specialist.tools if gives_reply(each)])
        agent = Agent(
            name=specialist.name,
            instructions=specialist.instructions,
            model=model,
            tools=[function_tool(each, needs_approval=needs_approval(each)) for each in specialist.tools],
            tool_use_behavior=direct if self.tuned else "run_llm_again",
        )
        if not (self.tuned and (specialist.by_id or specialist.by_request)):
            return agent.as_tool(specialist.name, specialist.description)

        async def by_id(request: Annotated[str, ONLY_WITHOUT_AN_ID] = "", order_id: str | None = None) -> str:
            reply, request = specialist.shortcut(request, order_id)
            return reply or (await self.finished(agent, request)).final_output

        async def by_request(request: str) -> str:
            return await by_id(request)

        named = {"name_override": specialist.name, "description_override": specialist.description}
        return function_tool(by_id if specialist.by_id else by_request, strict_mode=False, **named)

    async def finished(self, agent: Agent, given, **options):
        if not self.show:
            return await Runner.run(agent, given, **options)
        result = Runner.run_streamed(agent, given, **options)
        async for event in result.stream_events():
            if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                self.show(event.data.delta)
        return result

    async def say(self, thread: str, text: str) -> str | None:
        return await self.run(thread, text, text)

    async def approve(self, thread: str) -> str | None:
        text, result = self.waiting.pop(thread)
        state = result.to_state()
        for interruption in result.interruptions:
            state.approve(interruption)
        return await self.run(thread, text, state)

    async def run(self, thread: str, text: str, given) -> str | None:
        limit = self.windows[thread].turns * ITEMS_PER_DIRECT_TURN
        config = RunConfig(session_settings=SessionSettings(limit=limit)) if limit else None
        result = await self.finished(self.agent, given, session=self.session_of(thread), run_config=config)
        if result.interruptions:
            self.waiting[thread] = text, result
            return None
        if self.tuned:
            self.windows[thread].add_turn(text, text, result.final_output)
        return result.final_output

    async def turns_stored(self, thread: str) -> int:
        return sum(item.get("role") == "user" for item in await self.session_of(thread).get_items())


async def open_sessions(job, stack):
    if job.postgres:
        from agents.extensions.memory import SQLAlchemySession
        from sqlalchemy.ext.asyncio import create_async_engine

        engine = create_async_engine(job.postgres.replace("postgresql:", "postgresql+asyncpg:"))
        stack.push_async_callback(engine.dispose)
        await SQLAlchemySession("setup", engine=engine, create_tables=True).get_items()
        return lambda thread: SQLAlchemySession(thread, engine=engine)

    def on_sqlite(thread: str) -> SQLiteSession:
        session = SQLiteSession(thread, job.sqlite)
        stack.callback(session.close)
        return session

    return on_sqlite


async def open_desk(job, stack):
    set_tracing_disabled(True)
    client = await stack.enter_async_context(AsyncOpenAI(base_url=job.url, api_key=shop.API_KEY))
    return Desk(OpenAIChatCompletionsModel(shop.MODEL, client), await open_sessions(job, stack), job)
