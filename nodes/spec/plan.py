"""A pipeline's fixed order, and where each step's arguments come from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from retinue.nodes.spec.validation import describe_errors
from retinue.nodes.text.plain_json import dumps

INPUT = "(input)"
"""The name under which the pipeline's own input counts as an earlier step."""
REQUEST = "request"
ANSWER = "answer"


class Source(NamedTuple):
    step: str
    field: str | None = None
    """`None` for the step's whole output."""
    as_text: bool = False
    """Its words and its data, for a sub-agent that takes a `request`."""


Wiring = Mapping[str, Sequence[Sequence[Source]]]
"""For each parameter, its sources by stage, the latest first. The first stage that ran gives the value."""


class Output(TypedDict):
    message: str
    data: Any


class Run(TypedDict):
    """How far a pipeline has come."""

    stage: int
    outputs: dict[str, Output]
    asking: dict[str, dict[str, Any]]
    """The steps that wait for an answer, with their last `arguments`, `question` and what is `missing`."""


@dataclass(frozen=True)
class Condition:
    test: Callable[..., Any]
    wiring: Wiring
    types: Mapping[str, TypeAdapter[Any]]
    """Of the parameters that are annotated."""


@dataclass(frozen=True)
class Stage:
    steps: Sequence[str]
    condition: Condition | None = None
    otherwise: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    stages: Sequence[Stage]
    wiring: Mapping[str, Wiring]
    types: Mapping[str, Any]
    """Of each step's output. It is `str` for words alone."""
    input: type[BaseModel] | None

    def arguments(self, step: str, outputs: Mapping[str, Output]) -> dict[str, Any]:
        return {name: self._value(ran, outputs) for name, ran in _that_ran(self.wiring[step], outputs).items()}

    def chosen(self, stage: Stage, outputs: Mapping[str, Output]) -> Sequence[str]:
        if (condition := stage.condition) is None:
            return stage.steps
        given = {}
        for name, ran in _that_ran(condition.wiring, outputs).items():
            shape = condition.types.get(name) or (self._shapes[ran[0].step] if ran and ran[0].field is None else None)
            value = self._value(ran, outputs)
            given[name] = shape.validate_json(dumps(value)) if shape else value
        return stage.steps if condition.test(**given) else stage.otherwise

    def mismatch(self, step: str, data: Any) -> str | None:
        """Why a step's output is not of the type that it declared, if it is not."""
        try:
            self._shapes[step].validate_json(dumps(data))
        except ValidationError as error:
            return f"{describe_errors(error)}."
        return None

    @cached_property
    def _shapes(self) -> dict[str, TypeAdapter[Any]]:
        return {step: TypeAdapter(hint) for step, hint in self.types.items()}

    def _value(self, sources: Sequence[Source], outputs: Mapping[str, Output]) -> Any:
        if not sources:
            return None
        if sources[0].as_text:
            parts = [outputs[source.step] for source in sources]
            # Data alone does not say what the user wants done with it.
            asked = [] if all(self.types[each.step] is str for each in sources) else [outputs[INPUT]["message"]]
            return "\n\n".join(
                dict.fromkeys(filter(None, [*asked, *(text for each in parts for text in _texts(each))]))
            )
        source = sources[0]
        output = outputs[source.step]
        if source == Source(INPUT, REQUEST) and REQUEST not in (output["data"] or ()):
            return output["message"]
        if source.field is not None:
            return self._field(source, output["data"])
        return output["message"] if self.types[source.step] is str else output["data"]

    def _field(self, source: Source, data: dict[Any, Any]) -> Any:
        if source.field not in data:  # A step may leave out a field that has a default.
            shape = self._shapes[source.step]
            data = shape.dump_python(shape.validate_json(dumps(data)), mode="json", by_alias=True)
        return data.get(source.field)


def _that_ran(wiring: Wiring, outputs: Mapping[str, Output]) -> dict[str, list[Source]]:
    """An empty last stage stands for `None`, where a parameter needs a value and its step may be skipped."""
    found = {}
    for name, stages in wiring.items():
        for sources in stages:
            if (ran := [source for source in sources if source.step in outputs]) or not sources:
                found[name] = ran
                break
    return found


def _texts(output: Output) -> list[str]:
    return [output["message"], "" if output["data"] in (None, output["message"]) else dumps(output["data"])]
