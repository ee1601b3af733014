"""Self-contained HTML pages, in which nobody's text becomes markup and nothing is fetched."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from driftgate.report import commands, text

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPT = re.compile(r"<script>(.*?)</script>", re.DOTALL)
_SCRIPT_SOURCES = "<script-sources>"


def render_page(template: str, **context: object) -> bytes:
    """The page's policy lets its own scripts run, by their hashes, and no others."""
    page = _environment().get_template(template).render(script_sources=Markup(_SCRIPT_SOURCES), **context)
    digests = (hashlib.sha256(script.encode()).digest() for script in _SCRIPT.findall(page))
    sources = " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
    return page.replace(_SCRIPT_SOURCES, sources or "'none'", 1).encode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: text.visible(value) if type(value) is str else value,
    )
    environment.filters.update(
        percent=text.percent, money=text.money, milliseconds=text.milliseconds, counted=text.counted
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["anchor"] = lambda heading: "-".join(re.findall("[a-z]+", heading.lower()))
    environment.filters["split_at_commands"] = commands.split_at_commands
    environment.filters["zip"] = zip
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
