"""The `recall` tool as a model sees it. `history/recall.py` answers its calls."""

from pydantic import BaseModel

from retinue.nodes.spec.signature import Signature
from retinue.nodes.spec.tool import Tool


class Query(BaseModel):
    query: str


class Recall(Tool):
    """Run by the engine itself, since it reads the transcript."""

    signature = Signature(
        "recall",
        "Use when the user refers to something from earlier in this conversation that you no longer see. "
        "It searches the older turns by their words, so use words that would have been said then.",
        Query,
        (
            "What did I tell you earlier about that?",
            "我之前说过的那个是什么？",
            "Do you remember what I said at the start?",
            "Remind me what I mentioned before",
            "你还记得我一开始说了什么吗？",
            "我前面提到过的内容是什么",
        ),
    )


RECALL = Recall(None)
