"""Which language code words its answer to a text in, and what a text costs in tokens."""

import re
from typing import Literal

Language = Literal["en", "zh", "de", "es", "fr", "it", "ja", "ko", "pt", "ru"]
"""Those that the engine has its own sentences in. Tools and applications are given only the first two."""

HAN = re.compile(r"[\u3400-\u9fff]")
_WORD = re.compile(r"(?<![\w@.#-])[A-Za-z]{2,}(?![\w@])", re.ASCII)
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+", re.ASCII)
_SAID_IN_ANY_LANGUAGE = {"ok", "okay"}
_HAN_RUN = re.compile(f"{HAN.pattern}+")
_ENGLISH_GRAMMAR = {"and", "or", "the", "of", "is", "are", "in", "for", "with", "to", "from", "about", "does", "my"}
_CHINESE_GRAMMAR = re.compile(r"[的了吗呢吧我你请帮是在要想把这那哪怎什，。？！]")
KANA = re.compile(r"[\u3041-\u3096\u30a1-\u30fa\uff66-\uff9d]")
HANGUL = re.compile(r"[\uac00-\ud7a3\u3131-\u318e]")
_HIRAGANA = re.compile(r"[\u3041-\u3096]")
_ONLY_CHINESE_GRAMMAR = re.compile(r"[吗嗎呢吧你您请帮这這哪怎什们們]|我[的想要]|[到好]了")
_WIDE = re.compile(r"[\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef\U00010000-\U0010ffff]+")


def language_of(text: str, otherwise: Language = "en") -> Language:
    """Chinese or English, which stands for any other language.

    An email address, a number, or names beside a number, as in a postal address, give `otherwise`.
    """
    if not text.isascii() and japanese_or_korean(text):
        return "en"
    han = len(HAN.findall(text))
    words = [word for word in _WORD.findall(EMAIL.sub(" ", text)) if word.lower() not in _SAID_IN_ANY_LANGUAGE]
    only_names = not any(map(str.islower, words)) and len(words) > 1 and any(map(str.isdigit, text))
    if not han and (not words or only_names):
        return otherwise
    if _ENGLISH_GRAMMAR.intersection(words) and not _CHINESE_GRAMMAR.search(text):  # Chinese names, English sentence.
        han = len(_HAN_RUN.findall(text)) - 1
    return "zh" if han >= len(words) else "en"


def japanese_or_korean(text: str) -> Literal["ja", "ko"] | None:
    """Which of the two its East Asian characters are, if either. A Chinese sentence may hold a name in their script."""
    han, kana, hangul = "".join(HAN.findall(text)), len(KANA.findall(text)), len(HANGUL.findall(text))
    chinese = len(_ONLY_CHINESE_GRAMMAR.findall(text)) + sum(not _fits(each, "cp932") for each in set(han))
    if hangul > kana:
        return "ko" if hangul > 2 * chinese and not (chinese and len(han) >= hangul) else None
    if kana:
        return "ja" if not chinese or len(_HIRAGANA.findall(text)) > 2 * chinese else None
    # With no kana, only the characters' forms tell: 確認番号 is neither simplified nor traditional Chinese.
    return "ja" if not chinese and not _fits(han, "gb2312") and not _fits(han, "big5") and _fits(han) else None


def may_be_japanese(text: str) -> bool:
    return not _ONLY_CHINESE_GRAMMAR.search(text) and _fits("".join(HAN.findall(text)))


def _fits(characters: str, character_set: str = "shift_jis") -> bool:
    return b"?" not in characters.encode(character_set, "replace")


def estimate_tokens(text: str) -> int:
    """About four characters to a token, but one token for each Chinese, Japanese or Korean character."""
    narrow = len(text) if text.isascii() else len(_WIDE.sub("", text))
    return len(text) - narrow + (narrow + 3) // 4
