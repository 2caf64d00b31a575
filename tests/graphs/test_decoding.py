import pytest

from retinue.graphs.decoding import decode


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("", "utf-8"),
        ("Returns take 5 days.", "ascii"),
        *(("退款在五个工作日内到账。", each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "gbk")),
        ("Crème brûlée costs £4 – or €5.", "cp1252"),
        ("Returns take five working days.", "utf-16-le"),
    ],
)
def test_text_is_read_as_it_was_saved(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_picture_is_no_text():
    with pytest.raises(UnicodeError, match="not text"):
        decode(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
