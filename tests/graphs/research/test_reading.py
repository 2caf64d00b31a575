import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retinue import InputError
from tests.graphs.research.documents import SCAN, pdf, word

ENGLISH = ["It costs €5.", "Acme’s share is 5%.", "The market was worth €31.4 billion – a record."]
CHINESE = ["咖啡市场", "茶饮增长5%", "2025 年市场规模达到 7,200 亿元。"]


@pytest.fixture
def read(write, index):
    def read(name, content):
        write({name: content})
        index.refresh()
        return index.document(name)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "legacy"])
def test_a_short_file_is_read_in_any_common_encoding(read, encoding):
    for text in (*ENGLISH, *CHINESE):
        legacy = "cp1252" if text in ENGLISH else "gbk"
        (passage,) = read("note.txt", text.encode(legacy if encoding == "legacy" else encoding))
        assert passage.text == text


def test_a_page_gives_only_what_a_reader_sees(read):
    page = """<script>var size = "$9 billion"</script><nav>Home</nav><!-- draft --><p hidden>Old</p><h2>Size</h2>
        <p>It was <b>$4 billion</b> in 2024<sup>1</sup>, on 30 m<sup>2</sup> plots.</p>"""
    (passage,) = read("page.html", page)
    assert (passage.headings, passage.text) == (("Size",), "It was $4 billion in 2024, on 30 m² plots.")


def test_a_pdf_keeps_its_pages_and_takes_headings_from_its_type(read):
    passages = read("a.pdf", pdf("# Tea\nIt sells well.", "# Trends\nCold brew in cans\nLess sugar is used."))
    assert [(each.page, each.headings[-1], each.text) for each in passages] == [
        (1, "Tea", "It sells well."),
        (2, "Trends", "Cold brew in cans"),
        (2, "Trends", "Less sugar is used."),
    ]


def test_a_table_row_carries_its_column_names(read):
    (passage,) = read("a.docx", word("# 对比", [["品牌", "售价", "门店"], ["山野", "8 元", "210 家"]]))
    assert (passage.headings, passage.text) == (("对比",), "山野 | 售价: 8 元 | 门店: 210 家")


def test_each_unreadable_file_is_named_with_its_cause_and_the_rest_is_read(write, index):
    flawed = {
        "scan.pdf": (pdf(SCAN), "scanned"),
        "half.pdf": (pdf("The tea market is large and growing.", SCAN), "partly scanned"),
        "locked.pdf": (pdf("Tea", password="secret"), "encrypted"),
        "cut.pdf": (pdf("Tea")[:200], "damaged"),
        "cut.docx": (word("Tea")[:200], "damaged"),
        "picture.txt": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "damaged"),
        "blank.md": (" \n", "empty"),
        "long.txt": ("tea " * 500_001, "too large"),
        "sheet.xlsx": ("tea", "unsupported"),
    }
    write({name: content for name, (content, _) in flawed.items()} | {"good.txt": "Tea sells.", "~$good.docx": "tea"})
    index.refresh()
    assert index.flaws() == {name: flaw for name, (_, flaw) in flawed.items()}
    assert {each.file for each in index.search(["tea"], 9)} == {"good.txt", "half.pdf"}


def test_only_files_that_changed_are_read_again(write, index, sources):
    write({"a.txt": "Tea sells.", "deep/b.txt": "Rum sells.", "c.txt": "Gin sells."})
    assert len(index.refresh()) == 3
    assert index.refresh() == []
    before = (sources / "deep/b.txt").stat()
    write({"deep/b.txt": "Ale is up."})
    os.utime(sources / "deep/b.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    (sources / "c.txt").unlink()
    assert index.refresh() == ["deep/b.txt"]
    assert {each.text for each in index.search(["tea", "rum", "gin", "ale"], 9)} == {"Tea sells.", "Ale is up."}


def test_a_chinese_word_of_two_characters_matches_only_where_it_stands(write, index):
    write({"a.txt": "智能门锁的销量上升。", "b.txt": "门店已经上锁。"})
    index.refresh()
    assert [each.file for each in index.search(["门锁"], 9)] == ["a.txt"]


@settings(max_examples=40)
@given(st.text('"*^:()-+{}\0 ', max_size=6), st.sampled_from(["", "NEAR", "AND", "NOT"]))
def test_no_query_is_search_syntax(write, index, signs, operator):
    write({"a.txt": "Tea sells."})
    index.refresh()
    assert len(index.search([f"{signs}tea{signs}", f"{operator}{signs}"], 9)) == 1


def test_a_folder_past_the_limit_is_refused(write, index, monkeypatch):
    monkeypatch.setattr("retinue.graphs.research.index.MAX_FILES", 2)
    write({f"{number}.txt": "Tea." for number in range(3)})
    with pytest.raises(InputError, match="more than 2 files"):
        index.refresh()
