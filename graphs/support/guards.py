"""The desk's own guards."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from retinue.graphs.support.rules import NEEDS_STAFF
from retinue.graphs.support.webhooks import Webhooks
from retinue.graphs.support.wording import TO_A_PERSON
from retinue.nodes.agents.agent import SUPERVISOR
from retinue.nodes.guards.base import CallRequest, Guard, GuardContext, Verdict
from retinue.nodes.history.window import split_turns
from retinue.nodes.spec.choices import choices_in
from retinue.nodes.spec.result import CANCELLED, REJECTED, WAITING, Result, read_result
from retinue.nodes.text.phrases import Phrase

_NO_PROGRESS = Phrase(
    "We do not seem to be getting anywhere. Would you like a person to help?", "看来我没能帮上忙。需要人工客服帮您吗？"
)
_OR_A_PERSON = Phrase("If none of these fits, say “talk to a person”.", "如果都不对，可以回复“转人工”。")


class StaffReview(Guard):
    """The rules decide, inside the preview, which the shop's transaction compares again."""

    inline = True

    def before_call(self, call: CallRequest, context: GuardContext) -> Verdict | None:
        return Verdict.review() if (call.preview or "").endswith(NEEDS_STAFF) else None


class OfferAPerson(Guard):
    """After two turns in a row that got nowhere. `unsure` are the openings of a model's stock replies for that."""

    inline = True
    by_sentence = True

    def __init__(self, unsure: Sequence[str] = ()) -> None:
        self._unsure = tuple(unsure)

    def on_answer(self, text: str, context: GuardContext) -> Result | str | None:
        language, turns = context.caller.language, split_turns(context.messages)[-3:]
        if context.agent != SUPERVISOR or len(turns) < 2 or TO_A_PERSON.say(language).lower() in text.lower():
            return None
        replies = [*(turn[-1].text if isinstance(turn[-1], AIMessage) else "" for turn in turns[:-1]), text]
        is_repeated = text == replies[-2] and any(each.status != "success" for each in _results(turns[-1]))
        if not is_repeated and not all(map(self._got_nowhere, turns[-2:], replies[-2:])):
            return None
        if any(choices_in(result.data) for result in _results(turns[-1])) or "\n1. " in text:
            return f"{text}\n{_OR_A_PERSON.say(language)}"
        return Result.success(f"{text}\n\n{_NO_PROGRESS.say(language)}").offering(TO_A_PERSON.say(language))

    def _got_nowhere(self, turn: Sequence[AnyMessage], reply: str) -> bool:
        if results := _results(turn):
            return all(map(_is_dead_end, results))
        return bool(self._unsure) and reply.startswith(self._unsure)


class SendEvents(Guard):
    """Starts the sender before anything is booked."""

    def __init__(self, webhooks: Webhooks) -> None:
        self.webhooks = webhooks

    def before_call(self, call: CallRequest, context: GuardContext) -> None:
        self.webhooks.start()
        if call.is_action:  # Staff may decide a review before the sender has looked.
            self.webhooks.announce_reviews()


def _results(turn: Sequence[AnyMessage]) -> list[Result]:
    return [result for each in turn if isinstance(each, ToolMessage) and (result := read_result(each.text))]


def _is_dead_end(result: Result) -> bool:
    if result.status == "failed":
        return result.data not in (REJECTED, CANCELLED, WAITING)
    return isinstance(result.data, dict) and result.data.get("found") is False
