"""What the two sub-agents return."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from retinue.graphs.research.passages import Passage
from retinue.graphs.research.readers import Flaw

Confidence = Literal["low", "medium", "high"]


class Cited(BaseModel):
    """A claim as a model gives it."""

    text: str = Field(min_length=1, max_length=1_200, description="One statement, with figures as in quote.")
    file: str
    page: int | None = None
    quote: str = Field(min_length=1, description="The file's exact words that say so.")
    about: str = Field(default="", max_length=80, description="The company, if any.")


class Place(BaseModel):
    file: str
    page: int | None = None


class Claim(Cited):
    """A claim that code has found in its source. Code sets these fields, whatever a model wrote in them."""

    under: SkipJsonSchema[str] = Field(default="", exclude_if=lambda headings: not headings)
    """The headings above a passage that is quoted as an answer."""
    confidence: SkipJsonSchema[Confidence] = "medium"
    confirmed_by: SkipJsonSchema[list[Place]] = []
    disputed_by: SkipJsonSchema[list[Place]] = []


class SourceNote(BaseModel):
    file: str
    note: Literal["cited"] | Flaw


class Findings(BaseModel):
    """An empty list means that the sources do not say."""

    market_size: list[Claim] = []
    growth_rate: list[Claim] = []
    key_trends: list[Claim] = []
    answers: list[Claim] = Field(default=[], exclude_if=lambda claims: not claims)
    """To a question on anything else."""
    source_notes: SkipJsonSchema[list[SourceNote]] = []

    @property
    def claims(self) -> list[Claim]:
        return [*self.market_size, *self.growth_rate, *self.key_trends, *self.answers]


class Comparison(BaseModel):
    summary: list[Claim] = []
    risk_points: list[Claim] = []

    @property
    def claims(self) -> list[Claim]:
        return [*self.summary, *self.risk_points]


@dataclass(frozen=True)
class Evidence:
    """Whole sentences of a passage, and what is claimed on their strength."""

    passage: Passage
    quote: str
    about: str = ""
    text: str = ""
    """A model's wording. Without one, the quote is the claim."""
    under: str = ""


def claims_in(data: Any) -> Iterator[Claim]:
    """The claims in a result's data, also where a department has merged several results."""
    if isinstance(data, dict) and data.keys() >= Claim.model_fields.keys() - {"under"}:
        yield Claim.model_validate(data)
    elif isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from claims_in(part)
