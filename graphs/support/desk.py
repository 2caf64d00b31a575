"""What every tool of the desk shares: whose account it works on, and how a change is previewed and made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from retinue.graphs.research.ranking import Similarity
from retinue.graphs.support.accounting import recent_words
from retinue.graphs.support.described_ids import order_meant
from retinue.graphs.support.help_agent import or_from_pages
from retinue.graphs.support.help_pages import HelpPages
from retinue.graphs.support.order_system import OrderSystem
from retinue.graphs.support.records import Account
from retinue.graphs.support.rules import Change, RefusedError
from retinue.graphs.support.terms import Terms
from retinue.graphs.support.wording import Wording
from retinue.nodes.runtime.reviews import Review
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.decorators import action
from retinue.nodes.spec.result import Result
from retinue.nodes.spec.tool import PreviewChangedError
from retinue.nodes.text.phrases import Phrase

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

CUSTOMER = "customer"
"""The thread's note of whom it serves."""
GUEST_PREFIX = "guest:"
"""Begins the `user_id` of a visitor whom the shop's site has not signed in. No email address makes one a customer."""

SIGN_IN_ON_THE_SITE = Phrase(
    "To see your orders, please sign in on our site first. I can still answer general questions, or get a person.",
    "查询订单前请先在本店网站登录。您也可以先咨询一般问题，或者转人工。",
)
_SIGN_IN = Phrase(
    "To see your orders I need to know who you are. Please give your email address, or your name and postcode.",
    "查询订单前需要先确认您的身份。请提供您的邮箱，或者姓名和邮编。",
)
_NO_ACCOUNT = Phrase(
    "I cannot find your account for this conversation, so I cannot see any orders.",
    "没有找到本次对话对应的账户，因此无法查看订单。",
)


@dataclass(frozen=True)
class Desk:
    shop: OrderSystem
    terms: Terms = field(default_factory=Terms)
    waiting_reviews: Callable[[], Sequence[Review]] = tuple
    similarity: Similarity | None = None
    """Only the embedded model needs it. A language model works out for itself what is meant."""
    pages: HelpPages | None = None
    """The shop's own, for the embedded model's look-ups."""

    def customer(self, caller: Caller) -> str | None:
        """From the engine or a sign-in, never from a model's arguments. The first one stays for the whole thread."""
        if is_guest(caller.user_id):
            return None
        served: str | None = caller.notes.get(CUSTOMER)
        if served is None and (served := caller.user_id or self.shop.default_customer()):
            if caller.user_id is None:
                caller.sign_in(served)
            caller.notes.set(CUSTOMER, served)
        return served if caller.user_id in (None, served) else None

    def read(self, caller: Caller, answer: Callable[[Wording], T], said: Sequence[str] = ()) -> T | Result:
        customer = self.customer(caller)
        account = self.shop.account(customer) if customer else None
        try:
            return (
                answer(Wording(account, caller.language, self.terms, said)) if account else _unknown(caller, customer)
            )
        except RefusedError as refused:
            return refused.answer

    def look_up(self, caller: Caller, query: str, answer: Callable[[Wording], Result]) -> Result:
        return or_from_pages(self.pages, caller, query, self.read(caller, answer))

    def write(self, caller: Caller, key: str | None, rule: Callable[[Wording], Change]) -> Result | str:
        """With no key, try the rule on a copy and return what the approver reads. With one, make the change."""
        if key is None:
            return self.read(caller, lambda words: rule(words).summary, recent_words(caller))

        def apply(account: Account) -> Result:
            try:
                tried = rule(Wording(account.model_copy(deep=True), caller.language, self.terms))
                if caller.approved not in (None, tried.summary):  # Here the shop holds the customer's lock.
                    raise PreviewChangedError
                return rule(Wording(account, caller.language, self.terms)).done
            except RefusedError as refused:
                return refused.answer

        customer = self.customer(caller)
        return (self.shop.change(customer, key, apply) if customer else None) or _unknown(caller, customer)

    def write_order(
        self,
        caller: Caller,
        key: str | None,
        rule: Callable[..., Change],
        order_id: str | None,
        *others: Any,
        is_shipped: bool,
    ) -> Result | str:
        """`write`, for a rule whose first argument is an order, which the model may name or leave out."""

        def on_order(words: Wording) -> Change:
            return rule(
                words, order_meant(words, caller, order_id, self.waiting_reviews, is_shipped=is_shipped), *others
            )

        return self.write(caller, key, on_order)


def needs_approval(tool: F) -> F:
    """The tool is its own preview, called without its key, so the rules before and after approval cannot differ."""
    return action(tool, approval=True, preview=tool)


def is_guest(user_id: str | None) -> bool:
    return user_id is not None and user_id.startswith(GUEST_PREFIX)


def _unknown(caller: Caller, customer: str | None) -> Result:
    if is_guest(caller.user_id):
        return Result.failed(SIGN_IN_ON_THE_SITE.say(caller.language))
    if customer or caller.user_id:
        return Result.failed(_NO_ACCOUNT.say(caller.language))
    return Result.ask(_SIGN_IN.say(caller.language), missing=["email", "postcode"])
