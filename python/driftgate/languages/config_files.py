"""Reads the JSON of package.json and tsconfig.json."""

import json
import re
from typing import Any

from driftgate.errors import SourceError
from driftgate.languages.text import with_line_feeds

Json = dict[str, Any]

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = r"//[^\n]*+|/\*(?s:.*?)\*/|(?P<unterminated>/\*(?s:.*))"


def parse_object(data: bytes, path: str, *, has_comments: bool = False) -> Json:
    """A file's JSON object. `has_comments` also allows trailing commas. Raises SourceError."""
    text = with_line_feeds(data).decode(errors="replace")
    if has_comments:
        text = re.sub(f"(?P<string>{_STRING})|{_COMMENT}", _without_comment, text)
        text = re.sub(rf"({_STRING})|,(?=\s*+[]}}])", lambda found: found[1] or " ", text)
        text = text if text.strip() else "{}"
    try:
        document = json.loads(text)
    except RecursionError:
        raise SourceError(path, 1, "nested too deeply") from None
    except json.JSONDecodeError as error:
        raise SourceError(
            path, error.lineno, f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        ) from None
    except ValueError as error:
        raise SourceError(path, 1, f"not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise SourceError(path, 1, "expected a JSON object")
    return document


def _without_comment(found: re.Match[str]) -> str:
    """Lines and columns are kept, for the message of a later error."""
    return found["string"] or found["unterminated"] or re.sub(r"[^\n]", " ", found[0])


def strings(value: object) -> list[str]:
    """A setting that holds a string or a list of them."""
    return [entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, str)]


def table(value: object, *keys: str) -> Json:
    """The object under these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
