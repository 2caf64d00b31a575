"""Recorded conversations in one shape, and the fixed rule that splits them into a tuning half and a held-out half."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FILES = {
    "airline": DATA / "conversations" / "airline.jsonl",
    "telecom": DATA / "conversations" / "telecom.jsonl",
    "retail": DATA / "replies" / "conversations.jsonl",
}
RETAIL_POLICY = DATA / "retail" / "policy.md"


@dataclass
class Turn:
    user: str
    rounds: list[list[dict[str, Any]]] = field(default_factory=list)
    """Each call has `name`, `arguments` and `result`."""
    reply: str = ""


@dataclass
class Conversation:
    name: str
    policy: str
    turns: list[Turn]
    half: str


def is_present() -> bool:
    return all(path.is_file() for path in (*FILES.values(), RETAIL_POLICY))


def load(domain: str, half: str = "all") -> list[Conversation]:
    """Tasks are ordered by their SHA-256 and dealt out in turn, so all runs of one task are in the same half.

    The retail conversations name no task, and all of them count as tuned on.
    """
    rows = [json.loads(line) for line in FILES[domain].read_text(encoding="utf-8").splitlines()]
    if domain == "retail":
        policy = RETAIL_POLICY.read_text(encoding="utf-8")
        found = [
            Conversation(f"retail {number}", policy, list(_turns(row["messages"])), "tuning")
            for number, row in enumerate(rows)
        ]
    else:
        tasks = sorted({row["task"] for row in rows}, key=lambda task: sha256(task.encode()).hexdigest())
        found = [
            Conversation(
                f"{domain} {number}",
                row["policy"],
                [Turn(turn["user"], turn["rounds"], turn["reply"] or "") for turn in row["turns"]],
                "tuning" if row["task"] in tasks[::2] else "held-out",
            )
            for number, row in enumerate(rows)
        ]
    return [each for each in found if half in ("all", each.half)]


def _turns(messages: list[dict[str, Any]]) -> Iterator[Turn]:
    turn: Turn | None = None
    for message in messages:
        if message["role"] == "user":
            if turn:
                yield turn
            turn = Turn(message["content"])
        elif turn and message["role"] == "tool":
            next(call for call in turn.rounds[-1] if "result" not in call)["result"] = message["content"]
        elif turn and message.get("tool_calls"):
            turn.rounds.append([dict(call) for call in message["tool_calls"]])
        elif turn:
            turn.reply = message.get("content") or ""
    if turn:
        yield turn
