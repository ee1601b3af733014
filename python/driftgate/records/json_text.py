"""The one spelling of JSON. It stands alone so that `check` can print it without loading the rest."""

import json
from typing import Any


def dump_json(value: Any) -> bytes:
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)
    # A lone surrogate has no UTF-8 form; its backslash form is also its JSON escape.
    return f"{text}\n".encode(errors="backslashreplace")
