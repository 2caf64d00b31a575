"""Identify a customer by email, or by name and postcode. Neither is a secret, so this is no authentication."""

import re
import threading
from collections.abc import Callable
from typing import Annotated, Any

from retinue.graphs.support.arguments import described, read_examples
from retinue.graphs.support.desk import CUSTOMER, SIGN_IN_ON_THE_SITE, Desk, is_guest
from retinue.graphs.support.keyless.addresses import POSTCODE
from retinue.graphs.support.records import Customer, search_key
from retinue.nodes.keyless.hints import looks_like, whole_message
from retinue.nodes.spec.caller import Caller
from retinue.nodes.spec.decorators import action, examples
from retinue.nodes.spec.result import Result
from retinue.nodes.text.language import HAN
from retinue.nodes.text.phrases import Phrase

FAILURES_PER_THREAD = 3
FAILURES_PER_NAME = 10
NAME_LOCK_SECONDS = 3600
NAME_CHARS_READ = 300
LONGEST_NAME = 4

_FAILURES = "failed sign-ins"
_WELCOME = Phrase("Thank you, {first} {last}. You are signed in.", "{last}{first}，您好，身份已确认。")
_NO_MATCH = Phrase(
    "Those details match no customer. Please check your email address, or your name and postcode.",
    "没有找到与这些信息相符的客户。请核对您的邮箱，或者姓名和邮编。",
)
_TOO_MANY = Phrase(
    "Signing in has failed too many times, so I cannot try again here. You can ask for a person.",
    "验证失败次数过多，本次对话无法再试。您可以要求转人工。",
)
_ONE_CUSTOMER = Phrase(
    "This conversation already serves one customer, and cannot serve another. For that, start a new one.",
    "本次对话已对应一位客户，不能再切换。如需其他账户，请开始新的对话。",
)
_counting = threading.Lock()

Email = Annotated[str, described(None, {"format": "email"})]
FullName = Annotated[str, described("First and last name.", whole_message())]
Postcode = Annotated[str, described(None, looks_like(rf"(?<![#A-Za-z])(?:{POSTCODE})"), coerce_numbers_to_str=True)]


def sign_in_tools(desk: Desk) -> list[Any]:
    # Actions, so that their arguments must be the customer's own words and a sign-in empties the cache.
    @examples(*read_examples("sign_in_by_email"))
    @action
    def sign_in_by_email(caller: Caller, email: Email, idempotency_key: str) -> Result:
        """Use when the customer gives their email address to identify themselves."""
        return _sign_in(caller, lambda: desk.shop.find_customers([search_key(email)]) if "@" in email else [])

    @examples(*read_examples("sign_in_by_name"))
    @action
    def sign_in_by_name(caller: Caller, name: FullName, postcode: Postcode, idempotency_key: str) -> Result:
        """Use when the customer gives their name and postcode to identify themselves."""

        def find() -> list[Customer]:
            named = desk.shop.find_customers(_name_keys(name[:NAME_CHARS_READ]))
            return [each for each in named if _postcode_opens(caller, each, postcode)]

        return _sign_in(caller, find)

    return [sign_in_by_email, sign_in_by_name]


def _sign_in(caller: Caller, find: Callable[[], list[Customer]]) -> Result:
    if is_guest(caller.user_id):
        return Result.failed(SIGN_IN_ON_THE_SITE.say(caller.language))
    with _counting:  # Guesses in one round run in parallel, and each must see the count that the last one left.
        failures = caller.notes.get(_FAILURES) or 0
        if failures >= FAILURES_PER_THREAD:
            return Result.failed(_TOO_MANY.say(caller.language))
        found = find()
        served = caller.user_id or caller.notes.get(CUSTOMER)
        if len(found) == 1 and served in (None, found[0].user_id):
            caller.sign_in(found[0].user_id)
            caller.notes.set(CUSTOMER, found[0].user_id)
            name = found[0].name
            welcome = (
                _WELCOME if HAN.search(name.last_name) else _WELCOME._replace(zh="{first} {last}，您好，身份已确认。")
            )
            message = welcome.say(caller.language, first=name.first_name, last=name.last_name)
            return Result.success(message, {"user_id": found[0].user_id})
        caller.notes.set(_FAILURES, failures + 1)
    # One answer whether or not the other customer exists.
    if served:
        return Result.failed(_ONE_CUSTOMER.say(caller.language))
    return Result.ask(_NO_MATCH.say(caller.language), missing=["email", "postcode"])


def _postcode_opens(caller: Caller, customer: Customer, postcode: str) -> bool:
    """Wrong postcodes count against the name in every thread, or a new thread would buy new guesses."""
    counter = f"{_FAILURES} {customer.user_id}"
    failures = caller.notes.get_shared(counter) or 0
    if failures >= FAILURES_PER_NAME:
        return False
    if customer.address and search_key(postcode) and search_key(postcode) == search_key(customer.address.zip):
        return True
    caller.notes.set_shared(counter, failures + 1, NAME_LOCK_SECONDS)
    return False


def _name_keys(text: str) -> set[str]:
    """Every run of words that could be a name, with the family name last or first."""
    words = re.findall(rf"{HAN.pattern}|(?:(?!{HAN.pattern})[^\W\d_])+", text)
    runs = [
        words[start : start + size] for size in range(2, LONGEST_NAME + 1) for start in range(len(words) - size + 1)
    ]
    return {search_key(*run[cut:], *run[:cut]) for run in runs for cut in range(len(run))}
