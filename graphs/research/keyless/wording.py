"""The report of an extractive answer, which can also cover free topics or only a part of the overview."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from retinue.graphs.research.claims import Claim
from retinue.graphs.research.wording import GROWTH, RISKS, SIZE, TRENDS, Report, plain
from retinue.nodes.text.phrases import Phrase

_PARTS = {SIZE: "size", GROWTH: "growth", TRENDS: "trend"}


@dataclass
class ExtractiveReport(Report):
    topics: dict[str, list[Claim]] = field(default_factory=dict)
    """The claims on each other topic of the question. A topic with none is listed as not found."""
    remarks: Sequence[str] = ()
    """Notes on how the question was read, which open the conclusion."""
    parts: Sequence[str] | None = None
    """Which of `size`, `growth`, `trend` and `risk` a narrow question asks for. `None` gives the full overview."""
    known: Sequence[str] = ()
    """Companies that the sources speak of, though not of what was asked."""

    def _asks_for(self, part: str) -> bool:
        return self.parts is None or part in self.parts

    def claim_groups(self) -> list[list[Claim]]:
        return [*super().claim_groups(), *self.topics.values()]

    def measures(self) -> list[tuple[Phrase, list[Claim]]]:
        return [(label, claims) for label, claims in super().measures() if self._asks_for(_PARTS[label])]

    def subjects(self) -> Iterable[str]:
        return super().subjects() if self.companies or self.market else map(_heading, self.topics)

    def statement(self, claim: Claim) -> str:
        statement = super().statement(claim)
        if claim.about and any(claim in each for each in self.topics.values()):
            return f"{plain(claim.about)}{self._say(': ', '：')}{statement}"
        return statement

    def opening(self) -> list[str]:
        return list(self.remarks)

    def leads(self) -> list[str]:
        if self.parts is not None:
            return self._everything()
        lines = [self._line(claim, _heading(topic)) for topic, claims in self.topics.items() for claim in claims[:1]]
        return lines + super().leads()

    def _everything(self) -> list[str]:
        """A narrow question's whole answer goes into the conclusion."""
        risks = [(about, self._on(about, self.comparison.risk_points)) for about in (*self.companies, "")]
        groups = [*self.groups(), *((plain(about) or RISKS.say(self.language), claims) for about, claims in risks)]
        lines = []
        for label, claims in groups:
            if len(unseen := self._unseen(claims)) == 1:
                lines.append(self._line(unseen[0], label))
            elif unseen:
                lines.append("\n  - ".join([f"**{label}**", *map(self._line, unseen)]))
        return lines

    def groups(self) -> list[tuple[str, list[Claim]]]:
        return [(_heading(topic), claims) for topic, claims in self.topics.items()] + super().groups()

    def missing(self) -> list[str]:
        return [_heading(topic) for topic, claims in self.topics.items() if not claims] + super().missing()

    def is_known(self, company: str) -> bool:
        return company in self.known

    def covers_risks(self) -> bool:
        return self._asks_for("risk")


def _heading(topic: str) -> str:
    return plain(topic[:1].upper() + topic[1:] if topic.islower() else topic)
