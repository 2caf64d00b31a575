"""deepagents, with declarative sub-agents behind its `task` tool.

Tuned: a profile drops the file tools, the summariser and the general-purpose sub-agent, none of which this shop uses.
The sub-agents are compiled ones with `return_direct`, and middleware trims the messages and ends the turn on a result.
`task` takes only words, so the shortcut before each sub-agent reads the id from those. It stores as little as
the tuned LangChain.
"""

from deepagents import GeneralPurposeSubagentProfile, HarnessProfile, create_deep_agent, register_harness_profile
from langchain.agents.middleware import hook_config
from langchain.messages import AIMessage
from langchain_core.runnables import RunnableLambda

from benchmarks.peers import shop
from benchmarks.peers.contenders.graph_desk import chat_model
from benchmarks.peers.contenders.with_langchain import Window, nested_agent, open_saver, streaming_desk
from benchmarks.peers.team import Specialist, needs_approval, order_in

LEAN = HarnessProfile(
    excluded_tools=frozenset({"ls", "read_file", "write_file", "edit_file", "delete", "glob", "grep", "execute"}),
    excluded_middleware=frozenset({"SummarizationMiddleware"}),
    general_purpose_subagent=GeneralPurposeSubagentProfile(enabled=False),
    tool_description_overrides={"task": "Pass a request to one of these:\n{available_agents}"},
)


class WindowAndDirectReturn(Window):
    """`task` has no `return_direct` of its own."""

    @hook_config(can_jump_to=["end"])
    def before_model(self, state, runtime):
        return {"jump_to": "end"} if state["messages"][-1].type == "tool" else super().before_model(state, runtime)


def as_answer(state: dict) -> dict:
    """`task` reads the last AI message, and after a direct return that holds only the call."""
    return {"messages": [AIMessage(state["messages"][-1].text)]}


def with_shortcut(specialist: Specialist, agent):
    def first(state: dict):
        request = state["messages"][-1].text
        reply, request = specialist.shortcut(request, order_in(request))
        if reply:
            return {"messages": [AIMessage(reply)]}
        return RunnableLambda(lambda _: {"messages": [("user", request)]}) | agent

    return RunnableLambda(first) if specialist.by_id or specialist.by_request else agent


def declared(specialist: Specialist, model, job) -> dict:
    named = {"name": specialist.name, "description": specialist.description}
    if job.tuned:
        return named | {"runnable": with_shortcut(specialist, nested_agent(specialist, model, job) | as_answer)}
    asking = {each.__name__: True for each in specialist.tools if needs_approval(each)}
    approval = {"interrupt_on": asking} if asking else {}
    return named | {"system_prompt": specialist.instructions, "tools": list(specialist.tools)} | approval


async def open_desk(job, stack):
    if job.tuned:
        register_harness_profile(f"openai:{shop.MODEL}", LEAN)
    model = chat_model(job)
    graph = create_deep_agent(
        model,
        system_prompt=job.team.instructions,
        subagents=[declared(specialist, model, job) for specialist in job.team.specialists],
        middleware=[WindowAndDirectReturn()] if job.tuned else [],
        checkpointer=await open_saver(job, stack),
    )
    return streaming_desk(graph, job)
