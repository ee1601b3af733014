"""Masks credentials in text that is about to leave the machine or enter a record.

A mask holds no quote, space or line end, so masked code keeps its syntax and its line numbers.
"""

import re

MASK = "MASKED"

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
_SECRET_NAME = (
    r"(?i:secret|passw(?:or)?d|passphrase|pwd|token|credentials?|(?:api|access|private|account|auth|signing"
    r"|encryption|master|license)[_-]?key)(?i:[_-]?(?:key|value|base|id)){0,2}"
)
_TYPE = r"(?::[ \t]*[\w\[\]<>.| ]{1,30}?)?"
_ASSIGNED = rf"[\"'\])]{{0,2}}[ \t]{{0,40}}(?:{_TYPE}=|:=?|=>|\?\?|\|\|)"
# Formatters move a long literal to the next line, in Python between parentheses.
_GAP = r"[ \t]{0,40}\(?(?:(?<=[=:(])\r?\n[ \t]{0,40})?"
_CONTINUED = (b"=", b":", b"(")
# Where a word or a name could stand as well, only what has a digit is taken for a secret.
_RANDOM = r"(?=[\w+/=!@#%^&*~.-]{0,200}\d)([\w+/=!@#%^&*~.-]{8,2000})"
# In each pattern, the last group that matched is the secret.
_PATTERNS = [
    re.compile(pattern, re.MULTILINE | re.ASCII)
    for pattern in (
        rf"(?:(?<![\w-])|(?<=^-)|(?<=\\n))({_TOKENS})",
        r"://[^\s:/@'\"`]{0,200}:(?![$%{<])([^\s/@'\"`]{1,200})@",
        r"hooks\.slack\.com/services/([\w/]{20,})",
        r"\b(?:Bearer|Basic) (?=[\w.~+/=-]{0,200}[\d=])([\w.~+/=-]{16,})",
        # password = "...", also with a type, as a key of a mapping, or as the default of a lookup
        rf"{_SECRET_NAME}(?![\"'] :\s)(?:{_ASSIGNED}|(?<=[A-Z])[\"'],){_GAP}[bru]?"
        r"(?:\"((?:[^\"\\\n]|\\.){4,2000})\"|'((?:[^'\\\n]|\\.){4,2000})'|`([^`$\\\n]{4,2000})`)",
        rf"{_SECRET_NAME}{_ASSIGNED}(?<==){_GAP}[bru]?(?:\"{{3}}|'{{3}})([^\"'\n]{{4,2000}})",
        # setPassword("..."), password === "...", <password>...</password>, --password ..., a Dockerfile's ENV
        rf"{_SECRET_NAME}(?:(?:\(| ?[=!]==? ?)[\"']{_RANDOM}[\"']|>{_RANDOM}</)",
        rf"(?:--|^[-+ ]?ENV )[\w-]{{0,40}}?{_SECRET_NAME} [\"']?{_RANDOM}",
        r";(?:Password|Pwd|PWD|AccountKey|SharedAccessKey)=(?![$%{<])([^\s;\"'`]{4,200})",
        # Unquoted, as in .env, INI and YAML files. Code has brackets, dots or no digit there.
        rf"{_SECRET_NAME}[ \t]{{0,40}}[=:][ \t]{{0,40}}(?=[\w+/=!@#%^&*~-]{{0,200}}[\d!@#%^&*])"
        r"(?!\w{0,40}Array\b)([\w+/=!@#%^&*~-]{8,2000})(?=[ \t]*\r?$|[ \t]+#|[\"'&]|;\w)",
        r"^[-+ ]?(?:export )?[A-Z0-9_]{0,60}(?:SECRET|PASSWORD|PASSWD|TOKEN|(?<![A-Z0-9])(?:PASS|KEY))"
        r"=([^\s\"'`$(]{4,})\r?$",
    )
]
# Whatever a pattern matches holds one of these, in lower case.
_HINTS = (
    b"akia", b"asia", b"abia", b"acca", b"ghp_", b"gho_", b"ghu_", b"ghs_", b"ghr_", b"_pat_", b"glpat-",
    b"sk-", b"k_live_", b"k_test_", b"whsec_", b"xox", b"xapp-", b"aiza", b"ya29.", b"gocspx-", b"npm_",
    b"hf_", b"dop_v1_", b"shp", b"pypi-", b"sg.", b"eyj", b"://", b"hooks.slack", b"bearer ", b"basic ",
    b"secret", b"pass", b"pwd", b"token", b"credential", b"key",
)  # fmt: skip
_KEY_BLOCK = re.compile(
    r"(?:(?<=PRIVATE KEY-----)|(?<=PRIVATE KEY BLOCK-----))"
    # Up to the closing line, or to code, where the opening line was only a marker to look for.
    r"(?:\([\w/ ]{1,40}\)|(?!-----(?:BEGIN|END) )[^(){};]){1,20000}",
)
# Key material, without the sign of a diff line before it or the "n" of an escaped newline.
_KEY_DATA = re.compile(
    r"(^[+-]|\\[rn])|[A-Za-z0-9+/]{20,}={0,2}|[A-Za-z0-9+/]{2,}={1,2}(?=\r?$|\\)", re.MULTILINE
)


def mask_secrets(text: str) -> str:
    """Masks well-known token formats, private keys, passwords in addresses, and literals named as secrets."""
    if "PRIVATE KEY" in text:
        text = _KEY_BLOCK.sub(lambda block: _KEY_DATA.sub(lambda data: data[1] or MASK, block[0]), text)
    pieces, done = [], 0
    for start, end in _suspect_lines(text):
        line = text[start:end]
        for pattern in _PATTERNS:
            line = pattern.sub(_mask_group, line)
        pieces += [text[done:start], line]
        done = end
    return "".join(pieces) + text[done:]


def _suspect_lines(text: str) -> list[tuple[int, int]]:
    """Each line that holds a hint, with the next if it goes on. This is far faster than the patterns."""
    folded = text.encode("ascii", "replace").lower() + b"\n"
    lines = set()
    for hint in _HINTS:
        end = 0
        while (at := folded.find(hint, end)) >= 0:
            end = folded.index(b"\n", at)
            lines.add((folded.rfind(b"\n", 0, at) + 1, end))
    spans: list[tuple[int, int]] = []
    for start, end in sorted(lines):
        if folded[start:end].rstrip().endswith(_CONTINUED):
            end = max(folded.find(b"\n", end + 1), end)
        if spans and start < spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _mask_group(match: re.Match[str]) -> str:
    start, end = match.span(match.lastindex or 0)
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]
