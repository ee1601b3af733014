"""Seeded project layouts, crowded with files that compete for the same import."""

import json
import posixpath

from driftgate.languages import Import
from driftgate.trees.memory import MemoryTree

FOLDERS = ("src", "src/a", "src/b", "src/a/b", "lib", "lib/a", "gen")
STEMS = ("a", "b", "index", "x.y", "a.ios")
EXTENSIONS = (".ts", ".ts", ".tsx", ".d.ts", ".js", ".js", ".jsx", ".mts", ".mjs", ".d.cts", ".cjs", ".json")
WRITTEN_EXTENSIONS = ("", "", "", "", "", ".js", ".js", ".ts", ".jsx", ".tsx", ".mjs", ".cjs", ".json", "/")
ALIASES = {
    "@/*": ["src/*"],
    "@/a/*": ["gen/*", "lib/a/*"],
    "~*": ["lib/*", "${configDir}/src/*"],
    "exact": ["src/a.js", "src/b"],
    "js/*": ["src/*.js"],
    "*/end": ["lib/*"],
    "*": ["gen/*"],
}
IMPORTS_FIELD = {
    "#a": "./src/a.js",
    "#s/*": "./src/*.js",
    "#s/a/*": {"browser": "./gen/*.js", "custom": "./lib/*.js", "default": ["./lib/a/*.ts", "./src/*.js"]},
}
EXPORTS_FIELD = {".": {"types": "./src/index.d.ts", "default": "./src/index.js"}, "./s/*": "./src/*.js"}


def tree_of(files, links=None):
    """A value that is not text is written as JSON."""
    texts = {path: text if isinstance(text, str) else json.dumps(text) for path, text in files.items()}
    return MemoryTree({path: text.encode() for path, text in texts.items()}, links)


def targets_of(resolver, importer, specifier, *names, computed=False):
    """Each target as `kind:name`."""
    targets = resolver.resolve(importer, Import(specifier, 1, "from" if names else "import", computed, names))
    return [f"{target.kind}:{target.name}" for target in targets]


def script_layout(random):
    """Files, links, and imports to resolve as [importer, specifier]."""
    files = {f"{folder}/main.ts": "" for folder in FOLDERS}
    for _ in range(random.randint(20, 90)):
        files[f"{random.choice(FOLDERS)}/{random.choice(STEMS)}{random.choice(EXTENSIONS)}"] = "{}"
    for folder in random.sample(("src/b", "lib", "lib/a"), random.randint(0, 2)):
        fields = random.sample(("main", "types", "typings"), random.randint(1, 2))
        files[f"{folder}/package.json"] = {field: _written(random, "") for field in fields}
    files["package.json"] = {"name": "self", "imports": IMPORTS_FIELD, "exports": EXPORTS_FIELD}
    # With `moduleSuffixes`, the compiler answers for a package.json with a file that need not exist.
    has_suffixes = random.random() < 0.2
    if has_suffixes:
        files = {path: text for path, text in files.items() if not path.endswith("package.json")}
    files |= _tsconfigs(random, {"moduleSuffixes": [".ios", ""]} if has_suffixes else {})
    links = {"src/linked": "../lib", "gen/link.ts": "../src/a.ts"}
    imports = []
    for _ in range(80):
        folder = random.choice(FOLDERS)
        relative = posixpath.relpath(random.choice((*FOLDERS, "src/linked")), folder)
        start = random.choice(
            [f"./{relative}/"] * 8
            + ["@/", "@/a/", "~", "js/", "src/", "", "#s/", "#s/a/", "self/s/", "../gen/"]
        )
        whole = random.choice((".", "..", "exact", "a/end", "#a", "self", "../gen/link", f"./{relative}"))
        imports.append([f"{folder}/main.ts", _written(random, start) if random.random() < 0.85 else whole])
    return files, links, imports


def _written(random, start):
    return start + random.choice(STEMS) + random.choice(WRITTEN_EXTENSIONS)


def _tsconfigs(random, more):
    def options(up):
        keys = random.sample(sorted(ALIASES), random.randint(0, 5))
        paths = {
            key: [t if "$" in t else random.choice((up, "./")) + t for t in ALIASES[key]] for key in keys
        }
        every = {
            "paths": paths,
            "baseUrl": random.choice((up, f"{up}src", None)),
            "rootDirs": [f"{up}src", f"{up}gen"],
            "customConditions": ["custom"],
            "resolveJsonModule": random.random() < 0.5,
        }
        return {name: value for name, value in every.items() if random.random() < 0.4}

    resolution = {"moduleResolution": random.choice(("node", "Node16", "nodenext", "bundler", "bundler"))}
    if resolution["moduleResolution"] in ("Node16", "nodenext"):
        resolution["module"] = resolution["moduleResolution"]
    extends = random.choice(("./config/base", ["./other.json", "./config/base.json"], []))
    return {
        "tsconfig.json": {"extends": extends, "compilerOptions": options("./") | resolution | more},
        "config/base.json": {"compilerOptions": options("../")},
        "other.json": {"compilerOptions": options("./")},
    }


def workspace_layout(random):
    """Built packages of a workspace, and imports of them. An install would add the links."""
    files = {"package.json": {"workspaces": ["packages/*"]}, "tsconfig.json": "{}"}
    links, imports = {}, []
    for folder, name in (("one", "one"), ("two", "@shop/two")):
        for _ in range(25):
            inner = random.choice(("", "src/", "dist/", "dist/a/"))
            files[f"packages/{folder}/{inner}{random.choice(STEMS)}{random.choice(EXTENSIONS)}"] = "{}"
        manifest = {field: _written(random, "dist/") for field in ("main", "types") if random.random() < 0.5}
        if random.random() < 0.6:
            manifest["exports"] = {
                key: _export(random, key) for key in random.sample((".", "./a", "./*", "./a/*"), 3)
            }
        files[f"packages/{folder}/package.json"] = {"name": name, **manifest}
        links[f"node_modules/{name}"] = "../" * (1 + name.count("/")) + f"packages/{folder}"
        starts = [f"{name}/{inner}" for inner in ("", "a/", "src/", "dist/")]
        specifiers = [name, f"{name}/a", *(_written(random, random.choice(starts)) for _ in range(20))]
        imports += [["app/main.ts", specifier] for specifier in specifiers]
    return files, links, imports


def _export(random, key, depth=2):
    if depth and random.random() < 0.5:
        conditions = random.sample(("types", "import", "require", "browser", "default"), 2)
        return {condition: _export(random, key, depth - 1) for condition in conditions}
    stem = "*" if "*" in key else random.choice(STEMS)
    return f"./{random.choice(('src', 'dist'))}/{stem}{random.choice(('.js', '.ts', '.d.ts', '.mjs'))}"


def python_layout(random):
    """Files under `src`, and dotted names to look for."""
    names = ("shop", "infra", "db")
    files = {}
    for _ in range(random.randint(3, 14)):
        folders = random.choices(names, k=random.randint(0, 3))
        files[
            "/".join(
                [random.choice(("src", "src", "lib")), *folders, f"{random.choice((*names, '__init__'))}.py"]
            )
        ] = ""
    files["pyproject.toml"] = '[tool.setuptools.packages.find]\nwhere = ["src", "lib"]'
    return files, [".".join(random.choices(names, k=random.randint(1, 4))) for _ in range(25)]
