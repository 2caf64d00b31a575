"""Work out, when a pipeline is built, which earlier output feeds each parameter."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from retinue.graphs.schemas import TEXT, Schema, fits, named, titles
from retinue.nodes.spec.errors import BuildError
from retinue.nodes.spec.plan import INPUT, REQUEST, Source, Wiring

Branch = Mapping[str, Schema]
"""Steps that run together, each with the schema of its output."""
Earlier = Sequence[Sequence[Branch]]
"""The stages so far, each as the branches of which exactly one runs."""


class Wanted(NamedTuple):
    owner: str
    name: str
    schema: Schema
    required: bool
    is_sole: bool
    """It may take the whole output of the step before, where nothing has its name."""


def wired(owner: str, parameters: Schema, earlier: Earlier) -> Wiring:
    fields, required = parameters.get("properties", {}), parameters.get("required", ())
    sole = required if len(required) == 1 else ()
    wanted = [Wanted(owner, name, schema, name in required, name in sole) for name, schema in fields.items()]
    return {each.name: _sources(each, earlier) for each in wanted}


def wired_as_text(earlier: Earlier) -> Wiring:
    """For a sub-agent with no `input`, which can read anything."""
    stages = [[_text_of(step, output) for branch in stage for step, output in branch.items()] for stage in earlier]
    return {REQUEST: [sources for sources in reversed(stages) if sources]}


def _text_of(step: str, output: Schema) -> Source:
    return Source(step, REQUEST) if REQUEST in output.get("properties", ()) else Source(step, as_text=True)


def _sources(wanted: Wanted, earlier: Earlier) -> list[list[Source]]:
    stages: list[list[Source]] = []
    outputs = [each for stage in earlier for branch in stage for each in branch.items()]
    takes_any_name = wanted.is_sole and not any(
        step == wanted.name or _field(step, each, wanted) for step, each in outputs
    )
    for stage in reversed(earlier):
        found = [_source_in(branch, wanted, takes_any_name) for branch in stage]
        if any(found):
            stages.append([source for source in found if source])
        if all(found):
            return stages
        takes_any_name &= not all(stage)
    if not wanted.required:
        return stages
    if stages and fits({"type": "null"}, wanted.schema):
        return [*stages, []]
    needs = f"{wanted.owner} needs {wanted.name} ({named(wanted.schema)})"
    if stages:
        raise BuildError(f"{needs} from {stages[0][0].step}, which may be skipped. Allow None, or add otherwise=.")
    given = "; ".join(_gives(*each) for each in reversed(outputs))
    raise BuildError(f"{needs}, which no earlier step gives: {given}. Rename it, or change a type.")


def _source_in(branch: Branch, wanted: Wanted, takes_any_name: bool) -> Source | None:
    by_name = {Source(step): output for step, output in branch.items() if step == wanted.name} or {
        Source(step, wanted.name): field for step, output in branch.items() if (field := _field(step, output, wanted))
    }
    by_type = [Source(step) for step, output in branch.items() if titles(output) & titles(wanted.schema)]
    for source, given in by_name.items():
        if not fits(given, wanted.schema) and not by_type:
            raise BuildError(
                f"{wanted.owner} needs {wanted.name} as {named(wanted.schema)}, but {_called(source.step)} gives it as "
                f"{named(given)}. Change one of the types."
            )
    found = [source for source, given in by_name.items() if fits(given, wanted.schema)] or by_type
    if not found and takes_any_name and len(branch) == 1:
        found = [Source(step) for step, output in branch.items() if fits(output, wanted.schema)]
    if len(found) > 1:
        steps = [source.step for source in found]
        raise BuildError(
            f"{wanted.owner} could take {wanted.name} from {' or '.join(steps)}. "
            f"Name the parameter after the step, as in {steps[0]}, to take that step's whole output."
        )
    return found[0] if found else None


def _field(step: str, output: Schema, wanted: Wanted) -> Schema | None:
    fields = ({REQUEST: TEXT} if step == INPUT else {}) | output.get("properties", {})
    return fields[wanted.name] or {"description": "Any value."} if wanted.name in fields else None


def _gives(step: str, output: Schema) -> str:
    fields = f" with {', '.join(output['properties'])}" if output.get("properties") else ""
    return f"{_called(step)} gives {named(output)}{fields}"


def _called(step: str) -> str:
    return "the pipeline's input" if step == INPUT else step
