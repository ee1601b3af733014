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

    Errors = Iterator[ValidationError]

_validators: dict[int, "Validator"] = {}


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


@cache
def _validator(kind: str) -> "Validator":
    return _validator_of(_load(f"{kind}.schema.json"))


def _validator_of(schema: Any) -> "Validator":
    """Kept for each part of a schema. jsonschema would build one anew for every value that it meets."""
    if id(schema) not in _validators:
        _validators[id(schema)] = _validator_class()(schema)
    return _validators[id(schema)]


@cache
def _validator_class() -> Any:
    from jsonschema import Draft202012Validator, validators

    # To JSON Schema 2.0 is an integer, but Python reads a float, which the code behind would trip over.
    types = Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
    keywords = {"properties": _properties, "items": _items, "if": _if}
    return validators.extend(Draft202012Validator, keywords, type_checker=types)  # type: ignore[no-untyped-call]


def _properties(_: "Validator", schemas: dict[str, Any], value: Any, __: Any) -> "Errors":
    for name in schemas if isinstance(value, dict) else ():
        if name in value:
            yield from _errors_at(name, schemas[name], value[name])


def _items(_: "Validator", schema: Any, value: Any, __: Any) -> "Errors":
    """Of all items, since no schema of ours has `prefixItems`."""
    for index, item in enumerate(value if isinstance(value, list) else ()):
        yield from _errors_at(index, schema, item)


def _if(_: "Validator", condition: Any, value: Any, parent: dict[str, Any]) -> "Errors":
    branch = "then" if _validator_of(condition).is_valid(value) else "else"
    return _validator_of(parent.get(branch, True)).iter_errors(value)


def _errors_at(step: str | int, schema: Any, value: Any) -> "Errors":
    for error in _validator_of(schema).iter_errors(value):
        error.path.appendleft(step)
        yield error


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
