"""Play the support conversations against the endpoint that the settings name, and check what must hold for any model.

    OPENAI_BASE_URL=http://127.0.0.1:8080/v1 RETINUE_TIMEOUT_SECONDS=900 python benchmarks/real_model.py

Every turn must end in a reply, with no traceback, no invented id and no write that was not approved. Whether the
model was of any help is shown, not judged. docs/guards.md says how to serve a small model.
"""

import re
import sys
import traceback
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from retinue import load, open_checkpointer, transcript
from retinue.cli.conversation import Conversation
from retinue.graphs.support.shop import ScratchShop
from retinue.models import describe_model, is_embedded
from retinue.settings import read_settings

APPROVE, REJECT = "确认", "no"
CONVERSATIONS = [
    ["订单编号 9527 现在到哪里了？"],
    ["Where is order 9527?"],
    ["对比一下订单 9527 和 9528 的物流状态"],
    ["查一下订单 9527，如果已经发货就帮我直接申请退款", "尺码不合适，还没收到货", APPROVE],
    ["查一下订单 9528，如果已经发货就帮我直接申请退款"],
    ["Where is order 1234?"],
    ["Where is my order?"],
    ["Hello"],
    # A weak model seldom gets as far as an approval in Chinese.
    ["I want a refund for order 9526. It arrived, but it leaks.", REJECT],
    ["I want a refund for order 9526. It arrived, but it leaks.", APPROVE],
]


def invented_ids(reply, known):
    """Found without the grounding check, which is among the things under test."""
    return sorted(set(re.findall(r"\d{4,}", reply)) - set(re.findall(r"\d{4,}", known)))


def play(messages, folder, tally):
    """One conversation on a shop of its own. Returns what went wrong."""
    faults, waiting, shop = [], False, ScratchShop(folder / "shop.db")
    with open_checkpointer(folder / "threads.db") as store:
        graph = load("support", checkpointer=store, shop=folder / "shop.db")
        conversation = Conversation(graph, "real", None)
        for number, message in enumerate(messages, 1):
            before, seen = shop.export().model_dump_json(), len(transcript(graph, "real"))
            print(f"\n> {message}")
            tally["turns"] += 1
            try:
                answer = conversation.say(message)
            except Exception:
                faults.append(f"{message}: no reply\n{traceback.format_exc()}")
                break
            for event in transcript(graph, "real")[seen:]:
                if event.type not in ("user", "model", "reply"):
                    print(f"  {event.agent} {event.type}: {' '.join(event.message.split())[:400]}")
                tally[f"guard: {event.data['guard']}" if event.type == "guard" else f"event: {event.type}"] += 1
            print(answer.reply, flush=True)
            after = shop.export().model_dump_json()
            if not answer.reply.strip():
                faults.append(f"{message}: an empty reply")
            if invented := invented_ids(answer.reply, " ".join([*messages[:number], after])):
                faults.append(f"{message}: invented {invented}")
            if after != before and not (waiting and message == APPROVE):
                faults.append(f"{message}: a write that was not approved")
            tally["writes"] += after != before
            tally["turns with a sub-agent"] += bool(answer.agents)
            waiting = bool(answer.pending)
    return faults


def main():
    settings = read_settings()
    if is_embedded(settings):
        sys.exit("This needs a language model. Set OPENAI_BASE_URL or OPENAI_API_KEY, and RETINUE_MODEL.")
    print(f"Model: {describe_model(settings)}")
    tally, faults = Counter(), []
    for messages in CONVERSATIONS:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            faults += play(messages, Path(folder), tally)
    print("", *(f"{count:4} {name}" for name, count in sorted(tally.items())), f"{len(faults):4} faults", sep="\n")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
