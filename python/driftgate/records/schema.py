"""Checks a record against `schemas/KIND.schema.json`."""

import json
import textwrap
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from driftgate.bundled import SCHEMAS
from driftgate.errors import InputError

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator


def validate(kind: str, record: Any, source: str, at: str = "") -> None:
    """Raises InputError naming `source`, the field (below `at`), and what was expected there."""
    try:
        error = next(_validator(kind).iter_errors(record), None)
    except RecursionError:
        raise InputError(f"{source}: nested too deeply") from None
    if error is None:
        return
    from jsonschema.exceptions import best_match

    error = best_match([error])
    field = (at + error.json_path.removeprefix("$")).removeprefix(".") or "top level"
    raise InputError(f"{source}: {field}: {_expectation(error)}")


def _expectation(error: "ValidationError") -> str:
    if error.validator in ("required", "additionalProperties", "dependentRequired"):
        return error.message
    found = textwrap.shorten(json.dumps(error.instance, default=repr), 80, placeholder=" ...")
    wanted = json.dumps(error.validator_value)
    described = error.schema.get("description") if isinstance(error.schema, dict) else None
    match error.validator:
        case "type":
            wanted = wanted.replace('"', "").strip("[]").replace(", ", " or ")
        case "enum":
            wanted = f"one of {wanted}"
        case "const":
            pass
        case "pattern" | "anyOf" | "oneOf" | "not" if described:
            wanted = described[0].lower() + described[1:].rstrip(".")
        case keyword:
            wanted = f"{keyword} {wanted}"
    return f"expected {wanted}, found {found}"


def without_later_fields(kind: str, record: Any, earlier: Any) -> Any:
    """`record` without the fields that `earlier` lacks and that the schema lists as optional."""
    return _without_optional([_load(f"{kind}.schema.json")], record, earlier)


def _without_optional(schemas: list[Any], value: Any, earlier: Any) -> Any:
    schemas = list(_branches(schemas))
    if isinstance(value, list) and isinstance(earlier, list) and len(value) == len(earlier):
        items = [schema.get("items") for schema in schemas]
        return [_without_optional(items, *pair) for pair in zip(value, earlier, strict=True)]
    if not (schemas and isinstance(value, dict) and isinstance(earlier, dict)):
        return value
    listed = {name for schema in schemas for name in schema.get("properties", ())}
    optional = listed - {name for schema in schemas for name in schema.get("required", ())}
    kept = {}
    for name, field in value.items():
        if name in earlier or name not in optional:
            inner = [
                each.get("properties", {}).get(name, each.get("additionalProperties")) for each in schemas
            ]
            kept[name] = _without_optional(inner, field, earlier.get(name))
    return kept


def _branches(schemas: list[Any]) -> Iterator[dict[str, Any]]:
    for schema in schemas:
        if isinstance(schema, dict):
            yield schema
            for keyword in ("allOf", "anyOf", "oneOf"):
                yield from _branches(schema.get(keyword, []))


@cache
def _validator(kind: str) -> "Validator":
    from jsonschema import Draft202012Validator, validators

    # To JSON Schema 2.0 is an integer, but Python reads a float, which the code behind would trip over.
    types = Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
    strict = validators.extend(Draft202012Validator, type_checker=types)  # type: ignore[no-untyped-call]
    validator: Validator = strict(_load(f"{kind}.schema.json"))
    return validator


def _load(reference: str, within: str = "") -> Any:
    """A schema with its references inlined, since following them takes most of a validation's time."""
    name, _, pointer = reference.partition("#")
    name = name or within
    schema = _file(name)
    for step in pointer.split("/")[1:]:
        schema = schema[step]
    return _inline(schema, name)


def _inline(node: Any, within: str) -> Any:
    if isinstance(node, list):
        return [_inline(child, within) for child in node]
    if not isinstance(node, dict):
        return node
    target = _load(node["$ref"], within) if "$ref" in node else {}
    own = {key: _inline(child, within) for key, child in node.items() if key[0] != "$"}
    if (target.keys() & own.keys()) - {"description", "title"}:
        return {"allOf": [target, own]}
    return target | own


@cache
def _file(name: str) -> Any:
    return json.loads((SCHEMAS / name).read_bytes())
