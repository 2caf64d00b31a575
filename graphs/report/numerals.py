"""Numbers as people type them, read exactly in SQL."""

import re
from collections.abc import Iterable

from retinue.graphs.report.sql import literal

QUANTITY = "DECIMAL(18, 6)"
MONEY = "DECIMAL(26, 12)"

_CURRENCIES = {
    "万元": "万元",
    "HK$": r"HK\$|HKD|港元|港币",
    "$": r"US\$|\$|USD|美元",
    "€": "€|EUR|欧元",
    "£": "£|￡|GBP|英镑",
    "¥": "CN¥|¥|￥|CNY|RMB|人民币|元",
    "₹": "₹|INR",
    "₩": "₩|KRW",
    **{code: code for code in ("JPY", "CHF", "CAD", "AUD", "SGD", "SEK", "NOK", "DKK", "PLN")},
}
ANY_CURRENCY = "|".join(_CURRENCIES.values())
_UNITS = "(pcs?|units?|ea|件|个|台|箱|盒|瓶|套|只|包|袋)$"
_GAPS = "\\s'’\u00a0\u2009\u202f\u3000"

# These patterns serve Python and DuckDB alike. Only a number such as 1,234 or 1.234 shows neither mark.
_SHOWS = (
    r"[^\d.,]*([\d{thousands}{gaps}]*{point}(\d\d?|\d{{4,}})"
    r"|(0?|\d{{4,}}|[\d{thousands}{gaps}]*\d[{thousands}{gaps}]\d{{3}}){point}\d{{3}}"
    r"|\d+({thousands}\d{{3}}){{2,}})\D*"
)
SHOWS_MARK = {
    "point": _SHOWS.format(point=r"\.", thousands=",", gaps=_GAPS),
    "comma": _SHOWS.format(point=",", thousands=r"\.", gaps=_GAPS),
}
EITHER_MARK = r"[^\d.,]*[1-9]\d{0,2}[.,]\d{3}\D*"


def mark_in(cells: Iterable[str]) -> str | None:
    return next((mark for cell in cells for mark, shown in SHOWS_MARK.items() if re.fullmatch(shown, cell)), None)


def currency_in(cells: Iterable[str]) -> str | None:
    for cell in cells:
        if found := re.search(rf"(?<![A-Z])({ANY_CURRENCY})(?![A-Z])", cell.upper()):
            return next(sign for sign, spelled in _CURRENCIES.items() if re.fullmatch(spelled, found[0]))
    return None


def sign_of(currency: str) -> str:
    """For a cell of a currency column, in capitals. An unknown code stays as it is."""
    return next((sign for sign, spelled in _CURRENCIES.items() if re.fullmatch(spelled, currency)), currency)


def plain_number(cell: str, mark: str | None, as_type: str) -> str:
    """Null for all but digits with this decimal mark. With no mark, only whole numbers pass."""
    if mark == "point":
        return f"try_cast({cell} AS {as_type})"
    digits = f"replace({cell}, ',', '.')" if mark else cell
    return f"try_cast(CASE WHEN NOT contains({cell}, '.') THEN {digits} END AS {as_type})"


def number(cell: str, mark: str | None, currency: str | None, as_type: str) -> str:
    """Also with thousands, this currency, a unit, full-width digits, or a minus written as (5) or 5-."""
    noise = "|".join([f"[{_GAPS}]", _UNITS, '^="|"$', *([_CURRENCIES[currency]] if currency else [])])
    narrow = f"translate({cell}, '０１２３４５６７８９．，－−–（）', '0123456789.,---()')"
    bare = f"regexp_replace({narrow}, {literal(noise)}, '', 'gi')"
    signed = rf"regexp_replace({bare}, '^\((.*)\)$|^(.*)-$', '-\1\2')"
    point, thousands = (",", ".") if mark == "comma" else (".", ",")
    digits = rf"(\d*|[1-9]\d{{0,2}}([{thousands}]\d{{2,3}})*[{thousands}]\d{{3}})([{point}]\d*)?" if mark else r"\d+"
    valid = f"regexp_extract({signed}, '^[-+]?{digits}$')"
    dressed = f"replace(replace({valid}, '{thousands}', ''), ',', '.')"
    return f"coalesce({plain_number(cell, mark, as_type)}, try_cast({dressed} AS {as_type}))"
