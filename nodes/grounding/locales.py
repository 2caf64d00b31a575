"""Numbers as other places write them: `1.234,50`, `1 234,50`, `1'234.50` and `1,23,456.50`."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

_LOCALES = ("de", "fr", "de_CH", "en_IN")
"""One for each way to group digits and to mark decimals."""


@lru_cache(maxsize=1024)
def local_value(digits: str) -> Decimal | None:
    """Return the value in the first locale that writes a number this way."""
    # Babel and its data take a tenth of a second to load, which a desk that never meets such a number is spared.
    from babel.numbers import NumberFormatError, get_group_symbol, parse_decimal

    for locale in _LOCALES:
        group = get_group_symbol(locale)
        # People type a plain space or apostrophe where the locale has a typographic one.
        typed = " " if group.isspace() else "['’]" if group in "'’" else re.escape(group)
        with suppress(NumberFormatError):
            return parse_decimal(re.sub(typed, group, digits), locale, strict=True)
    return None
