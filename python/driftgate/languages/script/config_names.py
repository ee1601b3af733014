"""Which files, by their names, configure how a script's imports resolve."""

from driftgate.trees.paths import name_of

DEPENDENCY_FIELDS = {
    # Of a package that is in several, the last counts.
    "devDependencies": "dev",
    "peerDependencies": "peer",
    "dependencies": "runtime",
    "optionalDependencies": "optional",
}
DENO_FILES = ("deno.json", "deno.jsonc")
TOOLS = (
    *("svelte", "nuxt", "astro", "next", "docusaurus", "vite", "webpack", "rspack", "rsbuild", "rollup"),
    *("rolldown", "vue", "craco", "quasar", "electron", "wxt", "metro", "babel", "vitest", "jest"),
)
"""How a configuration's name starts, as in `vite.config.ts`. Test runners come last."""
BABEL_FILES = (".babelrc", ".babelrc.json", ".babelrc.js", ".babelrc.cjs", ".babelrc.mjs")
ALIAS_FIELDS = ("alias", "_moduleAliases", "babel", "jest")
"""The fields of package.json that may hold aliases."""

_ENDINGS = (".js", ".ts", ".mjs", ".mts", ".cjs", ".cts", ".json")


def is_tool_config(path: str) -> bool:
    """Whether this is the configuration of a bundler, a framework, Babel or a test runner."""
    name = name_of(path)
    stem, _, rest = name.partition(".")
    if not stem:
        return name in BABEL_FILES
    # webpack's are also called `webpack.common.js` and the like.
    return (
        stem in TOOLS
        and name.endswith(_ENDINGS)
        and ("config." in rest or (stem == "webpack" and "." in rest))
    )


def configures(path: str) -> bool:
    """Whether a resolver might read this file. A tsconfig may extend any JSON file."""
    name = name_of(path)
    return (
        name.endswith((".json", ".jsonc", ".d.ts"))
        or name.startswith(("tsconfig", "pnpm-workspace."))
        or is_tool_config(name)
    )
