"""Make docs/images/trace.png: `python -m benchmarks.trace_picture`. It needs the `dev` extra and Chromium.

The support desk runs for real on the demo shop. Its model is scripted: it takes as long as a quick endpoint, its price
is made up, and its first reply holds a wrong amount, for the grounding guard to catch.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from langchain_core.messages import HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from rich.console import Console

from retinue import load, transcript, with_price
from retinue.testing import Reply, Request, ScriptedModel, call
from retinue.trace.page import page
from retinue.trace.terminal import print_tree
from retinue.trace.tree import turns_of
from tests.kit.browser import page_of

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "trace.png"
QUESTION = "Where is order 9527, and what did I pay for it?"


def decide(request: Request) -> Reply:
    offered = {tool["function"]["name"] for tool in request.tools}
    time.sleep(0.55 if "track_order" in offered else 0.35)
    if "order_agent" not in offered:
        tool = "track_order" if "track_order" in offered else "lookup_order"
        return call(tool, order_id="9527")
    if isinstance(request.messages[-1], ToolMessage):
        return "Order 9527 is on its way. You paid $98.90."
    if request.last == QUESTION:
        return [call("logistics_agent", request="Where is 9527?"), call("order_agent", request="What did 9527 cost?")]
    return "Order 9527 is on its way. You paid $89.90."


def main() -> None:
    with TemporaryDirectory() as folder:
        model = with_price(ScriptedModel(decide, repeat=True), input=1, output=4)
        graph = load("support", model=model, checkpointer=InMemorySaver(), shop=Path(folder, "shop.db"))
        for thread in ("warm-up", "demo"):
            graph.invoke({"messages": [HumanMessage(QUESTION)]}, {"configurable": {"thread_id": thread}})
        turns, html = turns_of(transcript(graph, "demo")), Path(folder, "trace.html")
        print_tree(turns, Console(width=116))
        html.write_text(page("demo", turns), encoding="utf-8")
        PICTURE.parent.mkdir(exist_ok=True)
        with page_of(html) as shown:
            shown.locator("body").screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
