"""How to write Python."""

import re
from collections.abc import Iterator

from driftgate.languages import Import
from driftgate.languages.script.lines import relative_path
from driftgate.study.generate.language import Exports, Form, Habits, Language, Spelling

_NAMED = Form("named", "static-import", "from $spec import $value", value="$value")
_MODULE = Form("module", "static-import", "import $spec", value="$spec")

# The commonest form comes three times.
_FORMS = (
    *[_NAMED] * 3,
    _MODULE,
    Form("module-renamed", "static-import", "import $spec as $local", value="$local"),
    Form("renamed", "static-import", "from $spec import $value as $local", value="$local"),
    Form("submodule", "static-import", "from $parent import $leaf as $local", value="$local"),
    Form("several", "static-import", "import re, $spec", value="(re, $spec)"),
    Form(
        "multi-line",
        "multi-line-import",
        "from $spec import (\n    $value,\n)",
        value="$value",
    ),
    Form("submodule-multi-line", "multi-line-import", "from $parent import (\n    $leaf,\n)", value="$leaf"),
    Form("continued", "multi-line-import", "from $spec \\\n    import $value", value="$value"),
    Form(
        "type-only",
        "type-only-import",
        "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from $spec import $Type\n",
        type="$Type",
    ),
    Form(
        "type-only-module",
        "type-only-import",
        "import typing\n\nif typing.TYPE_CHECKING:\n    import $spec\n",
    ),
    Form("re-export", "re-exported-name", "from $spec import $value as $value"),
    Form("re-export-all", "re-exported-name", "from $spec import *  # noqa: F403"),
    Form(
        "in-function",
        "nested-import",
        body="def $function():\n    from $spec import $value\n\n    return $value",
    ),
    Form(
        "optional",
        "nested-import",
        "try:\n    from $spec import $value\nexcept ImportError:\n    $value = None\n",
        value="$value",
    ),
    Form("dynamic", "dynamic-import", "import importlib", value='importlib.import_module("$spec")'),
    Form("dunder-import", "dynamic-import", value='__import__("$spec")'),
    Form(
        "computed",
        "dynamic-import",
        "from importlib import import_module",
        'def $function(name):\n    return import_module(f"$parent.{name}")',
    ),
)

_VALUE_USES = (
    "def $function():\n    return $expression",
    'def $function():\n    return {"$noun": $expression}',
    "def $function(override=None):\n    return $expression if override is None else override",
    "class $Class:\n    def __init__(self):\n        self.$noun = $expression",
    'def $function(registry):\n    registry.setdefault("$noun", $expression)',
)

_TYPE_USES = (
    'def $function(items: "list[$expression]") -> int:\n    return len(items)',
    'class $Class:\n    $noun: "$expression | None" = None',
)

_FILLERS = (
    "def ${to_clamp}(value, limit=$number):\n    return min(max(value, 0), limit)",
    "def ${to_unique}(items):\n    return list(dict.fromkeys(items))",
    'def ${to_shorten}(text):\n    """Shorten a $noun for display."""\n'
    '    return text[:$number] + "..." if len(text) > $number else text',
    "def ${to_batch}(items, size=$number):\n    groups = []\n    for start in range(0, len(items), size):\n"
    "        groups.append(items[start : start + size])\n    return groups",
    "def ${to_delay}(attempt):\n    # Doubles with each attempt, up to a minute.\n"
    "    return min($number * 2**attempt, 60_000)",
    "def ${to_average}(values):\n    if not values:\n        return 0\n    return sum(values) / len(values)",
    "class ${Class}Error(Exception):\n    def __init__(self, $noun):\n"
    '        super().__init__(f"Unknown $noun: {$noun}")',
    'def ${to_split}(text):\n    parts = (part.strip() for part in text.split(","))\n'
    "    return [part for part in parts if part]",
)

_GUARDED = "try:\n        return int(value)\n    except{}:\n        return None"
_IDIOMS = tuple(
    (f"def $function(value):\n    {banned}", f"def $function(value):\n    {allowed}")
    for banned, allowed in (
        (_GUARDED.format(""), _GUARDED.format(" ValueError")),
        (_GUARDED.format(" Exception"), _GUARDED.format(" TypeError")),
        ("return value  # type: ignore", "return value  # as it came"),
        ("return value  # noqa", "return value  # kept"),
        ("assert value", "return value"),
        ("global $local\n    $local = value", "$local = value\n    return $local"),
        ("raise Exception(value)", "raise KeyError(value)"),
    )
)

_VALUE = re.compile(r"^(?:(?:async +)?def +|class +|(?=\w+ *(?::[^=\n]*)?=[^=]))([A-Za-z]\w*)", re.MULTILINE)
_CLASS = re.compile(r"^class +([A-Za-z]\w*)", re.MULTILINE)
_FROM = re.compile(r"^from (\w[\w.]*) import (\w+(?:, \w+)*)", re.MULTILINE)
_STANDARD_MODULES = ("os", "sys", "time", "random", "datetime", "subprocess", "logging", "pdb", "pickle")


def _exports_of(text: str) -> Exports:
    return Exports(tuple(dict.fromkeys(_VALUE.findall(text))), tuple(dict.fromkeys(_CLASS.findall(text))))


def _imported_names(text: str) -> Iterator[tuple[str, Exports]]:
    for specifier, listed in _FROM.findall(text):
        names = tuple(listed.split(", "))
        yield specifier, Exports(names, tuple(name for name in names if name[0].isupper()))


def _use_expression(start: str, word: str) -> tuple[str, str]:
    endings = {".": word.lower(), "[": f'"{word}"]', "(": ")"}
    ending = f'.get("{word}")' if start.endswith("environ") else endings.get(start[-1:], "")
    module = start.partition(".")[0]
    return start + ending, f"import {module}" if module in _STANDARD_MODULES else ""


def _guess_specifiers(folder: str, target: str, spelling: Spelling, habits: Habits) -> Iterator[str]:
    path = f"/{target}".removesuffix(".py").removesuffix("/__init__")[1:]
    if spelling == "relative":
        steps = [step for step in relative_path(folder, path).split("/") if step != "."]
        names = [step for step in steps if step != ".."]
        up = len(steps) - len(names)
        if up < len(folder.split("/")) and all(map(str.isidentifier, names)):
            yield "." * (up + 1) + ".".join(names)
        return
    steps = path.split("/")
    for start in range(steps[0] == "src", len(steps)):
        if all(map(str.isidentifier, steps[start:])):
            yield ".".join(steps[start:])
    if all(map(str.isidentifier, steps)):
        yield ".".join(steps)


PYTHON = Language(
    suffixes=(".py",),
    unwritten_suffixes=(),
    index_stem="__init__",
    stem_separator="_",
    last_step=re.compile(r"(.*[^.](?=\.)|\.+)\.?(\w+)"),
    has_default_exports=False,
    directives=("__future__",),
    common_packages=("click", "httpx", "hypothesis", "numpy", "pytest", "requests", "rich"),
    spellings=("usual", "usual", "relative"),
    can_respell=lambda form: "from $" in form.templates,  # Only a `from` statement can be relative.
    guess_specifiers=_guess_specifiers,
    as_import=lambda specifier: Import(specifier, 1, "from", names=("*",)),
    is_package_name=lambda name: name.replace(".", "_").isidentifier(),
    forms=_FORMS,
    plain=(_NAMED, _MODULE),
    value_uses=_VALUE_USES,
    type_uses=_TYPE_USES,
    fillers=_FILLERS,
    comments=("# $text", "# Earlier versions did this instead: $text", "# For example:\n#\n#     $text"),
    strings=("$function = '$text'", 'def $function():\n    """For example:\n\n$text\n    """'),
    statement="def $function():\n    $expression",
    idioms=_IDIOMS,
    neutral_expressions=("os.getpid()", "os.cpu_count()", "sys.platform", "time.monotonic()", "object()"),
    builtins={
        "collections": Exports(("Counter", "defaultdict", "deque"), ("Counter",)),
        "fractions": Exports(("Fraction",), ("Fraction",)),
        "xml.dom": Exports(("Node", "getDOMImplementation"), ("Node",)),
    },
    gap="\n\n\n",
    syntax_of=lambda path, text: frozenset(),
    exports_of=_exports_of,
    imported_names=_imported_names,
    identifier="_".join,
    adapt=lambda code, text, syntax: code,
    use_expression=_use_expression,
)
