"""Masks credentials in text that is about to leave the machine or enter a record.

A secret is found by its format, by the name that it is given, or by its entropy. A mask holds no quote, space
or line end, so masked code keeps its syntax and its line numbers.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cached_property

from driftgate.records.secret_signs import Naming, is_code, looks_random, names_digest, naming, words_of

MASK = "MASKED"
WITHHELD = b"# withheld: a file of this name holds secrets\n"
"""Stands for the whole of a file that `secret_signs.holds_secrets`."""

_Span = tuple[int, int]

_TOKENS = "|".join(
    [
        r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}",
        r"(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,})",
        r"sk-[\w-]{20,}",
        r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
        r"(?:xox[abeoprs]|xapp)-[\w-]{10,}",
        r"(?:AIza[\w-]{35}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,})",
        r"(?:npm_|hf_|dop_v1_|shp(?:at|ss|ca)_)[A-Za-z0-9]{30,}",
        r"pypi-[\w-]{50,}",
        r"SG\.[\w-]{16,}\.[\w-]{16,}",
        r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
        r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    ]
)
_FLAGS = re.MULTILINE | re.ASCII
# In each pattern, the last group that matched is the secret.
_FORMATS = [
    re.compile(pattern, _FLAGS)
    for pattern in (
        rf"(?:(?<![\w-])|(?<=^-)|(?<=\\n))({_TOKENS})",
        r"://[^\s:/@'\"`]{0,200}:(?![$%{<])([^\s/'\"`]{1,200})@",
        r"hooks\.slack\.com/services/([\w/]{20,})",
        r"B(?:earer|asic) (?=[\w.~+/=-]{0,200}[\d=])([\w.~+/=-]{16,})",
        # The options of programs that log in, and SQL
        r" (?:-u ?|--(?:proxy-)?user[ =])[\"']?[\w.@${}-]{0,80}:(?![$%{<]|\d{1,5}\b)([^\s\"'`]{3,200})",
        r"(?:mysql\w{0,10} [^\n]{0,200}?(?<= )-p|(?:sshpass|login|mongosh) [^\n]{0,200}?(?<= )-p "
        r"|redis-cli [^\n]{0,200}?(?<= )-a )[\"']?(?![$<])([^\s\"'`]{3,200})",
        r"(?:PASSWORD|IDENTIFIED BY|with password|identified by) '(?![$%{<])([^'\n]{3,200})'",
        r"(?:[aA]uth ?= ?|BasicAuth)\([\"'][^\"'\n]{0,80}[\"'], ?[\"']([^\"'\n]{4,200})[\"']\)",
    )
]

_NAME = re.compile(r"(?<![\w.-])[\w.-]{2,100}+(?![\w.-])", _FLAGS)
_TYPE = r"(?::[ \t]*[\w\[\]<>.| ]{1,30}?|string[ ])?"
# A call that only wraps a literal, and the name of a default.
_WRAPPER = r"(?:(?:Secret\w{0,5}|Field|String|Some|Buffer\.from|encode)\()?(?:default[ ]?=[ ]?)?"
# What stands between a name and its value. Formatters move a long literal to the next line.
_LINK = re.compile(
    rf"""(?P<tag>["']?>)(?=[^<\n]{{4,2000}}</)
    | (?: (?:["']?[ \t]*\r?\n[-+ \t]{{0,40}}value:|"[ ]\{{\s{{1,40}}default[ ]+=
          |["'][ ,]{{1,2}}["']?value["']?[ ]?[=:])
        | (?P<compared>[ ]?[=!]==?|\()
        | (?!["'][ ]:\s)\\?["'\])]{{0,2}}[ \t]{{0,40}}(?P<sign>=>|:[-=]|{_TYPE}=|:|\?=|\?\?|\|\||or(?=[ ]))
        | (?P<argument>["'],)
        | (?P<space>[ ])
      )[ \t]{{0,40}}(?P<bracket>[(\[])?(?:(?<=[=:(\[])\r?\n[ \t]{{0,40}})?(?:{_WRAPPER}(?=["']))?""",
    _FLAGS | re.VERBOSE,
)
_QUOTED = re.compile(
    r"""[bru@]?(?:(?:"{3}|'{3})([^"'\n]{4,2000})|"((?:[^"\\\n]|\\.){4,2000})"|'((?:[^'\\\n]|\\.){4,2000})'"""
    r"""|`([^`$\\\n]{4,2000})`|\\"([^"\\\n]{4,2000})\\")"""
)
# ${NAME:-default} in a shell, ${NAME:default} in Spring
_DEFAULT = re.compile(r"[\"']?\$\{[\w.-]{1,100}(?::[-=]?)(?![?+$])([^}\n]{4,2000})\}")
_NEXT_LITERAL = re.compile(rf"\s{{0,80}},?\s{{0,80}}{_QUOTED.pattern}")
_GOES_ON = re.compile(r"[\"'`](?:[ ][+%.,]|[+,)]\s|\+[\w.()]+\+|\.\w+\()")
_BLOCK = re.compile(r"[|>][-+]?\r?\n([ \t]{1,40})(\S[^\n]*(?:\n\1[^\n]*){0,200})")
_FORMAT_SPEC = re.compile(r"(?<=:)[<>^#,_.\d]{0,6}[a-zX%]?\}")
_BARE = re.compile(r"[^\s\"'`\\]{4,2000}")
_BARE_IN_TEXT = re.compile(r"[^\s\"'`\\;&]{4,2000}")
_BARE_IN_MAPPING = re.compile(r"[^\s\"'`,}]{4,2000}")
_REST_OF_LINE = re.compile(r"\S[^\r\n]{3,2000}?(?=[ \t]+#|[ \t]*\r?$)", re.MULTILINE)
_SETTING_START = re.compile(r"[-+# \t]*(?:export |ENV |ARG )?")
_PLACEHOLDER = re.compile(r"\$\{.*\}|\$\(.*|\$[A-Z_]+|\$\{?\{.*|\{.*\}|<.*>|%\(?\w+[%)]?s?|\W+|\.{1,2}/.*")
_SCHEMES = ("Basic ", "Bearer ", "Digest ", "Token ")
# Without quotes these are no text: a constant or a reference, and in code a type, a call or a member.
_CONSTANT = re.compile(
    r"(?i:null|none|nil|true|false|required|optional|read|write|inherit)$|[{\[]|\$(?![a-z]+[A-Z\d])"
    r"|!\w+ |var\."
)
_CODE = re.compile(
    r"(?:(?i:str(?:ing)?|bytes|number|bool(?:ean)?|any|unknown|object|undefined|await)|\w*Array"
    r"|Token|SecretStr)\b"
    r"|[\w.]+[(\[<]|(?:self|this|process|os|env|config|settings)\.|.*[,;{(]$"
)
# An address, a subresource hash, or a UUID, which is a secret only where its name says so.
_PUBLIC = re.compile(r"//|sha\d{1,3}-|[\w/-]*\w{8}(?:-\w{4}){3}-\w{12}")
_RUN = re.compile(r"(?:^[+-]|\\[nrt]|(?<![\w+/\\-]))([\w+/-]{20,}+={0,2})", _FLAGS)
_PLAIN_PATH = re.compile(r"/?(?:[a-z_-]{1,16}/){2,}[a-z_-]{0,16}")
_IMPORT = re.compile(r"(?:from|import|require)[ (]{1,2}[\"'][^\"']*$")

_KEY_BLOCK = re.compile(
    r"PRIVATE KEY(?: BLOCK)?-----"
    # Up to the closing line, or to code, where the opening line was only a marker to look for.
    r"(?:\([\w/ ]{1,40}\)|(?!-----(?:BEGIN|END) )[^(){};]){1,20000}",
)
# Key material, without the sign of a diff line before it or the "n" of an escaped newline.
_KEY_DATA = re.compile(
    r"^[+-]|\\[rn]|([A-Za-z0-9+/]{20,}={0,2}|[A-Za-z0-9+/]{2,}={1,2}(?=\r?$|\\))", re.MULTILINE
)


def mask_secrets(text: str, path: str = "") -> str:
    """Masks each secret in a text. Its file's `path` tells whether a word without quotes can be one."""
    pieces, done = [], 0
    for start, end in sorted([*_formatted(text), *_Named(text, path).spans(), *_random(text)]):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _formatted(text: str) -> Iterator[_Span]:
    for pattern in _FORMATS:
        yield from (_last_group(found) for found in pattern.finditer(text))
    for block in _KEY_BLOCK.finditer(text):
        yield from (data.span(1) for data in _KEY_DATA.finditer(text, *block.span()) if data[1])


def _random(text: str) -> Iterator[_Span]:
    """Long values that look random, whatever their name, unless it says that they are hashes or modules."""
    for run in _RUN.finditer(text):
        value, before = run[1], _line_before(text, run.start(1))
        is_name = value.replace("_", "").isalpha() and not before.endswith(('"', "'"))
        if is_name or _PLAIN_PATH.fullmatch(value) or not looks_random(value[:200]) or _IMPORT.search(before):
            continue
        is_public = names_digest(before[-30:]) or _PUBLIC.match(value)
        # A commit that pins an action, part of a file's name, or an embedded image.
        if not is_public and not before.endswith(("@", ".", "base64,")):
            yield run.span(1)


class _Named:
    """Finds the values whose names say that they are secrets."""

    def __init__(self, text: str, path: str) -> None:
        self._text = text
        self._is_code = is_code(path)
        self._may_be_code = self._is_code or not path or path.endswith((".md", ".patch", ".diff"))

    def spans(self) -> Iterator[_Span]:
        done = 0
        for name in _NAME.finditer(self._text):
            level = naming(name[0]) if name.end() >= done else Naming.NONE
            link = _LINK.match(self._text, name.end()) if level else None
            for start, done in self._value(name, link, level) if link else ():
                yield start, done

    def _value(self, name: re.Match[str], link: re.Match[str], level: Naming) -> Iterator[_Span]:
        text, at = self._text, link.end()
        before = _line_before(text, name.start())
        if link["space"] and not (name[0].startswith("--") or before.endswith(("ENV ", "login "))):
            return
        # In a call or a comparison, a word is more often a label than a secret.
        if link["compared"] or (link["argument"] and not name[0].isupper()):
            level = Naming.HINT
        block = _BLOCK.match(text, at) if level is Naming.SECRET else None
        if block:
            yield from (line.span() for line in re.compile(r"\S[^\r\n]*").finditer(text, *block.span(2)))
            return
        quoted = _DEFAULT.match(text, at) or _QUOTED.match(text, at)
        if link["tag"]:
            span = at, text.index("<", at)
        elif quoted:
            # After `def f(token):` come its docs.
            if "\n" in link[0] and link["sign"] == ":" and text.startswith(('"""', "'''"), at):
                return
            if _closes_a_string(before + name[0] + link[0], quoted[0]):
                return
            span = _last_group(quoted)
        elif (
            link["compared"]
            or link["argument"]
            or link["bracket"]
            or "\n" in ((link["sign"] and link[0]) or "")
        ):
            return
        else:
            span = self._bare(name, link, before)
        if _is_secret(text[slice(*span)], name[0], level):
            yield span
        # The rest of a list, or of a text that is written in pieces.
        while quoted and link["bracket"] and link["sign"]:
            quoted = _NEXT_LITERAL.match(text, quoted.end())
            if quoted and _is_secret(quoted[quoted.lastindex or 0], name[0], level):
                yield _last_group(quoted)

    def _bare(self, name: re.Match[str], link: re.Match[str], before: str) -> _Span:
        """The value without quotes that follows a name. Empty if what follows is code."""
        text, at = self._text, link.end()
        is_in_string = any(before.count(quote) % 2 for quote in "\"'") and link[0][0] not in "\"'"
        is_tight = link[0] in ("=", ":-", ":=", ":") or bool(link["space"])
        if before.endswith("${"):
            value = re.compile(r"(?<=[:=-])[^?+}\n][^}\n]{3,2000}(?=\})").match(text, at)
        elif is_in_string and before.endswith("{") and _FORMAT_SPEC.match(text, at):
            value = None
        elif is_in_string or before.endswith((";", "?", "&")):
            is_header = "-" in name[0] and link[0] == ": "
            value = _BARE_IN_TEXT.match(text, at) if is_tight or is_header else None
        elif self._is_code and not self._is_in_text(at) and not before.lstrip().startswith(("#", "//")):
            value = None
        elif (_SETTING_START.fullmatch(before) or "value:" in link[0]) and not is_tight:
            value = _REST_OF_LINE.match(text, at)
        elif not self._may_be_code and before.rstrip().endswith(("{", ",")):
            value = _BARE_IN_MAPPING.match(text, at)
        else:
            value = _BARE.match(text, at)
            # In a sentence, only what no word looks like.
            if value and not is_tight and not _is_mixed(value[0]):
                value = None
        # More than four words are a description.
        if not value or _CONSTANT.match(value[0]) or value[0].count(" ") > 3:
            return at, at
        is_expression = self._may_be_code and _CODE.match(value[0]) and not looks_random(value[0])
        return (at, at) if is_expression else value.span()

    def _is_in_text(self, position: int) -> bool:
        return bisect(self._long_quotes, position) % 2 == 1

    @cached_property
    def _long_quotes(self) -> list[int]:
        """Where strings of several lines open and close."""
        return [found.start() for found in re.finditer(r"`|\"\"\"|'''", self._text)]


def _closes_a_string(before: str, quoted: str) -> bool:
    """In `"Token: " + token + "."`, what stands between the inner quotes is code."""
    return before.count(quoted[0]) % 2 == 1 and _GOES_ON.match(quoted) is not None


def _is_secret(value: str, name: str, level: Naming) -> bool:
    if len(value) < 4 or _PLACEHOLDER.fullmatch(value) or value in _SCHEMES:
        return False
    if level is Naming.SECRET:
        # "Enter your password" is about the secret.
        return not (value[0].isupper() and " " in value and words_of(name)[-1] in words_of(value))
    letters = 10 if level is Naming.LIKELY else 14
    is_unbroken = value.rstrip("!*%#").isalnum()
    is_typed = is_unbroken and (_is_mixed(value) or (len(value) >= letters and value.islower()))
    return is_typed or (" " not in value and len(value) >= 12 and looks_random(value))


def _is_mixed(value: str) -> bool:
    return len(value) >= 8 and any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _line_before(text: str, position: int) -> str:
    return text[max(position - 200, 0) : position].rpartition("\n")[2]


def _last_group(match: re.Match[str]) -> _Span:
    return match.span(match.lastindex or 0)
