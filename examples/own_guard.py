"""A guard of your own: card numbers are masked before a model, the transcript or the customer sees them."""

import re

from retinue import Guard, supervisor
from retinue.testing import ScriptedModel, call


class MaskCards(Guard):
    def on_message(self, text, context):
        return re.sub(r"(?<!\d)[2-6](?:[ -]?\d){10,14}[ -]?(\d{4})(?!\d)", r"****\1", text)

    def after_call(self, call, text, context):
        return self.on_message(text, context)

    def on_answer(self, text, context):
        return self.on_message(text, context)


def saved_card() -> str:
    """Give the customer's saved card."""
    return "Visa 4111-1111-1111-1111"


model = ScriptedModel(call("saved_card"), "Not 5555 5555 5555 4444, but 4111111111111111.")
graph = supervisor([saved_card], model=model, instructions="You are a shop's assistant.", guards=[MaskCards()])
state = graph.invoke({"messages": [("user", "Is my card 5555 5555 5555 4444?")]})

for message in state["messages"]:
    if message.text:
        print(f"{message.type}: {message.text}")
