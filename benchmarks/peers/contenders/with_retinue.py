"""Retinue through its public interface, with every guard and the window that the tuned peers have."""

from benchmarks.peers import shop
from benchmarks.peers.contenders.graph_desk import chat_model, desk_for
from retinue import Limits, Result, SubAgent, action, open_checkpointer, supervisor


def sub_agent(specialist: shop.Specialist) -> SubAgent:
    def tool(order_id: str) -> Result:
        return Result.success(specialist.tool(order_id))

    tool.__name__, tool.__doc__ = specialist.tool.__name__, specialist.tool.__doc__
    tools = [action(approval=True)(tool) if specialist.needs_approval else tool]
    return SubAgent(specialist.name, specialist.description, specialist.instructions, tools)


async def open_desk(job, stack):
    store = stack.enter_context(open_checkpointer(job.postgres or job.sqlite))
    team = [sub_agent(specialist) for specialist in job.team]
    limits = Limits(history_tokens=shop.WINDOW_TOKENS)
    graph = supervisor(team, model=chat_model(job), instructions=shop.SUPERVISOR, limits=limits, checkpointer=store)
    return desk_for(graph, job)
