"""JSON Schemas in requests: what is wrong with one, and how to fill one in."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from mock_llm.errors import shown

_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_PYTHON_NAMES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}
_HOLDS_ONE = {"items", "additionalProperties", "not", "contains", "propertyNames"}
_HOLDS_LIST = {"anyOf", "oneOf", "allOf", "prefixItems"}
_HOLDS_NAMED = {"properties", "patternProperties", "$defs", "definitions"}
_SHAPES: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(_HOLDS_LIST | {"enum", "required", "examples"}, ((list,), "an array")),
    **dict.fromkeys(_HOLDS_NAMED, ((dict,), "an object")),
    **dict.fromkeys(("description", "title", "format", "pattern", "$ref"), ((str,), "a string")),
    **dict.fromkeys(
        ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
        ((int, float), "a number"),
    ),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), ((int,), "an integer")),
}
_MOST_FILLED = 1000  # A schema may refer to itself, so filling one needs an end.
_DEEPEST_FILLED = 30


def schema_problem(schema: dict[str, Any], strict: bool) -> str | None:
    """The first reason why the API would refuse this schema, in words that say how to mend it."""
    problem = next(_problems(schema, "the top level", strict), None)
    if problem is None and schema and schema.get("type", None if strict else "object") != "object":
        return 'the top level must have "type": "object", with the fields under "properties"'
    return problem


def _problems(schema: object, place: str, strict: bool) -> Iterator[str]:
    if isinstance(schema, bool):
        return
    if not isinstance(schema, dict):
        yield f'{place} must be a schema such as {{"type": "string"}}, not {shown(schema)}'
        return
    for key, value in schema.items():
        if key == "type":
            yield from _type_problems(value, place)
        elif key in _SHAPES and type(value) not in _SHAPES[key][0]:
            yield f'"{key}" in {place} must be {_SHAPES[key][1]}, not {shown(value)}'
        elif key == "required":
            if not all(isinstance(name, str) for name in value) or len(set(value)) < len(value):
                yield f'"required" in {place} must list property names, each of them once'
        elif key in _HOLDS_ONE:
            yield from _problems(value, f'"{key}" of {place}', strict)
        elif key in _HOLDS_LIST:
            if not value:
                yield f'"{key}" in {place} must hold at least one schema'
            for option in value:
                yield from _problems(option, f'"{key}" of {place}', strict)
        elif key in _HOLDS_NAMED:
            for name, inner in value.items():
                yield from _problems(inner, shown(name), strict)
    if strict:
        yield from _strict_problems(schema, place)


def _type_problems(value: object, place: str) -> Iterator[str]:
    for name in value if isinstance(value, list) and value else [value]:
        if name not in _TYPES:
            meant = _PYTHON_NAMES.get(str(name))
            advice = f'JSON Schema calls that "{meant}"' if meant else f"use {', '.join(_TYPES)}"
            yield f"{shown(name)} in {place} is not a type: {advice}"


def _strict_problems(schema: dict[str, Any], place: str) -> Iterator[str]:
    if "object" in _types_of(schema):
        if schema.get("additionalProperties") is not False:
            yield f'in strict mode {place} needs "additionalProperties": false'
        if left_out := schema.get("properties", {}).keys() - schema.get("required", ()):
            yield (
                f'in strict mode "required" in {place} must list every property, and '
                f"{shown(min(left_out))} is not there. To make a field optional, let it be null"
            )
    if "array" in _types_of(schema) and "items" not in schema:
        yield f'in strict mode {place} needs "items", to say what the array holds'


def _types_of(schema: dict[str, Any]) -> list[str]:
    kind = schema.get("type", [])
    return kind if isinstance(kind, list) else [kind]


def fill_schema(schema: Mapping[str, Any] | None, /, **values: object) -> str:
    """JSON text in the shape of `schema`, for a policy's structured reply.

    Each property, at any depth, takes the value of the same name (`onHand` matches `on_hand`).
    The rest get their default, or else an empty value of their type. A schema that names no
    properties gets all the values.
    """
    if not schema or not schema.keys() & {"properties", "$ref"}:
        return json.dumps(values)
    return json.dumps(_Filler(dict(schema), values).fill(schema, 0))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


class _Filler:
    def __init__(self, root: dict[str, Any], values: Mapping[str, object]) -> None:
        self.definitions = {**root.get("definitions", {}), **root.get("$defs", {}), "#": root}
        self.values = {_plain(name): value for name, value in values.items()}
        self.filled = 0

    def fill(self, schema: object, depth: int) -> object:
        self.filled += 1
        if not isinstance(schema, dict) or self.filled > _MOST_FILLED or depth > _DEEPEST_FILLED:
            return None
        for key in ("const", "default"):
            if key in schema:
                return schema[key]
        if schema.get("enum"):
            return schema["enum"][0]
        if "$ref" in schema:
            return self.fill(self.definitions.get(schema["$ref"].rpartition("/")[2]), depth + 1)
        if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
            return None if {"type": "null"} in options else self.fill(options[0], depth + 1)
        types = _types_of(schema) or ["object" if "properties" in schema else "null"]
        if "null" in types:
            return None
        if types[0] == "object":
            return {
                name: self.values[key]
                if (key := _plain(name)) in self.values
                else self.fill(inner, depth + 1)
                for name, inner in schema.get("properties", {}).items()
            }
        empty = {"string": "", "boolean": False, "array": []}
        return empty.get(types[0], schema.get("minimum", 0))
