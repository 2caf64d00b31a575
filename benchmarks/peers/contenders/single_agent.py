"""One LangChain agent with every specialist's instructions and tools, and no sub-agent.

Tuned: `return_direct` on each tool that gives a reply, the same window as the others, and one checkpoint a run.
"""

from benchmarks.peers.contenders.graph_desk import chat_model
from benchmarks.peers.contenders.with_langchain import Window, open_saver, streaming_desk, sub_agent


async def open_desk(job, stack):
    window = [Window()] if job.tuned else []
    graph = sub_agent(job.team.as_one, chat_model(job), job, *window, checkpointer=await open_saver(job, stack))
    return streaming_desk(graph, job)
