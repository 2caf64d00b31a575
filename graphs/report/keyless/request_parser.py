"""Parse a message into a `Question` with patterns. Words that may narrow it but are not understood are reported."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from retinue.graphs.report import names
from retinue.graphs.report.analysis import TOP, cut, days_of
from retinue.graphs.report.findings import LONGEST_RANKING, Question, Role, Topic
from retinue.graphs.report.keyless import name_matching, vocabulary
from retinue.graphs.report.keyless.date_parser import parse_dates
from retinue.graphs.report.keyless.name_matching import Similarity, whole_word_pattern
from retinue.graphs.report.names import plain
from retinue.graphs.report.problems import DataError
from retinue.graphs.report.sales import Ledger
from retinue.nodes.text.phrases import Phrase

CHARS_READ = 1_000
NAMES_SHOWN = 3
MOST_UNKNOWN_WORDS = 8
_RANKINGS: dict[Role, Topic] = {"product": "products", "region": "regions", "customer": "customers"}
_EXCLUDES_WHICH = Phrase(
    'I cannot tell which of these names "{word}" leaves out. Ask about one kind of name at a time.',
    "我分不清“{word}”要排除的是哪一项。请每次只指定一类名称。",
)
_CAN_TELL = Phrase(
    "I can tell revenue, orders, the change on the period before, top products, regions and customers, cancellations "
    "and unusual orders, or write a report.",
    "我可以查询销售额、订单、环比、商品、地区和客户排行、取消退货和异常订单，也可以写销售报告。",
)
_OFF_TOPIC = Phrase(
    "I only answer questions about these sales files. {help}", "我只能回答与这些销售数据有关的问题。{help}"
)
_BEYOND = Phrase(
    "I read only past sales, so I cannot tell profit, costs, stock or forecasts. {help}",
    "我只读取已发生的销售记录，无法回答利润、成本、库存或预测。{help}",
)
_NOT_FOUND = Phrase(
    'I found no product, region, customer or order for "{words}". Spell it as the files do, as in: {names}.',
    "没有找到与“{words}”对应的商品、地区、客户或订单，请使用文件中的写法，例如：{names}。",
)
UNUSED = Phrase(
    'I did not understand "{words}", and these figures take no account of it.',
    "我没有理解“{words}”，以上数字未按它筛选。",
)


@dataclass(frozen=True)
class ParsedRequest:
    question: Question
    unused: str
    """Words that may have been meant to narrow the question."""


def parse_request(
    message: str, ledger: Ledger, similarity: Similarity, earlier: Question | None = None, *, for_report: bool = False
) -> ParsedRequest:
    """`earlier` is the thread's previous question, which a follow-up such as "And in France?" builds on."""
    text = plain(message[:CHARS_READ])
    earlier = earlier if re.search(vocabulary.FOLLOWS_ON, text) else None
    named, text = _whole_names(ledger, text, lambda spelling: not spelling.isdigit())
    topics = _topics(text)
    is_general = bool(re.search(vocabulary.DOCUMENT, text)) or not set(topics) - {"totals"}
    for_report |= is_general and bool(re.search(vocabulary.REPORT, text))
    if re.search(vocabulary.NOT_IN_SALES, text) and not for_report:
        raise DataError(_BEYOND, help=_CAN_TELL)
    today = max(days_of(ledger), default=date.today())
    days, text = parse_dates(vocabulary.with_digits(text), today, for_report=for_report, compares="change" in topics)
    count = next((int(match[1] or match[2]) for match in re.finditer(vocabulary.COUNT, text)), TOP)
    numbered, text = _whole_names(ledger, re.sub(vocabulary.COUNT, " ", text), str.isdigit)
    named |= {role: [*named.get(role, []), *found] for role, found in numbered.items()}
    question = Question(names=named, count=min(max(count, 1), LONGEST_RANKING), **days)
    if for_report:
        unused = _fill_for_report(question, message, text, ledger, similarity)
    else:
        question.topics = topics
        unused = _fill(question, text, ledger, similarity, is_follow_up=bool(earlier))
    if excludes := re.search(vocabulary.EXCLUDES, text):
        if len(question.names) > 1:
            raise DataError(_EXCLUDES_WHICH, word=excludes[0])
        question.excluding, unused = list(question.names), unused if question.names else [excludes[0], *unused]
    if earlier and not (for_report and earlier.topics):
        question = _merge_follow_up(question, earlier, has_days=bool(days))
    return ParsedRequest(question if for_report else _adjust_topics(question), " ".join(unused[:MOST_UNKNOWN_WORDS]))


def _fill(question: Question, text: str, ledger: Ledger, similarity: Similarity, *, is_follow_up: bool) -> list[str]:
    """Set the names and the ranking, and return the unused words. Raise if those may be the question's subject."""
    unknown, topics = vocabulary.unknown_words(text), question.topics
    # With no sign that sales are meant, "the weather" is no WEATHER VANE.
    is_about_sales = topics or is_follow_up or re.search(vocabulary.ASKS_FOR_FIGURES, text)
    if unknown and is_about_sales and (near := _near_names(ledger, unknown, similarity)):
        question.names, unknown = question.names | near, []
    if not is_about_sales and (unknown or question == Question()):
        raise DataError(_OFF_TOPIC, help=_CAN_TELL)
    if unknown and not set(topics) - {"totals"}:
        largest = ", ".join(cut(name) for role in _RANKINGS for name in names.some_names(ledger, role, NAMES_SHOWN))
        raise DataError(_NOT_FOUND, words=" ".join(unknown[:MOST_UNKNOWN_WORDS]), names=largest)
    question.lowest = bool(re.search(vocabulary.LOWEST, text))
    if re.search(vocabulary.UNITS, text) and set(topics) - {"totals"}:
        question.by = "units"
    if {"regions", "customers"} & set(topics) and "cancellations" in topics:
        question.by, question.topics = "cancelled", [topic for topic in topics if topic != "cancellations"]
    elif re.search(vocabulary.ORDERS, text):
        question.by = "orders"
    if question.trend_by:
        question.topics = ["trend", *(topic for topic in topics if topic not in ("totals", "trend", "change"))]
    return unknown


def _fill_for_report(question: Question, message: str, text: str, ledger: Ledger, similarity: Similarity) -> list[str]:
    """Set the regions, and return the unused proper names. Other unknown words tend to be about readers or tone."""
    unknown = vocabulary.unknown_words(text)[:MOST_UNKNOWN_WORDS]
    if regions := [name for word in unknown for name in name_matching.synonyms_of(ledger, "region", word, similarity)]:
        question.names["region"] = [*question.names.get("region", []), *regions]
        return []
    return [word for word in unknown if re.search(rf"\b(for|in|on) {re.escape(word.capitalize())}\b", message)]


def _topics(text: str) -> list[Topic]:
    text = re.sub(vocabulary.HOW_MANY, " total ", text)
    topics = [topic for topic, words in vocabulary.TOPICS.items() if re.search(words, text)]
    if "cancellations" in topics or "outliers" in topics:
        topics = [topic for topic in topics if topic != "products"]
    asks_for_total = re.search(r"\btotal (revenue|sales),? and\b|总销售额和", text)
    return [topic for topic in topics if topic != "totals" or asks_for_total] or topics


def _whole_names(ledger: Ledger, text: str, is_wanted: Callable[[str], bool]) -> tuple[dict[Role, list[str]], str]:
    """Take the exact names out of the text, longest first. A stop word or small number needs a cue: "customer 12"."""
    found = [(role, *each) for role in name_matching.ROLES for each in name_matching.exact_matches(ledger, role, text)]
    named: dict[Role, list[str]] = {}
    taken: dict[str, Role] = {}
    for cued in (True, False):
        for role, name, spelling in sorted(found, key=lambda each: -len(each[2])):
            is_plain = not vocabulary.unknown_words(spelling) or (
                spelling.isascii() and len(spelling) < 3 + spelling.isdigit()
            )
            pattern = (vocabulary.CUES[role] if cued else "") + whole_word_pattern(spelling)
            is_inside = any(spelling != other and spelling in other and other in text for _, _, other in found)
            if not is_wanted(spelling) or (is_plain and not cued) or (cued and is_inside):
                continue
            if taken.get(spelling) == role or re.search(pattern, text):
                text, taken[spelling] = re.sub(pattern, " ", text), role
                named[role] = list(dict.fromkeys([*named.get(role, []), name]))
    return named, text


def _near_names(ledger: Ledger, words: list[str], similarity: Similarity) -> dict[Role, list[str]]:
    """The names that match all the words, by their parts or as translations of regions."""
    if len(words) > MOST_UNKNOWN_WORDS:
        return {}
    for role in ("region", "product", "customer"):
        if found := names.resembling(ledger, role, " ".join(words)):
            return {role: found}
    regions = [name_matching.synonyms_of(ledger, "region", word, similarity) for word in words]
    return {"region": [name for each in regions for name in each]} if all(regions) else {}


def _merge_follow_up(question: Question, earlier: Question, *, has_days: bool) -> Question:
    """Take from the earlier question whatever the follow-up leaves out."""
    kept = set() if has_days else {"period", "periods_back", "first_day", "last_day"}
    if not question.topics:
        kept |= {"topics", "trend_by", "count", "by", "lowest"} - question.model_dump(exclude_defaults=True).keys()
    # "And which region sold most?" is not about the one region before.
    dropped = {*question.names, *(role for role, topic in _RANKINGS.items() if topic in question.topics)}
    still = {role: found for role, found in earlier.names.items() if role not in dropped}
    excluding = [*question.excluding, *(role for role in earlier.excluding if role in still)]
    merged = {"names": still | question.names, "excluding": excluding}
    return question.model_copy(update={name: getattr(earlier, name) for name in kept} | merged)


def _adjust_topics(question: Question) -> Question:
    """Drop a ranking that would have a single name in it, and add one where several names are to be compared."""
    topics = list(question.topics)
    for role, found in question.only.items():
        instead: list[Topic] = ["cancellations"] if question.by == "cancelled" else []
        topics = [each for topic in topics for each in (instead if topic == _RANKINGS.get(role) else [topic])]
        if role == "order" or len(found) > 1:
            topics = [*([t for t in topics if t != "change"] or ["totals"]), _RANKINGS.get(role, "products")]
    return question.model_copy(update={"topics": topics or (["totals"] if question.topics else [])})
