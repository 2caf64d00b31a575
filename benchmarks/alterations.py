"""Make a right reply wrong. Amounts and ids are found without the check's reader, so what it overlooks is a miss."""

import random
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise

AMOUNT = re.compile(r"(?<=\$)\d+(?:,\d{3})*(?:\.\d+)?|(?<![\w.,$])\d+(?:,\d{3})*\.\d\d(?![\w%]|\.\d)")
ID = re.compile(r"\b(?:(?=[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]{5,}|[a-z_]+_\d{4,}|\d{7,})\b")


def moved(text: str, seed: str) -> Iterator[tuple[str, str]]:
    """Each amount in turn, up and down by $1 to $40. One that is written with cents is also moved by cents."""
    chance = random.Random(seed)
    for match in AMOUNT.finditer(text):
        amount = Decimal(match[0].replace(",", ""))
        for sign in (1, -1):
            changes = [Decimal(chance.randint(1, 40)), Decimal(chance.randint(100, 4000)).scaleb(-2)]
            for change in changes if "." in match[0] else changes[:1]:
                if (altered := amount + sign * change) > 0:
                    spelled = f"{altered:,}" if "," in match[0] else str(altered)
                    yield text[: match.start()] + spelled + text[match.end() :], f"{match[0]} to {spelled}"


def swapped(text: str) -> Iterator[tuple[str, str]]:
    """Each line with an id and an amount trades its first amount with the next such line about other ids."""
    rows = []
    for line in re.finditer(r"(?:(?!\\n).)+", text):
        if (ids := set(ID.findall(line[0]))) and (amount := AMOUNT.search(text, line.start(), line.end())):
            rows.append((ids, amount))
    for (ids, one), (other_ids, other) in pairwise(rows):
        if ids != other_ids and Decimal(one[0].replace(",", "")) != Decimal(other[0].replace(",", "")):
            parts = text[: one.start()], other[0], text[one.end() : other.start()], one[0], text[other.end() :]
            yield "".join(parts), f"{one[0]} with {other[0]}"
