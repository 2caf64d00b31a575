import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.kit.endpoint import completion, tool_call

SALES = "date,product,qty,list price,net price,region\n01/02/2024,Mug,3,9,0.10,East\n02/02/2024,Lamp,1,9,20.00,West\n"
SETTLED = ["--column", "price=net price", "--date-order", "dmy"]


@pytest.fixture
def file():
    Path("sales.csv").write_text(SALES)
    return "sales.csv"


def calls(tool, **arguments):
    return completion(calls=[tool_call(tool, **arguments)])


def test_figures_are_json_with_money_digit_for_digit_and_load_no_graph_library(file):
    command = [sys.executable, "-X", "importtime", "-m", "retinue", "report", file, "--figures", *SETTLED]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    figures = json.loads(done.stdout, parse_float=str)
    assert (figures["rows"], figures["revenue"]) == (2, "20.30")
    assert "duckdb" in done.stderr and "langgraph" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["sales.csv"], "--column price="),
        (["sales.csv", "-r", "写周报"], "列不明确"),
        (["gone.csv"], "gone.csv cannot be read"),
        (["sales.csv", "--column", "price"], "ROLE=NAME"),
        (["--figures", "--out", "out"], "only prints JSON"),
        (["-r", " "], "empty"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(terminal, file, arguments, named):
    assert named in terminal.error("report", *arguments)


def test_on_an_endpoint_no_call_routes_the_report_and_a_follow_up_needs_only_the_thread(terminal, served, file):
    served.script = [
        calls("sales_figures", question={}),
        calls("write_report", summary=["Revenue was 20.30."], actions=["Stock up on <b>lamps</b>."]),
    ]
    status, out, err = terminal.run("report", file, *SETTLED, "--out", "out", "--thread", "t")
    assert (status, len(served.requests)) == (0, 2)
    assert "- Revenue was 20.30." in out and "retinue ask --thread t " in err
    assert "&lt;b&gt;lamps" in Path("out/report.html").read_text(encoding="utf-8")
    assert "(chart-products.svg)" in Path("out/report.md").read_text(encoding="utf-8")

    served.script = [
        calls("data_analyst", request="best region", final=True),
        calls("sales_figures", question={"topics": ["regions"]}),
    ]
    assert "West led with 20.00" in terminal.out("ask", "--thread", "t", "Which region sold most?")
    assert "Revenue was 20.30." in json.dumps(served.requests[2]["messages"])


def test_a_report_that_cannot_be_saved_is_still_printed(terminal, served, file):
    served.script = [calls("sales_figures", question={}), calls("write_report", summary=["Calm."], actions=["Wait."])]
    status, out, err = terminal.run("report", file, *SETTLED, "--out", file)
    assert status != 0 and "# Sales report" in out and "cannot be written" in err


@pytest.mark.slow
def test_with_no_key_the_sample_is_reported_and_another_process_follows_up(terminal):
    report = terminal.out("report", "-r", "帮我分析这份销售数据，并输出一份周报", "--thread", "t")
    assert report.startswith("# 销售周报") and "虚构" in report
    command = [sys.executable, "-m", "retinue", "ask", "--thread", "t", "改成月报"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.startswith("# 销售月报")


def test_the_options_for_statuses_and_currencies_settle_a_warning(terminal):
    Path("sales.csv").write_text("qty,price,status,currency,coupon\n1,5,Open,EUR,\n1,7,paid,EUR,X\n1,9,paid,USD,\n")
    figures = json.loads(terminal.out("report", "sales.csv", "--figures", "--currency", "EUR"))
    assert (figures["revenue"], len(figures["warnings"])) == (12, 2)
    settled = ["--currency", "EUR", "--status", "Open=unpaid", "--ignore", "coupon"]
    figures = json.loads(terminal.out("report", "sales.csv", "--figures", *settled))
    assert (figures["revenue"], figures["bridge"]["unpaid"], figures["warnings"]) == (7, 5, [])
