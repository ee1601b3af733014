"""Values as a rule file spells them."""

import json
import re
from typing import Any


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{toml_value(key)} = {toml_value(each)}" for key, each in value.items()) + " }"
        )
    # TOML reads JSON's spelling of texts, numbers and lists, but for control characters that JSON leaves raw.
    return re.sub(
        "[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False)
    )
