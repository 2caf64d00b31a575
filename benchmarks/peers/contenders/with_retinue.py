"""Retinue through its public interface, with every guard and the window that the tuned peers have."""

from functools import wraps

from benchmarks.peers import shop
from benchmarks.peers.contenders.graph_desk import OrderRequest, chat_model, desk_for
from benchmarks.peers.team import Specialist, Tool, gives_reply, needs_approval
from retinue import Limits, Result, SubAgent, action, open_checkpointer, supervisor


def as_tool(tool: Tool):
    @wraps(tool)
    def replying(**arguments: str) -> Result:
        return Result.success(tool(**arguments))

    own = replying if gives_reply(tool) else tool
    return action(approval=True)(own) if needs_approval(tool) else own


def sub_agent(specialist: Specialist, job) -> SubAgent:
    tools, options = {tool: as_tool(tool) for tool in specialist.tools}, {}

    def shortcut(request: str, order_id: str | None = None):
        call = specialist.first_call(request, order_id)
        return call and (tools[call[0]], call[1])

    if job.shortcut and specialist.by_id:
        options = {"input": OrderRequest, "shortcut": shortcut}
    elif job.shortcut and specialist.by_request:
        options = {"shortcut": lambda request: shortcut(request)}
    return SubAgent(specialist.name, specialist.description, specialist.instructions, [*tools.values()], **options)


def words_in(event: dict) -> str:
    return event["text"] if event["event"] == "delta" else ""


async def open_desk(job, stack):
    return supervised([sub_agent(each, job) for each in job.team.specialists], job.team.instructions, job, stack)


def supervised(callees: list, instructions: str, job, stack):
    graph = supervisor(
        callees,
        model=chat_model(job),
        instructions=instructions,
        limits=Limits(history_tokens=shop.WINDOW_TOKENS),
        checkpointer=stack.enter_context(open_checkpointer(job.postgres or job.sqlite)),
    )
    return desk_for(graph, job, "custom", words_in)
