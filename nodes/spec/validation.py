"""Arguments must fit the schema before anything runs."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from retinue.nodes.spec.errors import one_line
from retinue.nodes.text.plain_json import dumps

FAULTS_NAMED = 8


class InvalidArgumentsError(ValueError):
    """The text names each field at fault, and never repeats its value."""


def describe_errors(error: ValidationError) -> str:
    faults = error.errors(include_url=False, include_input=False)[:FAULTS_NAMED]
    return "; ".join(f"{'.'.join(map(str, fault['loc'])) or 'value'}: {one_line(fault['msg'])}" for fault in faults)


def by_position(shape: type[BaseModel], values: tuple[Any, ...]) -> dict[str, Any]:
    """Positional arguments as the keywords that pydantic needs."""
    return dict(zip(list(shape.model_fields)[: len(values)], values, strict=True))


def parse(shape: type[BaseModel], value: Any) -> BaseModel:
    try:
        # As JSON, so that a strict model takes a date or an enum in the only form that a model can send.
        return shape.model_validate_json(dumps(value))
    except ValidationError as error:
        raise InvalidArgumentsError(describe_errors(error)) from None


def validate(shape: type[BaseModel] | dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments in one canonical spelling, so that equal calls compare equal."""
    if not isinstance(shape, dict):
        parsed = parse(shape, arguments)
        canonical = parsed.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        # In a nested model that patches a record, a null says "clear this", which leaving the field out does not.
        if nulled := [name for name, value in arguments.items() if _holds_null(value)]:
            as_sent = parsed.model_dump(mode="json", by_alias=True, exclude_unset=True)
            canonical |= {name: as_sent[name] for name in nulled if name in as_sent}
        # They are parsed again when the call runs, and a secret, an alias or a validator may not survive that.
        with suppress(InvalidArgumentsError):
            if canonical == arguments or parse(shape, canonical).model_dump() == parsed.model_dump():
                return canonical
        return arguments

    # Imported here: it is slow to load, and only tools declared by JSON Schema need it.
    from jsonschema.validators import validator_for
    from referencing import Registry

    # An empty registry, or a remote `$ref` in a tool's schema would be fetched.
    faults = list(validator_for(shape)(shape, registry=Registry()).iter_errors(arguments))[:FAULTS_NAMED]
    if faults:
        raise InvalidArgumentsError("; ".join(f"{fault.json_path}: {one_line(fault.message)}" for fault in faults))
    return arguments


def _holds_null(value: Any) -> bool:
    if isinstance(value, dict):
        return any(each is None or _holds_null(each) for each in value.values())
    return isinstance(value, list) and any(map(_holds_null, value))
