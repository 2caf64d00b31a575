"""Microsoft Agent Framework, with `as_tool` and `FileHistoryProvider`. It ships no SQL history store.

A sub-agent's own request for approval does not reach its caller, so the call to the sub-agent is what is approved.
A session that waits for approval is kept in memory.

Tuned: function middleware ends a run on its tools' results at both levels. `as_tool` passes on only a sub-agent's own
words, so a plain function calls each sub-agent instead, after its shortcut, and streams its words. The history is the
session's own, cut to the window and saved in a `FileSessionStore`: compacting a `FileHistoryProvider` would still read
the whole file on every turn.
"""

from collections import defaultdict
from typing import Annotated

from agent_framework import (
    Agent,
    FileHistoryProvider,
    FileSessionStore,
    InMemoryHistoryProvider,
    Message,
    MiddlewareTermination,
    function_middleware,
    tool,
)
from agent_framework.openai import OpenAIChatCompletionClient

from benchmarks.peers import shop
from benchmarks.peers.team import ONLY_WITHOUT_AN_ID, Specialist, gives_reply


def direct_return(*but: str):
    @function_middleware
    async def ending(context, call_next):
        await call_next()
        if context.function.name not in but:
            raise MiddlewareTermination

    return ending


def reply_in(response) -> str:
    """After a direct return, the results of the last round."""
    last = response.messages[-1].contents
    return response.text or "\n\n".join(content.result for content in last if content.type == "function_result")


def approval_mode(specialist: Specialist) -> str:
    return "always_require" if specialist.needs_approval else "never_require"


def sub_agent(specialist: Specialist, client, **options) -> Agent:
    named = {"name": specialist.name, "description": specialist.description}
    return Agent(client, specialist.instructions, tools=list(map(tool, specialist.tools)), **named, **options)


class Approving:
    show = None
    approves_whole_sub_agents = True
    """So it also asks before a mere question about a refund, which the workload then approves at once."""

    def __init__(self):
        self.waiting = {}

    async def finished(self, agent: Agent, given, **options):
        if not self.show:
            return await agent.run(given, **options)
        stream = agent.run(given, stream=True, **options)
        async for update in stream:
            self.show(update.text)
        return await stream.get_final_response()

    async def run(self, session, given):
        """`None` while an approval is pending."""
        response = await self.finished(self.agent, given, session=session)
        if response.user_input_requests:
            self.waiting[session.session_id] = session, response.user_input_requests
            return None
        return response

    async def approve(self, thread: str) -> str | None:
        session, requests = self.waiting.pop(thread)
        return await self.reply(
            session, Message("user", [each.to_function_approval_response(True) for each in requests])
        )


class Desk(Approving):
    def __init__(self, client, job):
        super().__init__()
        self.history = FileHistoryProvider(job.folder)
        tools = [sub_agent(each, client).as_tool(approval_mode=approval_mode(each)) for each in job.team.specialists]
        self.agent = Agent(client, job.team.instructions, tools=tools, context_providers=[self.history])

    async def say(self, thread: str, text: str) -> str | None:
        return await self.reply(self.agent.create_session(session_id=thread), text)

    async def reply(self, session, given) -> str | None:
        response = await self.run(session, given)
        return response and response.text

    async def turns_stored(self, thread: str) -> int:
        return sum(message.role == "user" for message in await self.history.get_messages(thread))


class TunedDesk(Approving):
    def __init__(self, client, job):
        super().__init__()
        self.store, self.history = FileSessionStore(job.folder), InMemoryHistoryProvider()
        self.windows = defaultdict(shop.Window)
        tools = [self.as_direct_tool(specialist, client) for specialist in job.team.specialists]
        options = {"context_providers": [self.history], "middleware": [direct_return()]}
        self.agent = Agent(client, job.team.instructions, tools=tools, **options)

    def as_direct_tool(self, specialist: Specialist, client):
        unfinished = (each.__name__ for each in specialist.tools if not gives_reply(each))
        agent = sub_agent(specialist, client, middleware=[direct_return(*unfinished)])

        async def by_id(task: Annotated[str, ONLY_WITHOUT_AN_ID] = "", order_id: str | None = None) -> str:
            reply, task = specialist.shortcut(task, order_id)
            return reply or reply_in(await self.finished(agent, task))

        async def by_task(task: str) -> str:
            return await by_id(task)

        named = {"name": agent.name, "description": agent.description}
        return tool(by_id if specialist.by_id else by_task, approval_mode=approval_mode(specialist), **named)

    async def say(self, thread: str, text: str) -> str | None:
        return await self.reply(await self.store.get(thread) or self.agent.create_session(session_id=thread), text)

    async def reply(self, session, given) -> str | None:
        response = await self.run(session, given)
        reply, window = response and reply_in(response), self.windows[session.session_id]
        if reply:
            messages = session.state[self.history.source_id]["messages"]
            starts = [index for index, message in enumerate(messages) if message.role == "user" and message.text]
            window.add_turn(messages[starts[-1]].text, messages[starts[-1]].text, reply)
            del messages[: starts[-window.turns]]
        await self.store.set(session.session_id, session)
        return reply

    async def turns_stored(self, thread: str) -> int:
        session = await self.store.get(thread)
        return sum(message.role == "user" for message in session.state[self.history.source_id]["messages"])


async def open_desk(job, stack):
    client = OpenAIChatCompletionClient(model=shop.MODEL, base_url=job.url, api_key=shop.API_KEY)
    return (TunedDesk if job.tuned else Desk)(client, job)
