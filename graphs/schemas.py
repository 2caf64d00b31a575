"""Whether every value of one JSON Schema is of a kind that another takes. Bounds and patterns are left to the gate."""

from typing import Any

from langchain_core.utils.json_schema import dereference_refs

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}


def flattened(schema: Schema) -> Schema:
    return {key: value for key, value in dereference_refs(schema).items() if key != "$defs"}


def fits(given: Schema, wanted: Schema) -> bool:
    if options := _options(given):
        return all(fits(option, wanted) for option in options)
    if options := _options(wanted):
        return any(fits(given, option) for option in options) or not given.get("type")
    has, takes = given.get("type"), wanted.get("type")
    if has is None or takes is None:
        return True
    if has != takes:
        return (has, takes) == ("integer", "number")
    if _values(given) and _values(wanted):
        return all(value in _values(wanted) for value in _values(given))
    if has == "array":
        return fits(given.get("items", {}), wanted.get("items", {}))
    if has == "object" and "properties" in given and "properties" in wanted:
        fields, needed = given["properties"], wanted.get("required", ())
        return all(
            fits(fields[name], field) if name in fields else name not in needed
            for name, field in wanted["properties"].items()
        )
    values = given.get("additionalProperties"), wanted.get("additionalProperties")
    return not (isinstance(values[0], dict) and isinstance(values[1], dict)) or fits(values[0], values[1])


def titles(schema: Schema) -> set[str]:
    """The names of the model classes that it allows, and of lists of them."""
    if options := _options(schema):
        return set().union(*map(titles, options))
    if isinstance(schema.get("items"), dict):
        return {f"list of {title}" for title in titles(schema["items"])}
    return {schema["title"]} if "properties" in schema and "title" in schema else set()


def named(schema: Schema) -> str:
    if options := _options(schema):
        return " or ".join(map(named, options))
    if schema.get("type") == "array":
        return f"list of {named(schema.get('items', {}))}"
    if isinstance(each := schema.get("additionalProperties"), dict):
        return f"dictionary of {named(each)}"
    if values := _values(schema):
        return " or ".join(map(repr, values))
    return str(min(titles(schema), default=schema.get("type", "anything")))


def _options(schema: Schema) -> list[Schema]:
    return list(schema.get("anyOf") or schema.get("oneOf") or ())


def _values(schema: Schema) -> list[Any]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))
