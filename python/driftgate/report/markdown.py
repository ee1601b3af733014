"""Blocks as Markdown, in which nobody's text becomes markup."""

import re
from collections.abc import Iterable

from driftgate.report.blocks import Block, Bullets, Heading, Paragraph, Table
from driftgate.report.commands import COMMAND
from driftgate.report.text import plain

# A command, which is kept; inline markup; what would start a list or a heading; and bare links.
_MARKUP = re.compile(
    rf"(?P<command>{COMMAND})|"
    r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])"
    r"|^[-+#=]|(?<= )#|:(?=//)|(?<=www)\.|@"
)
_ORDINAL = re.compile(r"^(\d+)([.)])(?= |$)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escape(text: str) -> str:
    """Text that Markdown shows as it is, with driftgate's commands as code."""
    text = _MARKUP.sub(lambda found: found["command"] or f"\\{found[0]}", plain(text).strip())
    text = _ORDINAL.sub(r"\1\\\2", text).translate(_ENTITIES)
    # It takes two dollar signs to make a formula.
    return text.replace("$", r"\$") if text.count("$") > 1 else text


def render_markdown(blocks: Iterable[Block]) -> bytes:
    return ("\n\n".join(map(_render, blocks)) + "\n").encode()


def _render(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {escape(text)}"
        case Paragraph(text, tone):
            return f"**{escape(text)}**" if text.strip() and tone in ("good", "warn", "bad") else escape(text)
        case Bullets():
            return "\n".join(f"- {escape(item.text)}" for item in block.paragraphs)
        case Table(header, _, numeric):
            rule = ["--:" if column in numeric else "---" for column in range(len(header))]
            body = ([escape(cell.text) for cell in row] for row in block.cells)
            return "\n".join(f"| {' | '.join(row)} |" for row in (map(escape, header), rule, *body))
