import csv
import re
from datetime import date
from decimal import ROUND_HALF_UP, Decimal

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retinue.graphs.report.analysis import figures_of
from retinue.graphs.report.problems import DataError
from retinue.graphs.report.reading import Reading
from retinue.graphs.report.sales import Sales
from tests.kit.turns import outside


def read(files, **options):
    with Sales(files, Reading(**options)).ledger() as ledger:
        return figures_of(ledger)


def notes_on(files, **options):
    with Sales(files, Reading(**options)).ledger() as ledger:
        return " ".join(note.say("en") for note in ledger.notes)


def dated(spelling):
    return lambda text: re.sub(r"\d{4}-\d\d-\d\d", lambda day: date.fromisoformat(day[0]).strftime(spelling), text)


def with_header(header):
    return lambda text: header + text[text.index("\n") :]


def test_the_real_files_add_up_to_the_cent():
    figures = read(outside("sales"))
    assert (figures.rows, figures.revenue) == (16_985, Decimal("280766.48"))


SAVED_AS = {
    "semicolons and decimal commas": {"change": lambda text: text.replace(",", ";").replace(".", ",")},
    "tabs in UTF-16": {"change": lambda text: text.replace(",", "\t"), "encoding": "utf-16"},
    "a BOM and CRLF": {"change": lambda text: text.replace("\n", "\r\n"), "encoding": "utf-8-sig"},
    "a title and empty rows": {"change": lambda text: "March sales\n\n" + text.replace("\nA5", "\n\n,,,,,,\nA5")},
    "GBK with Chinese names": {"change": with_header("订单号,日期,商品名称,数量,单价,客户,地区"), "encoding": "gbk"},
    "names in capitals": {"change": with_header("ORDER NO, order_date ,ITEM,QTY,UNIT PRICE,CUSTOMER ID,COUNTRY")},
    "day first": {"change": dated("%d/%m/%Y")},
    "month first, with a time": {"change": dated("%m/%d/%Y 08:30")},
    "month names": {"change": dated("%d %b %Y")},
    "Chinese dates": {"change": dated("%Y年%m月%d日")},
    "thousands": {"change": lambda text: text.replace("1250.00", '"1,250.00"')},
    "a unit in a cell": {"change": lambda text: text.replace("mug,4", "mug,4 pcs")},
    "a hard space in a name": {"change": lambda text: text.replace("Blue mug", "Blue\u00a0mug ", 1)},
    "a row of totals": {"change": lambda text: text + "Total,,,11,,,\n"},
}


@pytest.mark.slow
@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_files_figures(saved, way):
    assert read(saved(name="other.csv", **SAVED_AS[way])) == read(saved())


def test_a_workbook_gives_the_same_figures_and_its_summary_is_not_added(saved, tmp_path):
    header, *rows = csv.reader(saved().read_text(encoding="utf-8").splitlines())
    book = openpyxl.Workbook()
    for row in [["March sales"], [], header]:
        book.active.append(row)
    for order, day, product, quantity, price, customer, region in rows:
        cells = [order, date.fromisoformat(day), product, int(quantity), float(price), int(customer or 0) or None]
        book.active.append([*cells, region])
    summary = book.create_sheet("Summary")
    for row in [["Region", "Revenue"], ["Spain", 1385.5]]:
        summary.append(row)
    book.save(tmp_path / "sales.xlsx")
    assert read(tmp_path / "sales.xlsx") == read(saved())
    assert "[Summary] was not read" in notes_on(tmp_path / "sales.xlsx")


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
@pytest.mark.parametrize(
    ("header", "name"), [("商品,数量,单价", "键盘"), ("商品,数量,单价", "伞"), ("item,qty,price", "绿茶")]
)
def test_a_file_of_one_row_is_decoded_rightly(saved, encoding, header, name):
    assert read(saved([f"{name},2,3.50"], header, encoding=encoding)).top_products[0].name == name


@pytest.mark.parametrize(("encoding", "name"), [("utf-8", "é"), ("cp1252", "Crème brûlée"), ("utf-16", "茶")])
def test_a_name_far_down_a_plain_file_is_decoded_rightly(saved, encoding, name):
    file = saved(["pen,1,0.01"] * 7_000 + [f"{name},1,99.00"], "item,qty,price", encoding=encoding)
    assert read(file).top_products[0].name == name
    assert ("--encoding" in notes_on(file)) == (not encoding.startswith("utf"))


@pytest.mark.parametrize(
    ("header", "row", "named", "option", "revenue"),
    [
        ("date,qty,price", "01/02/2024,2,3", '"01/02/2024".*--date-order', {"date_order": "dmy"}, 6),
        ("qty;price", "2;1.234", '"1.234".*--decimal', {"decimal": "comma"}, 2468),
        ("qty,list price,net price", "2,5,4", '"list price".*--column price', {"columns": {"price": "net price"}}, 8),
        ("qty,each", "2,5", "unit price.*--column price", {"columns": {"price": "each"}}, 10),
    ],
)
def test_what_is_ambiguous_is_named_with_the_option_that_settles_it(saved, header, row, named, option, revenue):
    file = saved([row], header)
    with pytest.raises(DataError, match=named):
        read(file, skip_bad_rows=True)
    assert read(file, **option).revenue == revenue


@pytest.mark.parametrize(("good", "bad"), [("1250.00", "n/a"), ("1250.00", "NaN"), ("2024-03-11", "soon")])
def test_a_bad_row_is_named_and_only_skipped_when_asked_and_then_counted(saved, good, bad):
    file = saved(change=lambda text: text.replace(good, bad, 1))
    with pytest.raises(DataError, match=f'row 5: "{bad}".*--skip-bad-rows'):
        read(file)
    assert read(file, skip_bad_rows=True).revenue == Decimal("220.50")
    assert "--skip-bad-rows: 1." in notes_on(file, skip_bad_rows=True)


def test_two_currencies_are_not_added_up(saved):
    with pytest.raises(DataError, match="cannot be added up"):
        read([saved(["1,€5"], "qty,price"), saved(["1,$5"], "qty,price", name="us.csv")])


def test_a_changed_file_is_read_again(saved):
    sales = Sales(saved(["1,5"], "qty,price"))
    for rows in (1, 2):
        with sales.ledger() as ledger:
            assert figures_of(ledger).revenue == 5 * rows
        saved(["1,5"] * 2, "qty,price")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_bom_is_read_or_else_the_option_is_named(saved, encoding):
    assert read(saved(["pen,2,3.50"] * 3, "item,qty,price", encoding=encoding)).revenue == 21
    too_short = saved(["伞,2,3.50"], "商品,数量,单价", encoding=encoding)
    with pytest.raises(DataError, match="--encoding"):
        read(too_short)
    assert read(too_short, encoding=encoding).revenue == 7


def test_one_word_of_gbk_in_a_long_file_takes_the_option_that_the_note_names(saved):
    file = saved(["pen,1,0.01"] * 7_000 + ["苹果,1,99.00"], "item,qty,price", encoding="gbk")
    assert read(file).revenue == 169 and "--encoding" in notes_on(file)
    assert read(file, encoding="gbk").top_products[0].name == "苹果"


def test_a_few_chinese_words_in_gbk_are_not_taken_for_accents(saved):
    figures = read(saved(["苹果,2,3.50", "香蕉,1,3.50"], "item,qty,price", encoding="gbk"))
    assert [each.name for each in figures.top_products] == ["苹果", "香蕉"]


@pytest.mark.slow
@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(-999, 99_999), st.decimals(0, 10**9, places=4)), min_size=1), st.booleans())
def test_revenue_is_exact(saved, lines, european):
    spelled = (lambda text: text.replace(",", ";").replace(".", ",")) if european else str
    figures = read(saved([f"{quantity},{price:f}" for quantity, price in lines], "qty,price", change=spelled))
    exact = sum(quantity * price for quantity, price in lines)
    assert (figures.rows, figures.revenue) == (len(lines), exact.quantize(Decimal("0.01"), ROUND_HALF_UP))
