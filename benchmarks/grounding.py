"""Measure the grounding check on recorded conversations: altered amounts caught, and false alarms.

Run `python benchmarks/grounding.py [conversations.jsonl]`. docs/grounding.md describes the method.
"""

import argparse
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from retinue.nodes.guards.grounding import figures_only, ungrounded

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CONVERSATIONS = DATA / "replies" / "conversations.jsonl"
POLICY = DATA / "retail" / "policy.md"

# Amounts are found without the check's own reader, so that one which it overlooks counts as a miss.
AMOUNT = re.compile(r"(?<=\$)\d+(?:,\d{3})*(?:\.\d+)?|(?<![\w.,$])\d+(?:,\d{3})*\.\d\d(?![\w%]|\.\d)")

# Replies that really are wrong, by (conversation, message), with the wrong figures. Model-labelled.
MISTAKES = {(42, 23): {"#W8367380-CNL", "#W1242543-CNL"}}


@dataclass
class Reply:
    place: tuple[int, int]
    text: str
    evidence: list[str]


@dataclass
class Score:
    with_figures: int = 0
    altered: int = 0
    missed: list[str] = field(default_factory=list)
    false_alarms: list[str] = field(default_factory=list)
    mistakes: list[str] = field(default_factory=list)

    @property
    def caught_rate(self) -> float:
        return 1 - len(self.missed) / max(self.altered, 1)

    @property
    def false_alarm_rate(self) -> float:
        return len(self.false_alarms) / max(self.with_figures, 1)


def replies(path: Path, instructions: str = "") -> Iterator[Reply]:
    """Yield each assistant reply with all that the user, the system and the tools said before it."""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines()):
        evidence = [instructions]
        for index, message in enumerate(json.loads(line)["messages"]):
            if text := message.get("content"):
                if message["role"] == "assistant":
                    yield Reply((number, index), text, list(evidence))
                else:
                    evidence.append(text)


def alterations(text: str, rng: random.Random) -> Iterator[tuple[str, str]]:
    """Yield the text and the new amount for each amount in turn: up and down, by whole dollars and with cents."""
    for match in AMOUNT.finditer(text):
        amount = Decimal(match[0].replace(",", ""))
        for sign in (1, -1):
            for change in (Decimal(rng.randint(1, 40)), Decimal(rng.randint(100, 4000)).scaleb(-2)):
                if (altered := amount + sign * change) > 0:
                    spelled = f"{altered:,}" if "," in match[0] else str(altered)
                    yield text[: match.start()] + spelled + text[match.end() :], spelled


def score(sample: list[Reply], mistakes: dict[tuple[int, int], set[str]], seed: int = 0) -> Score:
    result = Score()
    for reply in sample:
        if not figures_only(reply.text):
            continue
        result.with_figures += 1
        flagged = ungrounded(reply.text, reply.evidence)
        if flagged:
            is_mistake = set(flagged) <= mistakes.get(reply.place, set())
            (result.mistakes if is_mistake else result.false_alarms).append(f"{reply.place} {flagged}")
        for text, amount in alterations(reply.text, random.Random(f"{seed} {reply.place}")):
            result.altered += 1
            if not any(amount in figure for figure in ungrounded(text, reply.evidence)):
                result.missed.append(f"{reply.place} {amount}")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, default=CONVERSATIONS)
    parser.add_argument("--policy", type=Path, default=POLICY, help="the instructions")
    parser.add_argument("--half", choices=["even", "odd"], help="only these conversations, counted from 0")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="list the altered amounts that passed")
    options = parser.parse_args()
    for path in (options.path, options.policy):
        if not path.is_file():
            parser.error(f"{path} is not a file; pass the conversations as the argument and the policy as --policy")
    mistakes = MISTAKES if options.path.resolve() == CONVERSATIONS.resolve() else {}
    for title, instructions in (("With the policy", options.policy.read_text(encoding="utf-8")), ("Without", "")):
        sample = [r for r in replies(options.path, instructions) if options.half != ("odd", "even")[r.place[0] % 2]]
        result = score(sample, mistakes, options.seed)
        print(f"{title}:")
        print(f"  caught {result.altered - len(result.missed)} of {result.altered} ({result.caught_rate:.2%})")
        print(f"  false alarms {len(result.false_alarms)} of {result.with_figures} ({result.false_alarm_rate:.2%})")
        for label, lines in (
            ("false alarm", result.false_alarms),
            ("real mistake", result.mistakes),
            ("missed", result.missed if options.misses else []),
        ):
            for line in lines:
                print(f"    {label}: {line}")


if __name__ == "__main__":
    main()
