"""A result as Markdown, in the user's language. Text from a source or a question stays text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from retinue.graphs.research.claims import Claim, Comparison, Findings, Place
from retinue.graphs.research.confidence import overall
from retinue.graphs.research.library import FLAWS_NAMED
from retinue.graphs.research.passages import tidy
from retinue.graphs.research.readers import Flaw
from retinue.graphs.research.subjects import names_company
from retinue.nodes.text.language import Language
from retinue.nodes.text.phrases import Phrase

LONGEST_TITLE = 200
LEVELS = {"high": Phrase("high", "高"), "medium": Phrase("medium", "中"), "low": Phrase("low", "低")}
SIZE, GROWTH = Phrase("Market size", "市场规模"), Phrase("Growth", "增长率")
TRENDS, RISKS = Phrase("Trends", "主要趋势"), Phrase("Risks", "风险点")
_SIDE_BY_SIDE = Phrase("Side by side", "对比")
_FLAWS: dict[Flaw, Phrase] = {
    "unsupported": Phrase("not Markdown, text, HTML, PDF or DOCX", "不是 Markdown、文本、HTML、PDF 或 DOCX 文件"),
    "too large": Phrase("too large; split it", "文件过大，请拆分"),
    "encrypted": Phrase("encrypted; save a copy with no password", "已加密，请另存为无密码的副本"),
    "damaged": Phrase("damaged, or not what its extension says", "已损坏，或内容与扩展名不符"),
    "unreadable": Phrase("no permission to read it", "没有读取权限"),
    "empty": Phrase("holds no text", "没有文字内容"),
    "scanned": Phrase("scanned, with no text; run OCR on it", "是扫描件，没有文字，请先做 OCR"),
    "partly scanned": Phrase("its scanned pages were skipped, and the rest read", "其中的扫描页已跳过，其余已读取"),
}
_TALLY = Phrase(
    "Overall confidence: **{level}**. Statements that several sources confirm: {high}. From one source: {medium}. "
    "Disputed: {low}.",
    "总体置信度：**{level}**。多个来源印证的陈述 {high} 条，单一来源 {medium} 条，来源有分歧 {low} 条。",
)
_MARKUP = re.compile(r"[\\`*\[\]<>~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=^\d)[.)](?=\s)")


def plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", tidy(text))


def citation(place: Place | Claim, language: Language) -> str:
    page = Phrase(", p. {page}", "，第 {page} 页").say(language, page=place.page) if place.page else ""
    return f"[{plain(place.file)}{page}]"


@dataclass
class Report:
    """An overview of a market and its companies, or the answers to a question, or both."""

    language: Language
    flaws: dict[str, Flaw]
    market: str = ""
    findings: Findings | None = None
    companies: Sequence[str] = ()
    comparison: Comparison = field(default_factory=Comparison)
    answers: Sequence[Claim] = ()
    question: str = ""
    """The title, where it is no overview."""
    parts: Sequence[str] = ("size", "growth", "trend")
    """The measures of the market that were asked for."""
    remarks: list[str] = field(default_factory=list)
    """Notes on how the question was read, which open the conclusion."""

    def markdown(self) -> str:
        self._shown: list[Claim] = []
        body = [self._section(Phrase("Conclusion", "结论"), self._conclusion()), *self._details()]
        body += [self._section(Phrase("Not found in the sources", "资料中未找到"), _bullets(self._missing()))]
        body += [self._section(Phrase("Sources", "来源"), _bullets(self._sources()))]
        body += [self._section(Phrase("Skipped files", "已跳过的文件"), _bullets(self._skipped()))]
        body += [self._section(Phrase("Confidence", "置信度"), self._confidence())]
        return "\n\n".join(filter(None, [self._title(), *body]))

    @property
    def claims(self) -> list[Claim]:
        """Each once, though a sentence may give both the size and the growth."""
        groups = [*(claims for _, claims in self._measures()), self.comparison.claims, self.answers]
        by_dispute = sorted((claim for group in groups for claim in group), key=lambda each: bool(each.disputed_by))
        return list({(each.text, each.file): each for each in by_dispute}.values())

    def _measures(self) -> list[tuple[Phrase, list[Claim]]]:
        if not (found := self.findings):
            return []
        every = {
            "size": (SIZE, found.market_size),
            "growth": (GROWTH, found.growth_rate),
            "trend": (TRENDS, found.key_trends),
        }
        return [every[each] for each in self.parts]

    def _say(self, english: str, chinese: str, **values: object) -> str:
        return Phrase(english, chinese).say(self.language, **values)

    def listed(self, names: Iterable[str]) -> str:
        return self._say(", ", "、").join(names)

    def _title(self) -> str:
        if self.question:
            return f"# {plain(self.question[:LONGEST_TITLE])}"
        market = (
            self._say("The {name} market", "{name}市场", name=self._spaced(self.market).lstrip()) if self.market else ""
        )
        names = self.listed(map(plain, self.companies))
        return f"# {self._say(': ', '：').join(filter(None, [market, names]))}" if market or names else ""

    def _section(self, heading: Phrase | str, text: str) -> str:
        return f"## {heading if isinstance(heading, str) else heading.say(self.language)}\n\n{text}" if text else ""

    def _line(self, claim: Claim, label: str = "") -> str:
        self._shown.append(claim)
        statement = f"“{plain(claim.text)}”" if claim.text == claim.quote else plain(claim.text)
        line = f"{statement} {citation(claim, self.language)}"
        for places, note in (
            (claim.confirmed_by, Phrase("Confirmed by {others}.", "另有 {others} 印证。")),
            (claim.disputed_by, Phrase("**Disputed** by {others}.", "与 {others} **不一致**。")),
        ):
            others = self.listed(citation(place, self.language) for place in places)
            line += f" {note.say(self.language, others=others)}" if places else ""
        return self._say("**{label}:** {line}", "**{label}**：{line}", label=label, line=line) if label else line

    def _lead(self, claim: Claim, label: str, others: Sequence[Claim]) -> str:
        """With the other side of a dispute right under it."""
        lines = [self._line(claim, label)]
        for other in others:
            if other.disputed_by and any(place.file == other.file for place in claim.disputed_by):
                lines += [self._line(each.model_copy(update={"disputed_by": []})) for each in self._unseen([other])]
        return "\n  - ".join(lines)

    def _unseen(self, claims: Iterable[Claim]) -> list[Claim]:
        return [each for each in claims if not any((each.text, each.file) == (s.text, s.file) for s in self._shown)]

    def _conclusion(self) -> str:
        lines, opening = [*self._answers(), *self._leads()], list(self.remarks)
        if not self.claims:
            opening.insert(0, self._say("The sources do not answer this.", "现有资料无法回答这个问题。"))
        elif not lines:
            opening.insert(0, self._say("The sources answer this only in part.", "现有资料只能回答其中一部分。"))
        return "\n\n".join(filter(None, [self._say(" ", "").join(opening), _bullets(lines)]))

    def _answers(self) -> list[str]:
        """Each passage under its headings."""
        lines = []
        for under, claims in groupby(self.answers, key=lambda each: each.under):
            quoted = [self._line(each) for each in claims]
            lines += ["\n  - ".join([f"**{plain(under)}**", *quoted])] if under else quoted
        return lines

    def _leads(self) -> list[str]:
        lines = []
        size, growth = (dict(self._measures()).get(each, []) for each in (SIZE, GROWTH))
        if size and growth and size[0].text == growth[0].text:
            lead = size[0].model_copy(update={"disputed_by": size[0].disputed_by or growth[0].disputed_by})
            lead.confirmed_by = [place for place in lead.confirmed_by if place not in lead.disputed_by]
            lines.append(self._lead(lead, self._say("Size and growth", "规模与增长"), [*size, *growth]))
        for label, claims in ((SIZE, size), (GROWTH, growth)):
            lines += [self._lead(claim, label.say(self.language), claims) for claim in self._unseen(claims[:1])]
        if self.findings and list(self.parts) == ["trend"]:
            lines += map(self._line, self.findings.key_trends)
        for about in (*self.companies, ""):
            name = plain(about) or _SIDE_BY_SIDE.say(self.language)
            lines += [self._line(claim, name) for claim in self._on(about, self.comparison.summary)[:1]]
        return lines

    def _on(self, company: str, claims: Sequence[Claim]) -> list[Claim]:
        return [each for each in claims if (each.about if each.about in self.companies else "") == company]

    def _groups(self) -> list[tuple[str, list[Claim]]]:
        """All but the companies' risks, under their labels."""
        groups = [(label.say(self.language), claims) for label, claims in self._measures()]
        for about in (*self.companies, ""):
            groups.append((plain(about) or _SIDE_BY_SIDE.say(self.language), self._on(about, self.comparison.summary)))
        return groups

    def _details(self) -> list[str]:
        sections = [self._section(name, _bullets(map(self._line, self._unseen(each)))) for name, each in self._groups()]
        risks = [self._line(claim, plain(claim.about)) for claim in self._unseen(self.comparison.risk_points)]
        return [*sections, self._section(RISKS, _bullets(risks))]

    def _missing(self) -> list[str]:
        missing = [label.say(self.language) for label, claims in self._measures() if not claims]
        for company in self.companies:
            own = [
                each for each in self.comparison.claims if each.about == company or names_company(each.quote, company)
            ]
            if not own:
                missing.append(self._say("Anything on {name}", "有关{name}的任何信息", name=self._spaced(company)))
            elif not any(each in self.comparison.risk_points for each in own):
                missing.append(self._say("Risks for {name}", "{name}的风险", name=self._spaced(company)).strip())
        return missing

    def _spaced(self, name: str) -> str:
        """Chinese leaves a space beside Latin letters."""
        return re.sub(r"^(?=[A-Za-z\d])|(?<=[A-Za-z\d])$", self._say("", " "), plain(name))

    def _sources(self) -> list[str]:
        pages: dict[str, set[int]] = {}
        for claim in self.claims:
            for place in (Place(file=claim.file, page=claim.page), *claim.confirmed_by, *claim.disputed_by):
                pages.setdefault(place.file, set()).update([place.page] if place.page else [])
        return [
            plain(file) + (self._say(", p. {n}", "，第 {n} 页", n=self.listed(map(str, sorted(each)))) if each else "")
            for file, each in pages.items()
        ]

    def _skipped(self) -> list[str]:
        lines = [
            f"{plain(file)}{self._say(': ', '：')}{_FLAWS[flaw].say(self.language)}"
            for file, flaw in self.flaws.items()
        ]
        more = len(lines) - FLAWS_NAMED
        return lines[:FLAWS_NAMED] + ([self._say("and {n} more", "另有 {n} 个", n=more)] if more > 0 else [])

    def _confidence(self) -> str:
        if not (claims := self.claims):
            return self._say("None: no passage supports an answer.", "无：没有可作依据的段落。")
        counts = {level: sum(claim.confidence == level for claim in claims) for level in LEVELS}
        return _TALLY.say(self.language, level=LEVELS[overall(claims)].say(self.language), **counts)


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
