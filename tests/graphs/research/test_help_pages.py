import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retinue import InputError, default_model
from retinue.apps.retrieval import help_pages
from retinue.graphs.support.help_pages import DEMO_HELP, HelpPages
from retinue.settings import read_settings

FAQ = {
    "How much is shipping?": "It is free above $40.",
    "Can I return an item?": "Yes, within 30 days.",
    "Do you take cash on delivery?": "No, only cards.",
}
SITE = """<title>Help</title><header><div>Free shipping this week</div></header><div><ul><li><a href="/r">Returns</a>
</li></ul></div>{}<footer><p>Shipping and returns by Acme.</p></footer>"""
STYLES = {
    "headings.md": "## {q}\n{a}\n\n",
    "pasted.md": "##\xa0{q}\n{a}\n\n",
    "bold.md": "**{q}**\n\n{a}\n\n",
    "bold_line.md": "**Q: {q}**\nA: {a}\n\n",
    "bold_lead.md": "- **{q}** {a}\n",
    "marked.md": "Q: {q}\nA: {a}\n\n",
    "numbered.md": "{n}. {q}\n   {a}\n",
    "bare.txt": "{q}\n{a}\n",
    "spaced.txt": "{n}. {q}\r\n\r\n{a}\r\n\r\n",
    "marked.txt": "Q{n}: {q}\nA{n}: {a}\n",
    "one_line.txt": "Q: {q} A: {a}\n",
    "details.html": "<details><summary><span>{q}</span></summary><p>{a}</p></details>",
    "terms.html": "<dl><dt>{q}</dt><dd>{a}</dd></dl>",
    "accordion.html": "<div><button>{q}</button><div hidden>{a}</div></div>",
    "links.html": '<div><a href="#a{n}">{q}</a></div><div id="a{n}">{a}</div>',
    "breaks.html": "<p><strong>{q}</strong><br>{a}</p>",
}


@pytest.fixture
def pages(sources):
    return HelpPages(sources)


@pytest.mark.parametrize("name", STYLES)
def test_a_question_heads_its_answer_however_the_page_sets_it(write, pages, name):
    text = "".join(STYLES[name].format(n=n, q=q, a=a) for n, (q, a) in enumerate(FAQ.items(), 1))
    write({name: SITE.format(text) if name.endswith("html") else text})
    assert {each.heading: each.paragraphs for each in pages.sections()} == {q: (a,) for q, a in FAQ.items()}


def test_a_list_stays_in_its_answer(write, pages):
    write({"faq.txt": "问：怎么付款？\n答：我们支持：\n微信\n银行卡\n问：能开发票吗\n答：可以。".encode("gbk")})
    assert [(each.name, each.paragraphs) for each in pages.sections()] == [
        ("怎么付款？", ("我们支持：", "微信", "银行卡")),
        ("能开发票吗", ("可以。",)),
    ]


def test_text_with_no_headings_is_quoted_by_the_paragraph(write, pages):
    write({"terms.txt": "We ship on Mondays.\n\nThe warranty lasts two years.\n\nWe take cards."})
    assert pages.find("guarantee?").paragraphs == ("The warranty lasts two years.",)


def test_of_a_long_section_the_part_that_answers_is_quoted(write, pages):
    write({"terms.md": "# Terms\n\n" + "These terms bind both parties. " * 200 + "Gift wrapping costs $3."})
    text = " ".join(pages.find("do you gift wrap").paragraphs)
    assert "Gift wrapping costs $3." in text and len(text) < 1_300
    assert len({each.name for each in pages.sections()}) == len(pages.sections())


@pytest.mark.parametrize(
    ("question", "heading"),
    [
        ("retrun polcy", "Return policy"),
        ("COD hai kya", "Payment methods"),
        ("which courier", "Delivery times and carrier"),
        ("你们支持七天无理由退货吗", "退货政策"),
        ("包邮吗", "运费"),
        ("is there a warranty", None),
        ("可以开发票吗", None),
        ("", None),
    ],
)
@pytest.mark.parametrize("embedded", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_question_gets_its_section_or_none(question, heading, embedded):
    found = help_pages(read_settings(), default_model() if embedded else None, DEMO_HELP).find(question)
    assert (found and found.heading) == heading


@settings(max_examples=40)
@given(st.text(max_size=30), st.text("Q:A?？问答*<>b#-1. \n", max_size=40), st.sampled_from(["md", "txt", "html"]))
def test_any_page_is_read_and_any_message_matched(write, pages, message, text, kind):
    write({f"page.{kind}": f"{text}\n\nWe ship on Mondays."})
    assert f"page.{kind}" in {each.file for each in pages.sections()} or "<" in text
    assert 0 <= pages.match(message) <= 1


def test_an_edit_is_seen_and_a_damaged_page_is_named(write, pages, caplog):
    write({"a.md": "# Shipping\nIt costs $4.", "b.txt": b"\x89PNG\r\n\x1a\n" + bytes(range(256))})
    assert pages.find("shipping").paragraphs == ("It costs $4.",)
    write({"a.md": "# Shipping\nIt is free."})
    assert pages.find("shipping").paragraphs == ("It is free.",)
    assert caplog.text.count("b.txt is skipped") == 1


def test_no_folder_means_no_pages_and_too_many_are_refused(write, pages, tmp_path):
    assert HelpPages(None).find("shipping") is None and HelpPages(tmp_path / "gone").sections() == []
    write({"a.md": "Tea sells.\n\n" * 5_001})
    with pytest.raises(InputError, match="more than 5,000 paragraphs"):
        pages.sections()


def test_help_pages_need_no_extra():
    program = """import sys; sys.modules.update(pypdf=None, docx=None)
import retinue.apps.retrieval
from retinue.graphs.support.help_pages import DEMO_HELP, HelpPages
print(HelpPages(DEMO_HELP).find("return policy").heading)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "Return policy"
