from datetime import date
from decimal import Decimal
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from retinue.graphs.report import layout
from retinue.graphs.report.document import Document, Section, Table, markdown, printable
from retinue.graphs.report.findings import Question, analyse
from retinue.graphs.report.problems import DataError
from retinue.graphs.report.publishing import publish
from retinue.graphs.report.sales import Sales

HOSTILE = ["<script>document.title=1</script>", "![x](x.png) | **b**", "</svg><img src=x> &amp;", "a\x1b[31m\n# b"]


def report_on(file, language="en", **asked):
    with Sales(file).ledger() as ledger:
        found = analyse(ledger, Question(**asked), language)
    return layout.report(found, layout.commentary_on(found, language), language)


def hostile_rows():
    return [f'A{at},2024-03-0{at},"{name}",{at},5.00,"{name}",华东{at}' for at, name in enumerate(HOSTILE, 1)]


def test_a_week_is_set_against_the_week_before(ledger):
    found = analyse(ledger, Question(period="week"), "en")
    figures = found.figures
    assert (figures.revenue, figures.orders, figures.customers) == (Decimal("1370.50"), 3, 3)
    assert (figures.change.previous.revenue, figures.change.revenue_percent) == (100, Decimal("1270.5"))
    assert (found.all_rows, found.all_revenue) == (9, Decimal("1470.50"))
    assert (found.movers[0].name, found.movers[0].change) == ("Red lamp", 1230)


def test_a_week_is_not_set_against_a_part_of_the_week_before(saved):
    with Sales(saved([f"2024-03-{day:02},1,10" for day in range(4, 15)], "date,qty,price")).ledger() as ledger:
        assert analyse(ledger, Question(period="week"), "en").figures.change.period == "day"


def test_postage_and_fees_count_in_revenue_but_are_neither_products_nor_returns(ledger):
    figures = analyse(ledger, Question(), "en").figures
    assert [each.name for each in figures.top_products] == ["Red lamp", "Blue mug", "绿茶"]
    assert [each.name for each in figures.charges] == ["Postage", "Bank fee"]
    assert (figures.cancellations.amount, figures.cancellations.goods) == (25, 10)


@pytest.mark.parametrize(
    ("by", "leader", "score"), [("revenue", "Spain", None), ("orders", "France", 3), ("cancelled", "France", 25)]
)
def test_a_ranking_follows_its_measure(ledger, by, leader, score):
    first = analyse(ledger, Question(topics=["regions"], by=by), "en").figures.top_regions[0]
    assert (first.name, first.score) == (leader, score)


def test_leaving_a_customer_out_keeps_the_rows_that_name_none(ledger):
    found = analyse(ledger, Question(names={"customer": ["502"]}, excluding=["customer"]), "en")
    assert found.figures.revenue == 85


def test_days_outside_the_files_are_not_reported_as_no_revenue(ledger):
    with pytest.raises(DataError, match="They cover 2024-03-04 to 2024-03-15"):
        analyse(ledger, Question(first_day=date(2024, 1, 1), last_day=date(2024, 1, 31)), "en")


def test_a_partial_month_says_so_and_its_summary_compares_nothing(saved):
    document = report_on(saved(), period="month")
    summary = document.sections[0]
    assert "only a part of 2024-03-01 to 2024-03-31" in summary.paragraphs[0]
    assert "no like comparison" in summary.points[1]
    assert "name no currency" in markdown(document)


def test_a_running_month_is_set_against_as_many_days_of_the_month_before(saved):
    file = saved(["2024-02-01,1,10", "2024-02-20,1,900", "2024-03-05,1,15"], "date,qty,price (€)")
    assert "€5.00 (50.0%) higher than for 2024-02-01 to 2024-02-05" in markdown(report_on(file, period="month"))


def test_actions_follow_from_the_figures(saved):
    steady = [f"A{day},2024-03-{day:02},Mug,1,10.00,{day},R{day % 3}" for day in range(1, 15)]

    def actions(*more):
        return " ".join(report_on(saved([*steady, *more]), period="week").sections[1].points)

    assert actions() == "Nothing in these figures calls for action."
    assert "Ask why Mug comes back" in actions("C1,2024-03-14,Mug,-2,10.00,1,R1")
    assert "finance check Card fee" in actions("C1,2024-03-14,Card fee,-1,30.00,1,R1")
    many = [f"B{at},2024-03-{1 + at % 14:02},Mug,1,10.00,{at},R1" for at in range(28)]
    assert "order X1 alone brought 900.00" in actions(*many, "X1,2024-03-14,Mug,90,10.00,1,R1")


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(("row", "total"), [("2,3.50", "7.00"), ("-2,3.50", "-7.00"), ("0,0", "0.00")])
def test_a_file_with_two_columns_still_gives_a_report(saved, tmp_path, language, row, total):
    publish(report_on(saved([row], "qty,price"), language, period="week"), tmp_path / "out")
    assert f"<dd>{total}</dd>" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_the_markdowns_images_are_charts_whose_labels_are_the_cells_text(saved, tmp_path):
    text = publish(report_on(saved(hostile_rows()), "zh"), tmp_path)[0].read_text(encoding="utf-8")
    inline = [child for token in MarkdownIt().enable("table").parse(text) for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "image"}
    charts = [ElementTree.parse(tmp_path / child.attrs["src"]) for child in inline if child.type == "image"]
    labels = {label for chart in charts for label in chart.getroot().itertext()}
    assert {*map(printable, HOSTILE), "华东1", "每日销售额"} <= labels


@settings(max_examples=150)
@example("1.")
@given(st.text("a1 .)#>-+=_*`~[]()<&;|\\!$:/\n茶", min_size=1).filter(printable))
def test_any_text_stays_text_in_markdown(text):
    section = Section(paragraphs=[text], table=Table(header=["h"], rows=[[text]]), points=[text])
    tokens = (
        MarkdownIt().enable(["table", "strikethrough"]).parse(markdown(Document(language="en", sections=[section])))
    )
    shown = [[(child.type, child.content) for child in token.children] for token in tokens if token.children]
    assert shown == [[("text", each)] for each in (printable(text), "h", printable(text), printable(text))]


@pytest.mark.slow
def test_the_page_needs_no_other_file_and_shows_cells_as_text(saved, tmp_path):
    from tests.kit.browser import page_of

    with page_of(publish(report_on(saved(hostile_rows()), "zh"), tmp_path)[1]) as page:
        assert page.title() == "销售报告"
        assert page.locator("script, img, link, a").count() == 0
        assert page.locator("svg").count() == 3
        assert set(map(printable, HOSTILE)) <= set(page.locator("td").all_inner_texts())
        assert page.locator("dd").first.inner_text() == "50.00"
        page.set_viewport_size({"width": 380, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
