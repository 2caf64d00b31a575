"""Turn the bytes of a user's file into text."""

import chardet

BYTES_EXAMINED = 8 << 20
# With more candidates, a few words of GBK or Windows-1252 are often taken for a rarer encoding.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "cp1252"]


def encoding_of(raw: bytes) -> str:
    """The name of a Python codec, judged by the first `BYTES_EXAMINED`. Raises `UnicodeError` for what is no text."""
    found = chardet.detect(raw, include_encodings=_ENCODINGS, max_bytes=BYTES_EXAMINED, compat_names=False)["encoding"]
    if found is None:
        raise UnicodeError("It is not text in UTF-8, UTF-16, GBK or Windows-1252.")
    return "utf-8" if found == "ascii" else found


def decode(raw: bytes) -> str:
    """Without a byte order mark. Raises `UnicodeError` for what is no text."""
    return raw.decode(encoding_of(raw))
