"""What a message says about the day, the style and the warmth wanted."""

import re
from typing import TypeVar

from retinue.graphs.weather.keyless.date_extraction import COUNTED, DATED, days_in
from retinue.graphs.weather.wishes import WEEKDAYS, Style, Wishes

K = TypeVar("K")


def _words(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b|{chinese}", re.IGNORECASE | re.ASCII)


# In each table, a phrase that holds another comes before it.
_STYLES: dict[Style, re.Pattern[str]] = {
    "smart casual": _words(
        r"(?:smart|business)[ -]casual|semi[ -]?formal|a date|date night|dinner|party|stylish|fashionable|chic|trendy",
        "商务休闲|休闲商务|半正式|约会|相亲|聚会|聚餐|派对|时尚|时髦|好看|漂亮|洋气",
    ),
    "business": _words(
        r"business(?:[ -]?like|y)?|office|work(?! ?out| up)|meetings?|interview|clients?|professional|corporate"
        r"|conference|presentation|commut\w+|smart(?:er)?",
        "商务|上班|通勤|职场|职业|办公室?|开会|会议|面试|客户|出差|工作|干练|专业",
    ),
    "formal": _words(
        r"formal(?:ly)?|dress(?:y|ier|ed up| up)|elegant|classy|fanc(?:y|ier)|wedding|gala|banquet|ceremony|funeral"
        r"|black[ -]tie|(?:a|my) suit",
        "正式|正装|西装|礼服|隆重|庄重|优雅|婚礼|婚宴|晚宴|宴会|典礼|年会|葬礼",
    ),
    "sport": _words(
        r"sport\w*|athletic|run(?:ning)?|jog(?:ging)?|gym|work(?:ing)? ?out|exercis\w+|training|cycl\w+|bik(?:e|ing)"
        r"|tennis|football|soccer|basketball|golf|marathon",
        "运动|跑步|[晨夜慢长]跑|健身|锻炼|骑[行车]|[打踢].?球|马拉松",
    ),
    "outdoor": _words(
        r"outdoors?y?|hik(?:e|ing)|camping|trek(?:king)?|climbing|fishing|ski(?:ing)?|mountains",
        "户外|徒步|[爬登]山|露营|野营|郊游|钓鱼|滑雪",
    ),
    "casual": _words(
        r"casual(?:ly)?|informal|relaxed|comfy|comfortable|laid[ -]back|dress(?:ed)? down|everyday|shopping"
        r"|sightseeing",
        "休闲|随意|随性|日常|舒[服适]|轻松|宽松|逛街|散步|旅游",
    ),
}
_DRESSY = ("smart casual", "business", "formal")
_WARMTH = {
    1: _words(
        r"warmer|warmly|thicker|heavier|cos(?:y|ier)|coz(?:y|ier)|(?:keep|stay|something)(?: me)? warm|more layers"
        r"|too (?:cold|thin|light|chilly)|not warm enough|(?:i|i'm|i am)(?: \w+){0,2} (?:cold|freezing|chilly)"
        r"|runs? cold|bundle up",
        "保暖|暖和?一?[点些]|[再更]暖|厚实|厚一?[点些]|加厚|多穿|穿多|怕冷|太[薄少]|不够[暖厚]|我(?:觉得|有点|很|好)+冷",
    ),
    -1: _words(
        r"cooler|lighter|thinner|breathable|(?:keep|stay|something)(?: me)? (?:cool|light)|(?:fewer|less) layers"
        r"|too (?:hot|warm|thick|heavy)|(?:i|i'm|i am)(?: \w+){0,2} (?:hot|sweating)|runs? (?:hot|warm)",
        "凉快一?[点些]|清凉|轻薄|轻便|透气|薄一?[点些]|少穿|穿少|怕热|太[厚多]|我(?:觉得|有点|很|好)+热",
    ),
}
_DAYS = {
    "other": _words(
        r"yesterday|last (?:night|week|month|year)|next (?:month|year)|in (?:\w+ (?:weeks|months)|a month)",
        "昨[天日晚]|(?<![目当之])前天|上个?(?:周|星期|月)|下个?月|下下个?(?:周|星期)|[去明]年",
    ),
    "+3": re.compile("大后天"),
    "+2": _words("day after tomorrow", "后天"),
    "+1": _words("tomorrow|tmrw?|tomm?orr?ow", "明(?:天(?!气(?!温))|[日早晚儿])"),
    "weekend": _words("weekend", "周末"),
    **{
        name: _words(name, f"(?:周|星期|礼拜)[{number}]")
        for name, number in zip(WEEKDAYS, ("一", "二", "三", "四", "五", "六", "日天"), strict=True)
    },
    "next week": _words("next week", "下个?(?:周|星期|礼拜)"),
    "week": _words(
        r"(?:this|the) week|(?:next|coming) (?:few|\w+) days", "[这本一]周|这个?星期|(?:未来|这|最近|接下来).天"
    ),
    "+0": _words(
        "today|tonight|this (?:morning|afternoon|evening)|now|current(?:ly)?", "今[天日早晚儿]|现在|当前|目前"
    ),
}
_UNITS = {"F": _words("fahrenheit", "华氏|°F|℉"), "C": _words("celsius|centigrade", "摄氏|°C|℃")}
_RAIN = _words("umbrella|rain(?:ing|y|coat)?", "伞|雨")
_NEGATED = re.compile(
    r"(?:\b(?:not|no|less|nothing|without)\b|n't)(?: \w+){0,3} $|(?<![有特能可要])[不别没](?![过错])\w{0,4}$", re.I
)
_ASKS_THE_WEATHER = re.compile(
    r"\b(?:is it|will it|it's|it is|it gets?)(?: \w+){0,3} $"
    r"|(?:(?<![开约晚聚宴酒年我])会(?!议)|天气|比(?![较赛]))[^\W穿]{0,3}$",
    re.IGNORECASE,
)
_NEXT_WEEK = re.compile(r"下个?(?:周|星期|礼拜)|\bnext week\b", re.IGNORECASE)

PHRASES = (COUNTED, DATED, *_STYLES.values(), *_WARMTH.values(), *_DAYS.values(), *_UNITS.values())


def wishes_in(text: str) -> Wishes:
    text = text.replace("’", "'")
    days, undated = [], text
    for start, end, day in days_in(text):
        days += [] if _NEGATED.search(text[:start]) else [day]
        undated = undated[:start] + "\0" * (end - start) + undated[end:]
    days += [day for day, before in _found(_DAYS, undated) if not _NEGATED.search(before)]
    if _NEXT_WEEK.search(text) and "next week" not in days:
        days.append("next week")
    warmth = [
        -change if _NEGATED.search(before) and change > 0 else change
        for change, before in _found(_WARMTH, text)
        if not _ASKS_THE_WEATHER.search(before)
    ]
    return Wishes(
        days=tuple(dict.fromkeys(days)),
        style=_style(text),
        warmth=warmth[-1] if warmth else 0,
        unit=next((unit for unit, _ in _found(_UNITS, text)), None),
        asks_about_rain=bool(_RAIN.search(text)),
    )


def _style(text: str) -> Style | None:
    """The last one wanted. "Less formal" alone asks for its opposite."""
    named = [
        (style, bool(_NEGATED.search(before) or re.search(r"(?:\btoo |太)$", before, re.IGNORECASE)))
        for style, before in _found(_STYLES, text)
    ]
    if wanted := [style for style, refused in named if not refused]:
        return wanted[-1]
    if not named:
        return None
    return "casual" if named[-1][0] in _DRESSY else "smart casual"


def _found(table: dict[K, re.Pattern[str]], text: str) -> list[tuple[K, str]]:
    """Each key that the text says, in the text's order, with the few words before it."""
    found, unread = [], text
    for key, pattern in table.items():
        found += [(match.start(), key) for match in pattern.finditer(unread)]
        unread = pattern.sub(lambda match: "\0" * len(match[0]), unread)
    return [(key, text[max(0, start - 40) : start]) for start, key in sorted(found, key=lambda each: each[0])]
