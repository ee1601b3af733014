"""Names that only a bundler, a framework or the rule file explains."""

import pytest

from tests.support.languages import reached, spelled
from tests.support.layouts import tree_of

DB = "module:src/infra/db.ts"
# The second `db.ts` keeps a match by tail from passing for a match by alias.
BASE = {"package.json": {}, "src/infra/db.ts": "", "src/other/db.ts": ""}


def leads(specifier, files=None, importer="src/domain/a.ts", **settings):
    return spelled(reached(tree_of(BASE | (files or {})), importer, f"import '{specifier}'", **settings))


def depending_on(*names, **fields):
    return {"package.json": {"dependencies": dict.fromkeys(names, "1"), **fields}}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "vite.config.ts",
            "export default {resolve: {alias: {'@s': path.resolve(__dirname, 'src', 'infra')}}}",
        ),
        (
            "vite.config.js",
            "x = {alias: {\n// it's\n'@s': fileURLToPath(new URL('./src/infra', import.meta.url))}}",
        ),
        ("vite.config.js", "const at = (p) => join(__dirname, 'src', p)\nx = {alias: {'@s': at('infra')}}"),
        (
            "vite.config.js",
            "const at = (p: string) => `${__dirname}/src/in${p}a`\nx = {alias: {'@s': at('fr')}}",
        ),
        (
            "vite.config.js",
            "const at = (a, b) => join(__dirname, b, a)\nx = {alias: {'@s': at('infra', 'src')}}",
        ),
        (
            "vite.config.js",
            "let f = p => join(__dirname, p, 'infra')\nlet g = q => f(q)\nalias = {'@s': g('src')}",
        ),
        ("vite.config.js", "x = {alias: [{find: '@s', replacement: '/src/infra'}]}"),
        ("vite.config.js", "x = {alias: [{find: /^@s\\/(.+)$/, replacement: `${__dirname}/src/infra/$1`}]}"),
        ("vitest.config.mts", "const names = {'@s/': __dirname + '/src/infra/'}\nx = {alias: names}"),
        ("rollup.config.mjs", "alias({entries: {'@s': './src/infra'}})"),
        (
            "config/webpack.base.js",
            "function r(d) { return path.join(__dirname, '..', d) }\nalias = {'@s': r('src/infra')}",
        ),
        ("next.config.js", "f(c => { c.resolve.alias['@s'] = path.join(process.cwd(), 'src/infra'); })"),
        ("vue.config.js", "config.resolve.alias.set('a', 'b').set('@s', resolve('src/infra'))"),
        ("svelte.config.js", "export default {kit: {alias: {'@s/*': 'src/infra/*'}}}"),
        (
            "jest.config.js",
            "x = {moduleNameMapper: {'\\\\.css$': 'a', '^@s/(.*)$': ['<rootDir>/src/infra/$1']}}",
        ),
        (
            ".babelrc",
            '\ufeff{"plugins": [["module-resolver",\r\n{"alias": {"^@s/(.+)": "./src/infra/\\\\1"}}]]}',
        ),
        ("package.json", {"_moduleAliases": {"@s": "src/infra"}}),
        ("package.json", {"jest": {"moduleNameMapper": {"^@s/(.*)$": "<rootDir>/src/infra/$1"}}}),
        ("deno.jsonc", '{"imports": {"@s/": "./src/infra/"}} // a'),
    ],
)
def test_an_alias_that_is_written_out_is_followed(name, text):
    assert leads("@s/db", {name: text}) == [DB]


def test_a_configuration_applies_only_below_its_folder():
    files = {"a/vite.config.js": "x = {alias: {'~': '../src/infra'}}"}
    assert leads("~/db", files, "a/b/c.ts") == [DB]
    assert leads("~/db", files, "b/c.ts") == [DB + "?", "module:src/other/db.ts?"]


def test_a_stand_in_for_a_declared_package_is_not_followed():
    files = depending_on("pg") | {"vitest.config.ts": "x = {alias: {pg: './src/infra/db.ts'}}"}
    assert leads("pg", files) == ["package:pg"]


@pytest.mark.parametrize(
    "files",
    [
        {"vite.config.js": "x = {alias: {sql: 'pg'}}"},
        {"deno.json": {"imports": {"sql": "npm:pg@8"}}},
        {"deno.json": {"importMap": "./map.json"}, "map.json": {"imports": {"sql": "https://cdn.test/pg@8"}}},
    ],
)
def test_an_alias_may_name_a_package(files):
    assert leads("sql", files) == ["package:pg"]


@pytest.mark.parametrize(
    "files",
    [
        {"tsconfig.json": {"compilerOptions": {"paths": {"#/*": ["./src/*"]}}}},
        {"vite.config.js": "x = {alias: {'#': path.resolve('src')}}"},
        {"package.json": {"imports": {"#/*": "./src/*.js"}}},
    ],
)
def test_generated_code_is_the_path_that_names_it_and_not_a_lookalike(files):
    found = leads("#/generated/client", files | {"other/generated/client.ts": ""})
    assert "missing:src/generated/client.ts" in found
    assert all(target.startswith("missing:src/generated/client") for target in found)


def test_a_members_generated_entry_is_the_path_that_names_it():
    files = depending_on("db") | {"db/package.json": {"name": "db", "exports": "./generated/index.js"}}
    assert leads("db", files)[0] == "missing:db/generated/index.js"


@pytest.mark.parametrize(
    ("specifier", "files", "expected"),
    [
        ("@/infra/db", {}, [DB]),
        ("$infra/db", {}, [DB]),
        ("~/db.js", {}, [DB + "?", "module:src/other/db.ts?"]),
        ("#store", {"a/store/index.tsx": "", "a/store.css": ""}, ["module:a/store/index.tsx"]),
        ("store/infra/db", {"vite.config.js": "x = {alias: {store: a ? b : c}}"}, [DB]),
        ("redis", {"src/redis.ts": ""}, ["module:src/redis.ts?", "package:redis?"]),
        ("libs/db", {"t/package.json": {}, "t/libs/db.ts": ""}, ["package:libs"]),
        ("@babel/db", {}, ["package:@babel/db"]),
    ],
)
def test_what_nothing_defines_is_matched_by_its_tail(specifier, files, expected):
    assert leads(specifier, files) == expected


@pytest.mark.parametrize(
    ("package", "specifier", "expected"),
    [
        ("@sveltejs/kit", "$lib/db", "module:src/lib/db.ts"),
        ("@sveltejs/kit", "$env/static/private", "virtual:$env/static/private"),
        ("@sveltejs/kit", "./$types", "virtual:./$types"),
        ("nuxt", "~/db", "module:app/db.ts"),
        ("nuxt", "~~/app/db", "module:app/db.ts"),
        ("nuxt", "#imports", "virtual:#imports"),
        ("@docusaurus/core", "@site/app/db", "module:app/db.ts"),
        ("@docusaurus/core", "@theme/db", "module:src/theme/db.ts"),
        ("@docusaurus/core", "@theme/Layout", "virtual:@theme/Layout"),
        ("astro", "astro:content", "virtual:astro:content"),
        ("vite", "/mark.svg", "module:public/mark.svg"),
    ],
)
def test_a_frameworks_own_names(package, specifier, expected):
    files = dict.fromkeys(("src/lib/db.ts", "app/db.ts", "src/theme/db.ts", "public/mark.svg"), "")
    generated = {"tsconfig.json": {"extends": "./.generated/tsconfig.json"}}
    assert leads(specifier, files | generated | depending_on(package)) == [expected]


def test_the_rule_file_has_the_first_word():
    files, settings = (
        depending_on("pg", "made"),
        {"aliases": (("pg", "src/infra/db.ts"),), "virtual": ("ma*",)},
    )
    assert leads("pg", files, **settings) == [DB]
    assert leads("made", files, **settings) == ["virtual:made"]


def test_every_platforms_file_counts():
    files = {"src/clock.ios.ts": "", "src/clock.android.tsx": ""}
    both = ["module:src/clock.ios.ts", "module:src/clock.android.tsx"]
    assert leads("../clock", files) == both
    files["src/clock.ts"] = ""
    assert leads("../clock", files) == ["module:src/clock.ts"]
    assert leads("../clock", files | depending_on("expo")) == ["module:src/clock.ts", *both]


def test_a_file_comes_with_its_stand_in_for_browsers():
    files = depending_on(browser={"./src/other/db.js": "./src/infra/db", "fs": False})
    assert leads("../other/db", files) == ["module:src/other/db.ts", DB]


@pytest.mark.parametrize(
    ("folder", "expected"), [("libs/db", "module:libs/db/index.ts"), ("test/fixtures/db", "package:db")]
)
def test_a_member_needs_only_to_be_depended_on(folder, expected):
    files = {f"{folder}/package.json": {"name": "db"}, f"{folder}/index.ts": "", "broken/package.json": "{"}
    assert leads("db", files | depending_on("db")) == [expected]


@pytest.mark.parametrize(
    ("address", "package"),
    [
        ("https://esm.test/pg", "pg"),
        ("https://esm.test/v135/@a/b@1.2/c?bundle", "@a/b/c"),
        ("https://cdn.test/npm/chart.js", "chart.js"),
        ("https://any.test/x/oak@v12/mod.ts", "oak/mod.ts"),
        ("https://any.test/lib/a.js", "https://any.test/lib/a.js"),
    ],
)
def test_a_web_address_is_the_package_that_it_serves(address, package):
    assert [target.package for target in reached(tree_of({}), "a.ts", f"import '{address}'")] == [package]


@pytest.mark.parametrize(
    ("fields", "declared"),
    [
        (["dependencies", "devDependencies"], "runtime"),
        (["devDependencies"], "dev"),
        (["devDependencies", "peerDependencies"], "peer"),
        (["optionalDependencies"], "optional"),
        ([], "undeclared"),
    ],
)
def test_how_a_package_is_declared(fields, declared):
    tree = tree_of({"package.json": {field: {"pg": "8"} for field in fields}, "a/package.json": {}})
    assert [target.declared for target in reached(tree, "a/b.ts", "import 'pg/lib'")] == [declared]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import.meta.glob('../infra/*.ts')", [DB]),
        ("import.meta.glob(['/src/**/*.{ts,js}', '!**/other/*', '!../infra/deep/*'])", [DB]),
        ("import.meta.glob('@/infra/*.(ts|js)', {query: '?raw'})", ["asset:src/infra/db.ts"]),
        ("import.meta.glob('./*.ts')", []),
        ("require.context('../infra', true, /\\.js$/)", ["module:src/infra/deep/a.js"]),
        ("require.context('../infra', false)", [DB]),
        ("require.context('../infra', false, /(a+)+$/)", [DB + "?"]),
        ("new Worker(new URL('../infra/db.ts', import.meta.url))", [DB]),
        ("new URL('../infra/db.ts', import.meta.url)", ["asset:src/infra/db.ts"]),
        ("new URL('../infra', import.meta.url)", []),
        ("import '../infra/db.ts?raw'", ["asset:src/infra/db.ts"]),
        ("import '../infra/db.ts?worker&url'", [DB]),
        ("import(`@/infra/${name}`)", ["path-prefix:src/infra/"]),
    ],
)
def test_what_a_bundlers_own_imports_take_in(code, expected):
    files = {
        "src/infra/deep/a.js": "",
        "src/domain/a.ts": "",
        "vite.config.js": "x = {alias: {'@': './src'}}",
    }
    assert spelled(reached(tree_of(BASE | files), "src/domain/a.ts", code)) == expected


MEMBER, INSTALLED = "module:apps/storybook/test.ts", "package:storybook"


@pytest.mark.parametrize(
    ("wanted", "catalog", "expected"),
    [
        *((each, "", MEMBER) for each in ("workspace:*", "*", "^2.0.1", "2", ">=1", "^1.0.0 || ^2.0.0")),
        *((each, "", INSTALLED) for each in ("^8.1.0", "~1.0", "github:a/b", "https://a.test/b.tgz")),
        ("catalog:", "catalog: {storybook: 10.1.0}", INSTALLED),
        ("catalog:own", "catalogs: {own: {storybook: 'workspace:*'}}", MEMBER),
    ],
)
def test_a_member_that_shares_the_name_of_a_package_that_is_fetched(wanted, catalog, expected):
    files = {
        "pnpm-workspace.yaml": f"packages: ['apps/*']\n{catalog}",
        "apps/storybook/package.json": {"name": "storybook", "version": "2.1.0"},
        "apps/storybook/test.ts": "",
        "apps/web/package.json": {"devDependencies": {"storybook": wanted}},
    }
    assert leads("storybook/test", files, "apps/web/a.ts") == [expected]


def test_a_module_that_is_declared_by_name_is_only_perhaps_the_file_that_it_resembles():
    declared = {"src/env.d.ts": 'declare module "$gen/*" {}\ndeclare module "*.svg" {}\n'}
    assert leads("$gen/infra/db") == [DB]
    assert leads("$gen/infra/db", declared) == [f"{DB}?", "virtual:$gen/infra/db?"]
    assert leads("$gen/absent", declared) == ["virtual:$gen/absent"]
    assert leads("$art/a.svg", declared | {"src/a.svg": ""}) == ["module:src/a.svg"]
    elsewhere = {"lib/package.json": {}, "lib/env.d.ts": declared["src/env.d.ts"]}
    assert leads("$gen/infra/db", elsewhere) == [DB]
    assert leads("$gen/a", elsewhere | {"lib/env.d.ts": 'declare module "$gen/a";'}) == ["virtual:$gen/a"]


def test_a_helper_that_multiplies_its_argument_leaves_the_alias_unresolved():
    config = f"const f = p => `{'${p}' * 100}`\nx = {{alias: {{'@s': {'f(' * 50}'a'{')' * 50}}}}}"
    assert leads("@s/none", {"vite.config.js": config}) == ["unresolved:@s/none"]
