"""Fetch the arguments that come from the data, through the tool that their field names, before the call itself."""

import re
from collections.abc import Mapping
from typing import Any

from retinue.embedded.fields import Offer
from retinue.embedded.filling import LONGEST_ANSWERED_NAME, Draft

_LEAD_IN = re.compile(r"^(?:it'?s|it is|that'?s|that is|in)\s+|^[是在]|[.!。！]+$", re.IGNORECASE)


def lookups_for(draft: Draft, offers: Mapping[str, Offer], text: str) -> list[Draft]:
    wanted = {
        field.found_by["tool"]: field.found_by["fixed"]
        for field in draft.offer.fields
        if field.found_by and field.found_by["tool"] in offers and field.name not in draft.arguments
    }
    lookups = []
    for name, fixed in wanted.items():
        known = {key: value for key, value in draft.arguments.items() if key in offers[name].names}
        words = {field.name: text for field in offers[name].of_kind("message")}
        lookups.append(Draft(offers[name], known | words | fixed))
    return lookups


def with_found(draft: Draft, returned: Mapping[str, Any]) -> Draft:
    """`returned` has each look-up's value by the name of its tool. An id that the user spelled out stands."""
    found = {
        field.name: value
        for field in draft.offer.fields
        if field.found_by
        and isinstance(data := returned.get(field.found_by["tool"]), dict)
        and (value := data.get(field.name)) is not None
        and not (field.kind == "pattern" and field.name in draft.arguments)
    }
    return Draft(draft.offer, draft.arguments | found, draft.asked)


def with_answer(draft: Draft, before: Draft, text: str) -> Draft:
    """Where the look-up made nothing of the answer to a question, the answer is the value as it stands."""
    asked = [field for field in draft.offer.of_kind("found") if field.name in draft.asked and not field.is_list]
    if not asked or draft.arguments != before.arguments or len(text) > LONGEST_ANSWERED_NAME:
        return draft
    return Draft(draft.offer, draft.arguments | {asked[0].name: _LEAD_IN.sub("", text)})
