import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retinue.graphs.report import layout
from retinue.graphs.report.findings import analyse
from retinue.graphs.report.keyless.request_parser import parse_request
from retinue.graphs.report.problems import DataError


def understood(ledger, text, earlier=None):
    return parse_request(text, ledger, lambda _, others: [0.0] * len(others), earlier)


def days(first, last):
    return {"first_day": f"2024-{first}", "last_day": f"2024-{last}"}


ASKED = {
    "Analyse this and write me a weekly report for the board": {"period": "week"},
    "A report for the month instead of the week": {"period": "month"},
    "把周报改成月报": {"period": "month"},
    "上个月的月报": {"period": "month", "periods_back": 1},
    "Report on everything except Spain": {"names": {"region": ["Spain"]}, "excluding": ["region"]},
    "The three worst products by units": {"topics": ["products"], "count": 3, "lowest": True, "by": "units"},
    "Which country returned most?": {"topics": ["regions"], "by": "cancelled"},
    "How many mugs did we sell in france?": {
        "topics": ["totals"],
        "names": {"region": ["France"], "product": ["Blue mug"]},
    },
    "What did customer 501 buy?": {"topics": ["products"], "names": {"customer": ["501"]}},
    "华东的绿茶卖了多少？": {"topics": ["totals"], "names": {"region": ["华东"], "product": ["绿茶"]}},
    "Revenue from 4 to 8 March": {"topics": ["totals"], **days("03-04", "03-08")},
    "三月4日到8日的退货": {"topics": ["cancellations"], **days("03-04", "03-08")},
    "Sales in the last 3 days": {"topics": ["totals"], **days("03-13", "03-15")},
    "Which week was best?": {"topics": ["trend"], "trend_by": "week"},
}


@pytest.mark.parametrize("text", ASKED)
def test_a_message_is_read_as_a_question(ledger, text):
    read = understood(ledger, text)
    assert (read.question.model_dump(mode="json", exclude_defaults=True), read.unused) == (ASKED[text], "")


def test_a_short_follow_up_keeps_the_rest_of_the_last_question(ledger):
    earlier = understood(ledger, "How much did the blue mug sell in Spain this week?").question
    question = understood(ledger, "And in France?", earlier).question
    assert (question.names, question.period) == ({"product": ["Blue mug"], "region": ["France"]}, "week")
    assert understood(ledger, "What was the revenue?", earlier).question.names == {}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("What did we sell in total in Peru?", 'no product, region, customer or order for "peru"'),
        ("What is the capital of France?", "only answer questions about these sales"),
        ("What was the profit?", "cannot tell profit"),
        ("Sales on 3/4", "could be read either way"),
        ("Sales on February 30", "is no date"),
    ],
)
def test_what_cannot_be_answered_gets_no_figure(ledger, text, said):
    with pytest.raises(DataError, match=said):
        understood(ledger, text)


def test_a_name_that_narrowed_nothing_is_named(ledger):
    assert understood(ledger, "Top products in Peru").unused == "peru"


WORDS = (
    "report top 0 999 31 may 月 日 last weeks since 2024-13 q4 ' % ( mug Spain without by orders 退货 vs 1900 年 A4 前"
)


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=6))
def test_any_message_gets_figures_or_a_reason(ledger, words):
    try:
        found = analyse(ledger, understood(ledger, " ".join(["sales", *words])).question, "zh")
    except DataError as error:
        assert error.note.say("zh").endswith("。")
    else:
        assert layout.answer(found, "zh").sections[0].paragraphs
