"""Suggest a shortcut where a sub-agent's model has only ever copied its arguments into its first call."""

import json
import keyword
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from retinue.advice.point import Advice
from retinue.advice.runs import FEWEST_RUNS, Run
from retinue.nodes.agents.agent import ModelSubAgent
from retinue.nodes.spec.tool import Tool


class _Copy(NamedTuple):
    tool: str
    sources: tuple[tuple[str, str], ...]
    """Each parameter of the tool, with the sub-agent's argument that fills it."""


def shortcut_advice(agent: ModelSubAgent, runs: Sequence[Run]) -> Advice | None:
    """Never for an action: that a model has chosen one so far does not show that the next request asks for it."""
    for copy, _ in Counter(found for run in runs if (found := _copy_in(run, agent))).most_common():
        fields = list(dict.fromkeys(field for _, field in copy.sources))
        settled = [run for run in runs if all(run.arguments.get(field) is not None for field in fields)]
        if len(settled) >= FEWEST_RUNS and all(_would_do(copy, run) for run in settled):
            spared = [run.model_calls[0] for run in settled]
            return Advice(
                "shortcut",
                agent.path,
                f"In all {len(settled):,} stored runs that were given {' and '.join(fields)}, its model first copied "
                f"that into {copy.tool}. A shortcut would have saved {len(spared):,} model calls, "
                f"{sum(each.tokens for each in spared):,} tokens and {sum(each.seconds for each in spared):.2f} s.",
                f"If no other request can come with that, pass shortcut={_written(copy, fields, agent)}",
            )
    return None


def _copy_in(run: Run, agent: ModelSubAgent) -> _Copy | None:
    first = [call for call in run.calls if call.round == 1]
    if len(first) != 1 or not isinstance(tool := agent.callees.get(first[0].tool), Tool) or tool.action:
        return None
    given = {name: run.arguments.get(name) for name in agent.spec.signature.parameters}
    sources = []
    for parameter, value in sorted(_present(first[0].arguments).items()):
        alike = [name for name, each in given.items() if _is_same(each, value)]
        if not alike:
            return None
        sources.append((parameter, parameter if parameter in alike else alike[0]))
    return _Copy(first[0].tool, tuple(sources)) if sources else None


def _would_do(copy: _Copy, run: Run) -> bool:
    first = [call for call in run.calls if call.round == 1]
    if [call.tool for call in first] != [copy.tool]:
        return False
    made, sources = _present(first[0].arguments), dict(copy.sources)
    return made.keys() == sources.keys() and all(_is_same(run.arguments[sources[name]], made[name]) for name in made)


def _present(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _is_same(given: Any, passed: Any) -> bool:
    """A model writes an id now as a number and now as text."""
    return given is not None and str(given) == str(passed)


def _written(copy: _Copy, fields: list[str], agent: ModelSubAgent) -> str:
    are_names = all(field.isidentifier() and not keyword.iskeyword(field) for field in fields)
    read = {field: field if are_names else f"given[{json.dumps(field)}]" for field in fields}
    arguments = ", ".join(f"{json.dumps(parameter)}: {read[field]}" for parameter, field in copy.sources)
    required = agent.spec.signature.parameter_schema().get("required", ())
    are_given = " and ".join(f"{read[field]} is not None" for field in fields if field not in required)
    call = f'("{copy.tool}", {{{arguments}}})' + (f" if {are_given} else None" if are_given else "")
    return f"lambda {', '.join(fields) if are_names else 'given'}: {call}"
