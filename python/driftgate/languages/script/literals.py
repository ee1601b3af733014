"""The values of a script's strings, and of the expressions that join them."""

import re

from driftgate.languages.script.outline import STRING, Outline
from driftgate.languages.text import pattern, run_of

TEMPLATE_HEAD = b"`" + run_of(rb"[^`\\$]", rb"\\.|\$(?!\{)")
REGEX = rb"/%s/" % run_of(rb"[^/\\\[\n]", rb"\\[^\n]|\[%s\]" % run_of(rb"[^\]\\\n]", rb"\\[^\n]"))

_OWN_FOLDER = rb"(?:__dirname|import\.meta\.dirname)"
_PARENT = rb"[/\"'`}]\.\.(?!\.)"
_AFTER_LITERAL = rb"\s*+(?:(\+)|(?:(?:as|satisfies)\s[\w\s]*+)?\Z)"
_ESCAPE = r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-3][0-7]{0,2}|[4-7][0-7]?)|(.))"
_SHORT_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\n": ""}


def unescape(literal: bytes) -> str:
    """The value of what stands between a string's quotes."""
    text = literal.decode(errors="replace")
    if "\\" not in text:
        return text
    units = re.sub(_ESCAPE, _escaped, text, flags=re.DOTALL)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _escaped(escape: re.Match[str]) -> str:
    if escape[5]:
        return _SHORT_ESCAPES.get(escape[5], escape[5])
    code = int(escape[4], 8) if escape[4] else int(escape[1] or escape[2] or escape[3], 16)
    return chr(code) if code <= 0x10FFFF else "\ufffd"


def fixed_start(outline: Outline, source: bytes, start: int, end: int) -> tuple[str, bool]:
    """What the string expression in this span starts with, and whether more follows at run time."""
    return _from_own_folder(outline, source, start, end) or _concatenated(outline, source, start, end)


def _from_own_folder(outline: Outline, source: bytes, start: int, end: int) -> tuple[str, bool] | None:
    """The same for a path that is built on the file's own folder, which becomes `.`."""
    first, text = outline.token_from(start), outline.whole()
    if added := pattern(_OWN_FOLDER + rb"\s*+\+").match(text, first, end):
        rest, is_computed = _concatenated(outline, source, added.end(), end)
        return (f".{rest}", is_computed) if rest.startswith("/") else None
    if template := pattern(rb"`\$\{%s\}(/[^`\\$]*+)`\s*+\Z" % _OWN_FOLDER).match(source, first, end):
        return f".{unescape(template[1])}", False
    call = pattern(rb"(?:\w++\.)?(?:join|resolve)\((?=\s*+%s\s*+,)" % _OWN_FOLDER).match(text, first, end)
    arguments = outline.items(call.end()) if call else []
    if not arguments or outline.token_from(arguments[-1][1] + 1) < end:
        return None
    path = "."
    for span in (span for span in arguments[1:] if outline.token_from(span[0]) < span[1]):
        part, is_computed = _concatenated(outline, source, *span)
        path += f"/{part.removeprefix('/')}"
        if is_computed:
            return ("" if pattern(_PARENT).search(source, span[1], end) else path), True
    return path, False


def _concatenated(outline: Outline, source: bytes, start: int, end: int) -> tuple[str, bool]:
    text = outline.whole()
    fixed, position = "", start
    while True:
        position = outline.token_from(position)
        if literal := pattern(STRING).match(source, position):
            fixed += unescape(literal[0][1:-1])
            position = literal.end()
        elif literal := pattern(TEMPLATE_HEAD).match(source, position):
            fixed += unescape(literal[0][1:])
            if not source.startswith(b"`", literal.end()):
                break
            position = literal.end() + 1
        else:
            break
        rest = pattern(_AFTER_LITERAL).match(text, position, end)
        if not rest:
            return "", True
        if not rest[1]:
            return fixed, False
        position = rest.end()
    # `./${name}/../../x` climbs out of its own beginning.
    climbs = pattern(_PARENT).search(source, literal.end() if literal else position, end)
    return (fixed if not climbs and _only_appends(text[position:end]) else ""), True


def _only_appends(rest: bytearray) -> bool:
    """Whether the rest of an argument leaves its beginning alone, as `a + b.c()` does and `a ? b : c` not."""
    depth, outermost = 0, bytearray()
    for byte in rest:
        depth -= byte in b")]}"
        if not depth:
            outermost.append(byte)
        depth += byte in b"([{"
    starts_with_changed_template = pattern(rb"\[\]\s*+[.\[(]").match(outermost)
    return not starts_with_changed_template and not pattern(rb"\?(?!\.)|[|&=<>]").search(outermost)
