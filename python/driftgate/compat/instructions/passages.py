"""Cuts Markdown into passages: paragraphs, list items and table rows, each with what introduces it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_LONGEST_JOINED = 600
# Plain-text rule files indent their prose and wrap it in tags, so neither is read as code or HTML.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "inline"])
_MARKUP = re.compile(
    r"(?<!`)<!--(?:(?!<!--).)*?-->|^[ \t]*</?[\w-]+(?: [^<>\n]*)?>[ \t]*$", re.DOTALL | re.MULTILINE
)
_BULLET = re.compile(r"^([ \t]*)[•●▪‣–]\s", re.MULTILINE)  # noqa: RUF001
_DECORATION = re.compile(r"(`[^`]*`)|!?\[([^\[\]]*)\]\([^()]*\)|\*\*|^\[[ xX]\] ")
_SHELLS = ("sh", "bash", "shell", "console", "zsh", "powershell", "pwsh")
_LABEL = re.compile(r"\*\*[^*\n]{1,60}\*\*:?|[^\n.]{1,40}:")


class Passage(NamedTuple):
    line: int
    text: str
    """It keeps its line ends, so that each sentence's line can be told."""
    headings: tuple[str, ...]
    lead_in: str = ""
    """The sentence or item that its list hangs from."""
    is_item: bool = False
    is_whole: bool = False
    """It holds its own list or code, and must not be cut into sentences."""
    shows_commands: bool = False
    """Its last sentence introduces a block of shell commands."""


def passages(text: str) -> list[Passage]:
    """Every passage of a document, in order."""
    text = _MARKUP.sub(lambda found: "\n" * found[0].count("\n"), _BULLET.sub(r"\1- ", text))
    found: list[Passage] = []
    headings: dict[int, str] = {}
    section: list[SyntaxTreeNode] = []
    for node in SyntaxTreeNode(_PARSER.parse(text)).children:
        if node.type == "heading":
            found += _blocks(section, tuple(headings.values()), "", is_item=False)
            level, section = int(node.tag[1]), []
            headings = {above: title for above, title in headings.items() if above < level}
            headings[level] = _text(node)
        else:
            section.append(node)
    return [*found, *_blocks(section, tuple(headings.values()), "", is_item=False)]


def _blocks(
    nodes: list[SyntaxTreeNode], headings: tuple[str, ...], lead_in: str, *, is_item: bool
) -> Iterator[Passage]:
    inner_lead_in, joined = lead_in, None
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        if node.type == "paragraph":
            passage = Passage(_line(node), _text(node), headings, lead_in, is_item)
            is_label = bool(_LABEL.fullmatch(node.children[0].content.strip()))
            introduces = is_label or is_item or passage.text.endswith(":")
            inner_lead_in = lead_in
            if following and following.type == "fence" and passage.text.endswith(":"):
                yield _with_code(passage, following)
            elif following and following.type.endswith("_list") and introduces:
                whole = f"{passage.text} {'; '.join(_text(item) for item in following.children)}"
                if _completes(following, passage) and len(whole) <= _LONGEST_JOINED:
                    joined = following
                    yield passage._replace(text=whole, is_whole=True)
                    continue
                last_sentence = re.split(r"(?<=\.)\s+(?=[A-Z])", passage.text.rstrip(":."))[-1]
                inner_lead_in = " ".join(f"{lead_in} {last_sentence}:".split())[-_LONGEST_JOINED:]
                if not is_label and len(passage.text.split()) > 3:
                    yield passage
            else:
                yield passage
        elif node.type == "table":
            yield from _rows(node, headings)
        elif node.type.endswith("_list") and node is not joined:
            for item in node.children:
                yield from _blocks(item.children, headings, inner_lead_in, is_item=True)
        elif node.type == "blockquote":
            yield from _blocks(node.children, headings, lead_in, is_item=is_item)


def _completes(items: SyntaxTreeNode, passage: Passage) -> bool:
    """Whether a list is the rest of a sentence, as in "Imports must be ordered: builtins; packages"."""
    lead_in = passage.text
    is_sentence = lead_in.endswith(":") and len(lead_in.split()) > 3
    is_generic = re.search(r"\b(?:rules|guidelines|conventions|principles|following|these)\b", lead_in)
    has_verb = re.search(r"\b(?:must|should|never|use|not)\b", lead_in, re.IGNORECASE)
    return is_sentence and (passage.is_item or bool(has_verb)) and not is_generic and len(items.children) > 1


def _with_code(passage: Passage, fence: SyntaxTreeNode) -> Passage:
    if fence.info.strip().lower() in _SHELLS:
        return passage._replace(shows_commands=True)
    whole = f"{passage.text} `{' '.join(fence.content.split())}`"
    return passage._replace(text=whole, is_whole=True) if len(whole) <= _LONGEST_JOINED else passage


def _rows(table: SyntaxTreeNode, headings: tuple[str, ...]) -> Iterator[Passage]:
    header, *rows = (row for part in table.children for row in part.children)
    for row in rows:
        cells = zip(map(_text, header.children), map(_text, row.children), strict=False)
        text = "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell)
        yield Passage(_line(row), text, headings, is_whole=True)


def _text(node: SyntaxTreeNode) -> str:
    """Without emphasis and the addresses of links. Code keeps its backticks."""
    written = " ".join(each.content for each in node.walk() if each.type == "inline")
    return _DECORATION.sub(lambda found: found[1] or found[2] or "", written).strip()


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 1
