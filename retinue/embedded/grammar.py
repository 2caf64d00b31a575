"""The little English and Chinese grammar that the embedded model knows. None of it is about any application."""

import re
import unicodedata
from dataclasses import dataclass

from retinue.nodes.text.language import HAN

MAX_CLAUSES = 24


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE | re.ASCII)


_BREAK = _any_of(
    r"(?<=[?？])|[!！;；。，\n]+|[,.:：](?=\s|$)|,(?!\d{3})|\s[-–—]+\s",
    r"(?=谢谢)|(?<=^[你您]好)(?![呀啊])|(?<=^hi) (?!there)|(?<=^hello) (?!there)",
    r"(?<=[\u3400-\u9fff]) +(?=[\u3400-\u9fff])",
    r"\b(?:and then|and also|and|but|also|then|plus)\b",
    r"然后|另外|顺便|并且|而且|还有(?!多|几|没)|但是|不过|再(?=帮|给|查|把|看)|(?<=了)(?=我[要想])",
    r"(?=\b(?:because|since|cause|if|provided|in case|as long as|as it|as they|as i)\b)",
    r"(?=因为|由于|原因是|理由是|如果|(?<!主)要是|假如|若)|(?<=的话)",
)
_CAUSE = _any_of(
    r"(?:because(?: of)?|since|cause|as(?= (?:it|they|i)\b)|(?:the |my )?reason(?: is)?)\b",
    r"因为|由于|(?:原因|理由)是?",
)
_CONDITION = _any_of(r"^(?:if|provided|in case|as long as)\b", r"^(?:如果|要是|假如|若)|的话$")
_CONSEQUENCE = _any_of(
    r"就|则|那么|(?=请|帮我|给我|直接)",
    r"\b(?=please\b|i want\b|i'd like\b)",
    r"(?:(?<=if so)|(?<=if yes)) ",
    r"(?:(?<=\wed)|(?<= sent)|(?<= out)|(?<= way)) (?!(?:already|yet|out|off|to|by|in|on|at|from|for|today|the|it)\b)",
)
_QUESTION = _any_of(
    r"[?？]$",
    r"^(?:wh(?:at|ere|en|ich|o|y)(?:'?s)?|how(?:'s)?|is|are|was|has|can|could|will|would)\b(?!'| not\b)",
    r"^(?:have|do|does|did) (?:i|we|you|they|it|my|the)\b",
    r"[吗呢么]$|哪|什么|啥(?!的)|(?<!不)咋|多少|多久|(?<![好这那了有])几(?!乎)|怎么(?!想|用)|怎样|如何|是否|有没有|[了货到]没有?$",
)
_WISH = _any_of(
    r"\b(?:please|pls|(?:i|we)(?: just| also| really)? (?:want|wanna|need|would like)|i'd like|let me|tell me)\b",
    r"帮|请|麻烦|给我|(?<![不想需没有])要(?!了)|(?<!不)想|查|看看|看一?下|把|一下|吧$",
)
_POLITE = _any_of(r"^(?:can|could|will|would) (?:you|u)\b(?! tell| explain)|\b(?:please|pls)\b", r"[帮给]我|麻烦")
_STATEMENT = _any_of(
    r"(?:i|we|it|its|they|he|she|you|there|the|a|an|my|our|this|that|these|those)\b",
    r"(?:too|not|no|yes|still|never|already|wrong|very|so|nothing|\w+n'?t|\w+ed)\b",
    r"\W*\w*\d|\w+ \S*\d\S* (?:is|was|has|had|\w+n'?t|\w+ed|came)\b",
)
_NEGATION = _any_of(
    r"\b(?:not|no|never|nothing|nobody|without|cannot|(?:ca|do|does|did|has|have|is|was|wo)nt)\b|n't",
    r"[没不未无别]",
)
_PROHIBITION = _any_of(r"^(?:please |pls )?(?:don'?t|do not) (?!want|need|like|know|think)", r"^[请先]?别(?![的人家])")
_BACK_REFERENCE = _any_of(
    r"\b(?:it|its|them|(?:this|that)(?: one| \w+)?(?=\W*$))\b",
    r"它|[这那该]一?[个笔单件](?!.{0,6}的)",
)
_EARLIER_TALK = _any_of(
    r"\b(?:earlier|before|previous(?:ly)?|ago|last time|at (?:first|the (?:very )?(?:start|beginning)))\b",
    r"\b(?:remember|recall|forg[eo]t|remind me (?:of|wh\w+|how))\b",
    r"\b(?:i|you|we)(?:'ve| have| had| just| already)* (?:said|told|mentioned|asked|gave|given|wrote|talked)\b",
    r"\b(?:did|have|were) (?:i|you|we)\b|\bwh(?:at|ich|o|en)(?:'s| is| was| are| were) my\b",
    r"之前|以前|先前|此前|前面|上面|刚才|刚刚|上次|开始|开头|最初|最早|记得|忘了|提到|第一[个句条]",
    r"(?:[说提问讲聊给]|告诉)过|[我你][说讲问]的|我的?.{0,10}[是叫](?:什么|啥|多少)",
)
_FILLER = _any_of(
    r"\b(?:and|what|how|about|or|the|one|is|it'?s?|for|number|no|please|too|also|ok)\b",
    r"[那呢和与跟还有是的吧号啊]|[^A-Za-z\d\u3400-\u9fff]",
)
_PROPER_NAME = re.compile(r"\b(?:in|at|for|of|about|called|named) ([A-Z][a-z]+(?:[ -][A-Z][a-z]+){0,3})\b")
_NO_PLACE_OR_PERSON = _any_of(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|today|tomorrow|celsius|fahrenheit|english|chinese",
    r"(?:january|february|march|april|may|june|july|august|september|october|november|december)\b",
)
_YES = _any_of(
    r"y|yes|yeah|yep|yup|sure|ok|okay|correct|right|i have|it (?:has|did)", r"是的?|对的?|嗯|好的?|要|有|可以|确认"
)
_NO = _any_of(r"n|no|nope|nah|i haven't|it hasn't", r"不|不是|不要|不用|没|没有|否")


@dataclass(frozen=True)
class Clause:
    text: str
    is_cause: bool = False
    is_condition: bool = False
    is_consequence: bool = False

    @property
    def is_question(self) -> bool:
        return bool(_QUESTION.search(self.text))

    @property
    def is_inquiry(self) -> bool:
        """A question that wants an answer, as against "can you…?", which wants something done."""
        return self.is_question and not _POLITE.search(self.text)

    @property
    def forbids(self) -> bool:
        return bool(_PROHIBITION.search(self.text))

    @property
    def is_wish(self) -> bool:
        return bool(_WISH.search(self.text))

    @property
    def asks_for_something(self) -> bool:
        """A question, a wish or a command, as against a statement."""
        if self.is_cause or self.is_condition:
            return False
        is_command = not HAN.search(self.text) and not _STATEMENT.match(self.text)
        return self.is_question or is_command or self.is_wish or self.is_consequence


def normal(text: str) -> str:
    """Full-width letters and digits become plain ones. Chinese punctuation stays, since it marks the clauses."""
    plain = re.sub(r"[０-９Ａ-Ｚａ-ｚ＃－＿＠．]+", lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return plain.replace("’", "'").strip()


def clauses_of(text: str) -> list[Clause]:
    clauses: list[Clause] = []
    for piece in filter(None, (each.strip() for each in _BREAK.split(text, maxsplit=4 * MAX_CLAUSES))):
        # After a request, 了就 gives a condition. On its own it tells what happened.
        if "了就" in piece and not _CONDITION.search(piece) and clauses and clauses[-1].asks_for_something:
            piece = f"如果{piece}"
        if _CONDITION.search(piece):
            condition, *consequence = _CONSEQUENCE.split(piece, maxsplit=1)
            clauses += [
                Clause(condition.strip(), is_condition=True),
                *(Clause(each.strip(), is_consequence=True) for each in consequence),
            ]
        elif cause := _CAUSE.match(piece):
            clauses.append(Clause(piece[cause.end() :].strip(), is_cause=True))
        else:
            clauses.append(Clause(piece))
    return [clause for clause in clauses if re.search(r"\w", clause.text)][:MAX_CLAUSES]


def joined(parts: list[str]) -> str:
    return ("，" if any(HAN.search(part) for part in parts) else ", ").join(parts)


def rejoined(clauses: list[Clause]) -> str:
    """A text that splits into these clauses again."""
    because = "因为" if any(HAN.search(clause.text) for clause in clauses) else "because "
    return joined([because * clause.is_cause + clause.text for clause in clauses])


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def proper_names(text: str) -> list[str]:
    """English marks a name with capitals, and "in" or "for" says that it is what the sentence is about."""
    return [name for name in _PROPER_NAME.findall(text) if not _NO_PLACE_OR_PERSON.match(name)]


def refers_back(text: str) -> bool:
    return bool(_BACK_REFERENCE.search(text))


def refers_to_earlier_talk(text: str) -> bool:
    return bool(_EARLIER_TALK.search(text))


def is_filler(text: str) -> bool:
    """Nothing but joining words, as is left of "and what about 1234?" without its number."""
    return not _FILLER.sub("", text)


def yes_or_no(text: str) -> bool | None:
    bare = re.sub(r"\W+$| please\W*$| thanks\W*$", "", text.strip())
    return True if _YES.fullmatch(bare) else False if _NO.fullmatch(bare) else None
