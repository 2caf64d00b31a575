"""Retinue's supervisor as a single agent: every specialist's instructions and tools, with `return_direct`."""

from langchain_core.tools import tool

from benchmarks.peers.contenders.with_retinue import supervised
from benchmarks.peers.team import Tool, gives_reply, needs_approval
from retinue import action


def as_tool(function: Tool):
    direct = tool(function, return_direct=gives_reply(function))
    return action(approval=True)(direct) if needs_approval(function) else direct


async def open_desk(job, stack):
    agent = job.team.as_one
    return supervised([*map(as_tool, agent.tools)], agent.instructions, job, stack)
