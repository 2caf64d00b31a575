"""Split a postal address, as typed in English or Chinese, into the shop's fields. What is not there is left out."""

import re
from itertools import takewhile

LONGEST_PLACE_WORDS = 4
POSTCODE = r"\d{5,6}(?:-\d{4})?|[A-Za-z]{1,2}\d[A-Za-z\d]? \d[A-Za-z]{2}|[A-Za-z]\d[A-Za-z] ?\d[A-Za-z]\d"
_ZIP = rf"(?<![\w#-])(?:{POSTCODE})(?![\w-])"
_COUNTRIES = {
    **dict.fromkeys(("usa", "us", "united states", "america"), "USA"),
    **dict.fromkeys(("uk", "united kingdom", "england"), "UK"),
    **{
        name.lower(): name
        for name in ("China", "Canada", "Australia", "India", "Germany", "France", "Japan", "Singapore")
    },
}
_WITHOUT_STATES = ("UK", "Germany", "France", "Singapore")
_LEAD_IN = re.compile(
    r"^.*(?:\b(?:to|is|be|at|it's)\b:?|address\s*:)\s+(?=\S*\d|(?:flat|apt|apartment|suite|unit|room)\b)", re.I | re.S
)
_STREET = re.compile(r"\d+[A-Za-z]?\s+\S.*")
_UNIT = r"(?:(?:flat|apt|apartment|suite|unit|room|floor|building)\b\.?\s*#?|#)\s*[\w-]+"
_STREET_END = re.compile(
    r"\b(?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|boulevard|blvd|highway|court|place|terrace)\b\.?", re.I
)
_BEGINS = re.compile(
    rf"(?:{_UNIT},? +)?(?<![\w#-])\d{{1,5}}[a-z]? (?!to )(?:[a-z.'-]+ ){{1,3}}?{_STREET_END.pattern}", re.I
)
_SENTENCE_ENDS = re.compile(
    r"(?<!\bSt)(?<!\bRd)(?<!\bDr)(?<!\bAve)(?<!\bApt)(?<!\bSte)(?<!\bBlvd)(?<!\b[A-Z])\.(?:\s|$)|[!?;(]|\s[-–—]\s"
    r"|\W*\b(?:please|pls|thanks|thank you|thx|instead|(?:and|but|for|so) (?:my|the|update|also|leave|don'?t|it))\b",
    re.I,
)

_CHINESE_LEAD_IN = re.compile(
    r"^.*(?:改成|改为|改到|换成|换为|换到|改寄到?|寄到|寄往|送到|发到|搬到了?|更新为|地址[是为]|[：:])[：:\s]*", re.S
)
_CHINESE = re.compile(
    r"(?:中国)?\s*(?P<state>[\u4e00-\u9fff]{2,3}省|[\u4e00-\u9fff]{2,5}自治区)?\s*"
    r"(?P<city>(?:北京|上海|天津|重庆)市?|[\u4e00-\u9fff]{2,5}?(?:市|自治州))?\s*(?P<address1>[^，,。；;]*)"
)
_CHINESE_STREET = re.compile(r"[路街道巷弄号区县镇村栋楼室]")
_PROVINCE = re.compile(
    "(?:河[北南]|山[西东]|辽宁|吉林|黑龙江|江[苏西]|浙江|安徽|福建|湖[北南]|广东|海南|四川|贵州|云南|陕西|甘肃|青海|台湾)省"
    "|(?:北京|上海|天津|重庆)市"
)
WHOLE_ADDRESS = rf"(?:{_BEGINS.pattern}|[路街道巷]\d+号).{{0,80}}(?<!\d)(?:{POSTCODE})(?!\d)"
"""A house in a street, and then a postcode."""
_OWN_PROVINCE = ("北京", "上海", "天津", "重庆")


def split_address(text: str) -> dict[str, str]:
    in_chinese = re.search(r"[\u4e00-\u9fff]", text) and not _STREET_END.search(text)
    fields = _chinese(text) if in_chinese else _english(re.sub(r"[\u4e00-\u9fff，。：]+", " ; ", text))
    found = {name: value.strip() for name, value in fields.items() if value and value.strip()}
    return {"state": ""} | found if found.get("country") in _WITHOUT_STATES else found


def _chinese(text: str) -> dict[str, str]:
    address = _CHINESE_LEAD_IN.sub("", text)
    if province := _PROVINCE.search(address):
        address = address[province.start() :]
    postcode = re.search(r"(?:邮编|邮政编码)?[是为：:\s]*(?<!\d)(\d{6})(?![\d号])", address)
    if postcode:
        address = address.replace(postcode[0], "，")
    match = _CHINESE.match(re.sub(r"(?<=[省市区])[，,]", "", address))
    assert match  # Every part of the pattern is optional.
    fields = match.groupdict("") | {"zip": postcode[1] if postcode else ""}
    if not _CHINESE_STREET.search(fields["address1"]) or re.search(r"订单|地址|单号", fields["address1"]):
        fields["address1"] = ""
    if fields["city"].startswith(_OWN_PROVINCE):
        fields["state"] = fields["city"]
    return fields | {"country": "China" if fields["city"] else ""}


def _english(text: str) -> dict[str, str]:
    address = _SENTENCE_ENDS.split(_from_its_start(text.strip()), maxsplit=1)[0]
    fields: dict[str, str] = {}
    if unit := re.search(rf"(?<!\w){_UNIT}", address, re.I):
        fields["address2"], address = unit[0], address.replace(unit[0], ",")
    codes = [code for code in re.finditer(_ZIP, address) if code.start() or code.end() == len(address)]
    if codes:
        before = re.sub(
            r"\b(?:zip(?: code)?|post(?:al )?code)\W*(?:is )?$", "", address[: codes[-1].start()], flags=re.I
        )
        fields["zip"], address = codes[-1][0].upper(), f"{before},{address[codes[-1].end() :]}"
    parts = [part.strip() for part in re.split(r"[,\n]", address) if part.strip()]
    if parts and parts[-1].lower() in _COUNTRIES:
        fields["country"] = _COUNTRIES[parts.pop().lower()]
    if parts and _STREET.fullmatch(parts[0]):
        street = parts.pop(0)
        ending = _STREET_END.search(street) if not parts else None
        fields["address1"] = street[: ending.end()] if ending else street
        parts = parts or [street[len(fields["address1"]) :].strip()]
    elif not _is_place(parts, has_postcode=bool(codes)):
        return {}
    parts = list(takewhile(lambda part: len(part.split()) <= LONGEST_PLACE_WORDS, parts))
    if len(parts) == 1 and (with_state := re.fullmatch(r"(.+) ([A-Z]{2})", parts[0])):
        parts = list(with_state.groups())
    fields |= dict(zip(("city", "state"), parts[-2:], strict=False))
    if re.fullmatch(r"[A-Z]{2}", fields.get("state", "")) and re.fullmatch(r"\d{5}(-\d{4})?", fields.get("zip", "")):
        fields.setdefault("country", "USA")
    elif re.fullmatch(r"[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}", fields.get("zip", "")):
        fields.setdefault("country", "UK")
    return fields


def _from_its_start(text: str) -> str:
    """The last street address is the new one, as in "from 5 Elm Road to 7 Oak Lane"."""
    starts = [match.start() for match in _BEGINS.finditer(text)]
    return text[starts[-1] :] if starts else _LEAD_IN.sub("", text)


def corrected(earlier: dict[str, str], text: str) -> dict[str, str]:
    """The earlier address with the house number that the text gives, as in "13, not 31". Empty if it gives none."""
    old = list(re.finditer(r"\d+(?=号)|^\d+", earlier.get("address1", "")))
    new = {number for number in re.findall(r"(?<![\d#])\d{1,4}(?!\d)", text) if old and number != old[0][0]}
    if len(new) != 1 or re.search(rf"{_UNIT}|室|楼|栋|单元", text, re.I):
        return {}
    street = earlier["address1"]
    return earlier | {"address1": street[: old[0].start()] + new.pop() + street[old[0].end() :]}


def _is_place(parts: list[str], *, has_postcode: bool) -> bool:
    """Not a sentence, and not one bare word that only the question before it can place."""
    is_short = len(parts) <= 2 and all(len(part.split()) <= 3 for part in parts)
    if not is_short or re.search(r"\b(?:order|address)\b", " ".join(parts), re.I):
        return False
    return has_postcode or (len(parts) == 2 and all(part[0].isupper() for part in parts))
