"""The fewest HTTP calls of a delegated turn, made by the bare `openai` client. Nothing is checked or stored.

Its history is kept in memory and cut as Retinue's is: past the window, to half of it.
"""

import asyncio
import json
from collections import defaultdict

from openai import AsyncOpenAI

from benchmarks.peers import shop
from benchmarks.peers.team import Tool, needs_approval, order_in


def schema(name: str, description: str, argument: str) -> dict:
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


class Desk:
    def __init__(self, client: AsyncOpenAI, team):
        self.client, self.team = client, {specialist.name: specialist for specialist in team.specialists}
        self.tools = [schema(specialist.name, specialist.description, "request") for specialist in team.specialists]
        self.turns, self.windows, self.waiting = defaultdict(list), defaultdict(shop.Window), {}

    async def say(self, thread: str, text: str) -> str | None:
        question = {"role": "user", "content": text}
        history = [message for turn in self.turns[thread] for message in turn]
        calls = await self.calls(shop.SUPERVISOR, [*history, question], self.tools)
        steps = await asyncio.gather(*map(self.delegate, calls))
        self.waiting[thread] = question, calls, steps
        return None if any(needs_approval(tool) for tool, _ in steps) else self.approve(thread)

    def approve(self, thread: str) -> str:
        question, calls, steps = self.waiting.pop(thread)
        results = [tool(**arguments) for tool, arguments in steps]
        reply = "\n\n".join(results)
        turn = [
            question,
            {"role": "assistant", "tool_calls": [call.to_dict() for call in calls]},
            *({"role": "tool", "tool_call_id": c.id, "content": r} for c, r in zip(calls, results, strict=True)),
            {"role": "assistant", "content": reply},
        ]
        self.windows[thread].add_turn(question["content"], question["content"], reply, reply)
        self.turns[thread] = [*self.turns[thread], turn][-self.windows[thread].turns :]
        return reply

    def turns_stored(self, thread: str) -> int:
        return len(self.turns[thread])

    async def delegate(self, call) -> tuple[Tool, dict]:
        specialist, request = self.team[call.function.name], json.loads(call.function.arguments)["request"]
        if settled := specialist.first_call(request, order_in(request)):
            return settled
        (tool,) = specialist.tools
        offered = [schema(tool.__name__, tool.__doc__, "order_id")]
        (inner,) = await self.calls(specialist.instructions, [{"role": "user", "content": request}], offered)
        return tool, json.loads(inner.function.arguments)

    async def calls(self, instructions: str, messages: list[dict], tools: list[dict]) -> list:
        messages = [{"role": "system", "content": instructions}, *messages]
        completion = await self.client.chat.completions.create(model=shop.MODEL, messages=messages, tools=tools)
        return completion.choices[0].message.tool_calls


async def open_desk(job, stack):
    return Desk(await stack.enter_async_context(AsyncOpenAI(base_url=job.url, api_key=shop.API_KEY)), job.team)
