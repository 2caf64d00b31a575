"""Each example runs as a script, and prints what it is meant to."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from retinue.testing import ScriptedModel

EXAMPLES = Path(__file__).parents[1] / "examples"
PRINTS = {
    "first_supervisor": "Order 9527 has shipped.",
    "typed_subagent": "success {'mood': 'unhappy', 'topic': 'delivery'}\nfailed",
    "shortcut": "Order 9527 has shipped. Model calls: 1\nWhich order do you mean? Model calls: 2",
    "asking_and_memory": "For how many guests?\nA table for 4 is free on Friday.",
    "approval": "Pay back $25.00? Payments: 0\n$25.00 is on its way. Payments: 1",
    "parallel_calls": "Guten Morgen\n\n早上好\nModel calls: 3",
    "department": "supervisor -> helpdesk\nhelpdesk -> printers\nOpen the rear tray and pull the sheet out.",
    "handing_a_result_on": "Notice: 417 chairs are in stock.",
    "fixed_pipeline": "Paid $30.00, and $6.00 of tax.\nPlease attach the hotel's receipt.",
    "subagent_as_node": "Filed under billing.",
    "langchain_agent": "Tea costs $12.50.\n{'supervisor': 1, 'prices': 2}",
    "streaming": "[accounts started]\n[accounts calls get_balance]\n[accounts: success]\nYou have $310.40.",
    "own_guard": "human: Is my card ****4444?\ntool: Visa ****1111\nai: Not ****4444, but ****1111.",
    "memory_across_threads": "\n".join(
        f"{who}: You run a café. You know of this customer: {known}."
        for who, known in (("t1, ann", "nothing yet"), ("t2, ann", "takes oat milk"), ("t3, bo", "nothing yet"))
    ),
    "mcp_tools": "We have 37 copies.",
    "testing_with_no_model": ("test_an_unknown_parcel_fails passed\ntest_an_outage_goes_back_to_the_supervisor passed"),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] if name == "mcp_tools" else []) for name in PRINTS]
)
def test_an_example_prints_what_it_should_and_plays_its_whole_script(name, capfd, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name])
    names = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert capfd.readouterr().out == f"{PRINTS[name]}\n"
    for model in names.values():
        if isinstance(model, ScriptedModel):
            model.assert_done()


def test_every_example_is_run_and_listed():
    listed = re.findall(r"\]\((\w+)\.py\)", (EXAMPLES / "README.md").read_text(encoding="utf-8"))
    assert {path.stem for path in EXAMPLES.glob("*.py")} == set(PRINTS) == set(listed)
