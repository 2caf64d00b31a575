"""Draw 20 of a file's conversations for a slow model, the same ones every time.

    python benchmarks/draw_cases.py tests/fixtures/conversations/held_out.jsonl > cases.jsonl

They are taken in turns from eight groups: English and Chinese, by the first write that is expected.
"""

import hashlib
import json
import re
import sys
from collections import defaultdict
from itertools import chain, zip_longest
from pathlib import Path

COUNT = 20
SEED = b"retinue"


def group_of(case):
    is_chinese = bool(re.search("[一-鿿]", case["turns"][0]["say"]))
    write = next((str(each) for turn in case["turns"] for each in turn.get("proposes", ())), None)
    kind = "none" if write is None else "refund" if "refund" in write else "cancel" if "cancel" in write else "other"
    return ["none", "refund", "cancel", "other"].index(kind), is_chinese


def draw(lines):
    groups = defaultdict(list)
    for line in sorted(lines, key=lambda line: hashlib.sha256(SEED + json.loads(line)["name"].encode()).digest()):
        groups[group_of(json.loads(line))].append(line)
    in_turns = chain.from_iterable(zip_longest(*(groups[key] for key in sorted(groups))))
    return [line for line in in_turns if line][:COUNT]


if __name__ == "__main__":
    sys.stdout.buffer.writelines(line + b"\n" for line in draw(Path(sys.argv[1]).read_bytes().splitlines()))
