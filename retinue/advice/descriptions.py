"""What can be told about a description from its words alone, in English and Chinese."""

import math
import re

from retinue.nodes.text.language import HAN

_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?])\s+|(?<=[。！？])|\n\s*\n")
_SAYS_WHEN = re.compile(
    r"^(?:when(?:ever)?|if|for|only|once|after|before)\b"
    r"|\b(?:use[ds]?|useful|best|call(?:ed)?|invoke|choose|pick|consult|ask|delegate|route)\b"
    r"(?: (?:this|it|me|only|agent|sub-?agent|tool|here|first|last|\w+_\w+))* "
    r"(?:when(?:ever)?|if|for|to|on|about|after|before|once|with|in|as)\b"
    r"|\b(?:when(?:ever)?|if) "
    r"(?:asked|someone|anyone|you|they|(?:the |an? )?(?:user|customer|caller|client|request)s?)\b"
    r"|^(?:当|如果|若|凡)|用于|用来|适用|[时后前][，,]?\s?(?:请|才|再|就)?(?:使用|调用|用|交给|选)",
    re.IGNORECASE,
)
# What any description may say, whatever it is for.
_EMPTY_ENGLISH = re.compile(
    r"an?|the|this|that|these|those|it|its|they|them|their|your?|me|s|one|any|some|all|every|each|other|and|or|but|not"
    r"|of|to|for|in|on|at|by|with|from|about|as|into|up|out|is|are|be|been|was|has|have|do|does|can|will|would|should"
    r"|when(ever)?|if|what|which|who|how|whether|only|also|please|use[ds]?|useful|call|ask(s|ed|ing)?|wants?|like"
    r"|need(s|ed)?|know|questions?|requests?|(inquir|quer)(y|ies)|users?|customers?|someone|sub|agents?|tools?"
    r"|help(s|ful)?|handles?|answers?|related|regarding|(any|some|every)?things?|stuff|tasks?|general|various"
    r"|necessary|appropriate|required|information|info|details?|given"
)
_EMPTY_CHINESE = re.compile(
    "用户|客户|顾客|询问|咨询|想要|需要|使用|调用|用于|用来|适用于?|处理|负责|相关|有关|关于|问题|如果|工具|助手|各种|事情|任何"
    "|查询|了解|[当时的了或和与及请想要问]"
)
_LOOKS_UP = re.compile(r"(get|fetch|find|look|lookup|retrieve|read|search|show|give|return|check)(e?s)?")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ing|ed|es|s|e|y)$")


def sentences(description: str) -> list[str]:
    return [" ".join(each.split()) for each in _SENTENCE_END.split(description) if each.strip()]


def says_when(sentence: str) -> bool:
    """It gives an occasion, and not an empty one such as "use when needed"."""
    return bool(_SAYS_WHEN.search(sentence) and topics(sentence))


def topics(text: str) -> dict[str, str]:
    """Each telling word's stem, with the word as written. Chinese counts in pairs of characters."""
    words = [word for word in re.findall(r"[a-z\d]+", text.lower()) if not _EMPTY_ENGLISH.fullmatch(word)]
    stems = {"look" if _LOOKS_UP.fullmatch(word) else _stem(word): word for word in words}
    runs = re.findall(f"{HAN.pattern}+", _EMPTY_CHINESE.sub(" ", text))
    return stems | {run[at : at + 2]: run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1))}


def likeness(one: str, other: str) -> tuple[float, list[str]]:
    """The cosine of two texts' sets of topics, and the words that they share. One word in common is not much."""
    mine, theirs = topics(one), topics(other)
    shared = [word for stem, word in mine.items() if stem in theirs]
    if not shared or (len(shared) == 1 and mine.keys() != theirs.keys()):
        return 0, shared
    return len(shared) / math.sqrt(len(mine) * len(theirs)), shared


def _stem(word: str) -> str:
    return re.sub(r"(\w)\1$", r"\1", _ENDING.sub("", word))
