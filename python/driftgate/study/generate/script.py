"""How to write TypeScript and JavaScript. In the templates, «» marks what JavaScript leaves out."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from driftgate.languages import SCRIPT_SUFFIXES, Import
from driftgate.languages.script.lines import relative_path
from driftgate.study.generate.language import Exports, Form, Habits, Language, Spelling, Syntax

_ESM: tuple[Syntax, ...] = ("modules",)
_TYPED: tuple[Syntax, ...] = ("modules", "types")
_LOADER = "export async function $function() {{\n{}\n}}"

_NAMED = Form("named", "static-import", "import { $value } from '$spec';", value="$value", needs=_ESM)
_NAMESPACE = Form(
    "namespace", "static-import", "import * as $local from '$spec';", value="$local", needs=_ESM
)
_REQUIRE = Form(
    "require", "require-call", "const $local = require('$spec');", value="$local", needs=("require",)
)

# The commonest form comes three times.
_FORMS = (
    *[_NAMED] * 3,
    _NAMESPACE,
    _REQUIRE,
    Form("renamed", "static-import", "import { $value as $local } from '$spec';", value="$local", needs=_ESM),
    Form("default", "static-import", "import $local from '$spec';", value="$local", needs=_ESM),
    Form("side-effect", "static-import", "import '$spec';", needs=_ESM),
    Form(
        "multi-line",
        "multi-line-import",
        "import {\n  $value,\n} from '$spec';",
        value="$value",
        needs=_ESM,
    ),
    Form(
        "multi-line-renamed",
        "multi-line-import",
        "import {\n  $value as $local,\n} from '$spec';",
        value="$local",
        needs=_ESM,
    ),
    Form("wrapped", "multi-line-import", "import * as $local from\n  '$spec';", value="$local", needs=_ESM),
    Form(
        "type-of-value",
        "type-only-import",
        "import type { $value as $local } from '$spec';",
        type="typeof $local",
        needs=_TYPED,
    ),
    Form(
        "type-namespace",
        "type-only-import",
        "import type * as $local from '$spec';",
        type="typeof $local",
        needs=_TYPED,
    ),
    Form("type-only", "type-only-import", "import type { $Type } from '$spec';", type="$Type", needs=_TYPED),
    Form(
        "inline-type", "type-only-import", "import { type $Type } from '$spec';", type="$Type", needs=_TYPED
    ),
    Form("import-type", "type-only-import", type="typeof import('$spec')", needs=_TYPED),
    Form("jsdoc", "type-only-import", "/** @import * as $local from '$spec' */", needs=("jsdoc",)),
    Form("re-export", "re-exported-name", body="export { $value as $local } from '$spec';", needs=_ESM),
    Form("re-export-all", "re-exported-name", body="export * from '$spec';", needs=_ESM),
    Form("re-export-namespace", "re-exported-name", body="export * as $local from '$spec';", needs=_ESM),
    Form(
        "re-export-type",
        "re-exported-name",
        body="export type { $Type as $Class } from '$spec';",
        needs=_TYPED,
    ),
    Form(
        "dynamic",
        "dynamic-import",
        body=_LOADER.format("  const { $value } = await import('$spec');\n  return $value;"),
    ),
    Form("dynamic-template", "dynamic-import", body=_LOADER.format("  return import(`$spec`);")),
    Form(
        "dynamic-multi-line",
        "dynamic-import",
        body=_LOADER.format("  const $local = await import(\n    '$spec'\n  );\n  return $local;"),
    ),
    Form(
        "computed",
        "dynamic-import",
        body="export function $function(name«: string») {\n  return import(`$parent/$${name}.js`);\n}",
    ),
    Form("import-equals", "require-call", "import $local = require('$spec');", value="$local", needs=_TYPED),
)

_VALUE_USES = (
    "export function $function() {\n  return $expression;\n}",
    "export const $function = () => ({ $noun: $expression });",
    "export function $function(override«?: unknown») {\n  return override ?? $expression;\n}",
    "export class $Class {\n  static «readonly »$noun = $expression;\n}",
    "export function $function(registry«: Map<string, unknown>»)«: void» {\n"
    "  registry.set('$noun', $expression);\n}",
)

_TYPE_USES = (
    "export interface $Class {\n  readonly $noun?: $expression;\n}",
    "export type $Class = ReadonlyArray<$expression>;",
    "export function $function(items: Array<$expression>): number {\n  return items.length;\n}",
)

_FILLERS = (
    "export function ${to_clamp}(value«: number», limit = $number)«: number» {\n"
    "  return Math.min(Math.max(value, 0), limit);\n}",
    "export function ${to_unique}«<T>»(items«: readonly T[]»)«: T[]» {\n  return [...new Set(items)];\n}",
    "/** Shortens a $noun for display. */\nexport function ${to_shorten}(text«: string»)«: string» {\n"
    "  return text.length > $number ? `$${text.slice(0, $number)}...` : text;\n}",
    "export function ${to_batch}«<T>»(items«: readonly T[]», size = $number)«: T[][]» {\n"
    "  const groups«: T[][]» = [];\n  for (let start = 0; start < items.length; start += size) {\n"
    "    groups.push(items.slice(start, start + size));\n  }\n  return groups;\n}",
    "// Doubles with each attempt, up to a minute.\n"
    "export function ${to_delay}(attempt«: number»)«: number» {\n"
    "  return Math.min($number * 2 ** attempt, 60000);\n}",
    "export function ${to_average}(values«: readonly number[]»)«: number» {\n"
    "  if (values.length === 0) return 0;\n"
    "  return values.reduce((sum, value) => sum + value, 0) / values.length;\n}",
    "export class ${Class}Error extends Error {\n  constructor($noun«: string») {\n"
    "    super(`Unknown $noun: $${$noun}`);\n  }\n}",
    "export function ${to_split}(text«: string»)«: string[]» {\n  return text\n    .split(',')\n"
    "    .map((part) => part.trim())\n    .filter(Boolean);\n}",
)

_FUNCTION = "export function $function(value«: unknown») {{\n  {}\n}}"
_IDIOMS = (
    (
        "export const $function = (value«: any») => value;",
        "export const $function = (value«: never») => value;",
    ),
    *(
        (_FUNCTION.format(banned), _FUNCTION.format(allowed))
        for banned, allowed in (
            ("return value« as any»;", "return value« as string»;"),
            ("return value == null;", "return value === null;"),
            ("var $noun = value;\n  return $noun;", "let $noun = value;\n  return $noun;"),
            ("debugger;\n  return value;", "void 0;\n  return value;"),
            ("throw new Error(String(value));", "throw new RangeError(String(value));"),
            ("// @ts-ignore\n  return value;", "// Unchecked.\n  return value;"),
            ("// eslint-disable-next-line\n  return value;", "// Returned just as it came.\n  return value;"),
        )
    ),
)

_VALUE = re.compile(
    r"^export\s+(?:async\s+|abstract\s+)?(?:function\s*\*?|class|const(?!\s+enum)|let|var|enum)\s+(\w+)"
    r"|^(?:module\.)?exports\.(\w+)\s*=",
    re.MULTILINE,
)
_TYPE = re.compile(r"^export\s+(?:interface|type|class)\s+(\w+)\s*(?:[={]|extends|implements)", re.MULTILINE)
_EXPORT_LIST = re.compile(r"^export\s*\{([^{}]*)\}", re.MULTILINE)
_IMPORT_LIST = re.compile(r"""^import\s+(type\s+)?\{([^{}]*)\}\s*from\s*['"]([^'".][^'"\n]*)""", re.MULTILINE)
_LISTED_VALUE = re.compile(r"(?:^|,)\s*(?:\w+\s+as\s+)?(\w+)\s*(?=,|$)")
_COMPILED = {".ts": ".js", ".tsx": ".js", ".mts": ".mjs", ".cts": ".cjs"}
_ONLY_TYPED = re.compile(r"«(.*?)»")


def _syntax_of(path: str, text: str) -> frozenset[Syntax]:
    if path.endswith((".ts", ".tsx", ".mts", ".cts")):
        return frozenset(_TYPED if path.endswith(".mts") else (*_TYPED, "require"))
    is_module = path.endswith(".mjs") or re.search(r"^(?:import|export)\s", text, re.MULTILINE)
    # TypeScript ignores JSDoc's imports.
    return frozenset(("modules", "jsdoc") if is_module else ("commonjs", "require", "jsdoc"))


def _exports_of(text: str) -> Exports:
    values = [declared or assigned for declared, assigned in _VALUE.findall(text)]
    values += (name for names in _EXPORT_LIST.findall(text) for name in _LISTED_VALUE.findall(names))
    return Exports(
        tuple(name for name in dict.fromkeys(values) if name != "default"),
        tuple(dict.fromkeys(_TYPE.findall(text))),
        "default" in values or bool(re.search(r"^export default ", text, re.MULTILINE)),
    )


def _imported_names(text: str) -> Iterator[tuple[str, Exports]]:
    for only_types, listed, specifier in _IMPORT_LIST.findall(text):
        names = tuple(name for part in listed.split(",") if (name := part.strip()).isidentifier())
        yield specifier, Exports(types=names) if only_types else Exports(names)


def _identifier(words: Sequence[str]) -> str:
    return words[0] + "".join(word.title() for word in words[1:])


def _adapt(code: str, text: str, syntax: frozenset[Syntax]) -> str:
    code = _ONLY_TYPED.sub(r"\1" if "types" in syntax else "", code)
    if "commonjs" in syntax:
        code = re.sub(r"^export ", "", code, flags=re.MULTILINE)
    if text.count('from "') > text.count("from '"):
        code = code.translate({ord("'"): '"', ord('"'): "'"})
    return code


def _use_expression(start: str, word: str) -> tuple[str, str]:
    if start.endswith((".env", ".env.")):
        return f"{start.rstrip('.')}.{word}", ""
    endings = {".": word, "[": f"'{word}']", "(": ")"}
    return start + endings.get(start[-1:], ""), ""


def _guess_specifiers(folder: str, target: str, spelling: Spelling, habits: Habits) -> Iterator[str]:
    bare, suffix = posixpath.splitext(target)
    paths = [bare + _COMPILED.get(suffix, suffix), bare]
    if suffix in (".mjs", ".cjs", ".mts", ".cts"):  # Nothing adds these to a bare name.
        del paths[1]
    elif not habits.writes_suffixes:
        paths.reverse()
        if bare.endswith("/index"):
            paths.insert(0, bare.removesuffix("/index"))
    for path in paths:
        if spelling == "alias":
            yield from habits.whole_aliases
            steps = path.split("/")
            tails = ["/".join(steps[start:]) for start in range(len(steps))]
            yield from (prefix + tail for prefix in habits.alias_prefixes for tail in tails)
        elif spelling == "detour" and folder:
            yield f"../{posixpath.basename(folder)}/{relative_path(folder, path)}".replace("/./", "/")
        else:
            yield relative_path(folder, path)


SCRIPT = Language(
    suffixes=SCRIPT_SUFFIXES,
    unwritten_suffixes=(".d.ts", ".d.mts", ".d.cts"),
    index_stem="index",
    stem_separator="-",
    last_step=re.compile(r"(.+)/([^/]+)"),
    has_default_exports=True,
    directives=(),
    common_packages=("axios", "dayjs", "jest", "lodash", "typescript", "uuid", "vitest"),
    spellings=("usual", "usual", "usual", "alias", "alias", "detour"),
    can_respell=lambda form: True,
    guess_specifiers=_guess_specifiers,
    as_import=lambda specifier: Import(specifier, 1, "import"),
    is_package_name=bool,
    forms=_FORMS,
    plain=(_NAMED, _NAMESPACE, _REQUIRE),
    value_uses=_VALUE_USES,
    type_uses=_TYPE_USES,
    fillers=_FILLERS,
    comments=(
        "// $text",
        "// Earlier versions did this instead: $text",
        "/**\n * For example:\n *\n *   $text\n */",
        "/*\n$text\n*/",
    ),
    strings=('export const $function = "$text";', "export const $function = `\n$text\n`;"),
    statement="export function $function() {\n  $expression;\n}",
    idioms=_IDIOMS,
    neutral_expressions=("process.pid", "process.platform", "process.cwd()", "Date.now()", "Math.random()"),
    builtins={
        "node:os": Exports(("homedir", "hostname", "tmpdir"), ("CpuInfo",)),
        "node:url": Exports(("fileURLToPath", "pathToFileURL"), ("UrlObject",)),
        "node:util": Exports(("inspect", "promisify"), ("InspectOptions",)),
    },
    gap="\n\n",
    syntax_of=_syntax_of,
    exports_of=_exports_of,
    imported_names=_imported_names,
    identifier=_identifier,
    adapt=_adapt,
    use_expression=_use_expression,
)
