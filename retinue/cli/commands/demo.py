"""`retinue demo`: run sample conversations through the support application, on a temporary copy of the demo shop."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from retinue.cli.commands.chat import chat
from retinue.cli.output import print_stdout

CONVERSATIONS = [
    ["订单编号 9527 现在到哪里了？"],
    ["Where is order 9527?"],
    ["对比一下订单 9527 和 9528 的物流状态"],
    ["查一下订单 9527，如果已经发货就帮我直接申请退款", "尺码不合适，还没收到货", "确认", "查一下订单 9527"],
    ["查一下订单 9528，如果已经发货就帮我直接申请退款"],
    ["I want a refund for order 9526, it leaks", "no"],
    ["Where is order 1234?"],
    ["Where is my order?"],
    ["Hello"],
]


def demo() -> None:
    """Play sample conversations on a scratch shop, then open the chat."""
    from retinue.applications import load
    from retinue.checkpoints.saver import open_checkpointer
    from retinue.cli.app_loader import print_model
    from retinue.cli.conversation import Conversation
    from retinue.graphs.support.shop import ScratchShop

    print_model("support")
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        open_checkpointer(Path(folder, "threads.db")) as store,
    ):
        graph = load("support", checkpointer=store, shop=ScratchShop(Path(folder, "shop.db")))
        for number, messages in enumerate(CONVERSATIONS, 1):
            conversation = Conversation(graph, f"demo-{number}", None)
            print_stdout(f"\n── Conversation {number} ──")
            for message in messages:
                print_stdout(f"> {message}")
                answer = conversation.say(message)
                print_stdout(f"[{', '.join(answer.agents) or 'no sub-agent'}]\n{answer.reply}")
    if sys.stdin.isatty() and sys.stdout.isatty():
        print_stdout("\n── Your turn. The demo customer has orders 9526 to 9529. ──")
        chat()
