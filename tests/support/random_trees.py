"""Seeded trees of files that import one another, changes to them, and rules of every kind."""

import json
import posixpath
import random

TOML = """
[[rule]]
id = "direct"
in = ["src/domain/**"]
except = ["**/keep.ts"]
forbid_imports = ["src/infra/**"]
allow_imports = ["src/infra/keep.ts"]
forbid_packages = ["pg"]
[[rule]]
id = "reach"
in = ["src/domain/**", "src/app/**"]
forbid_imports = ["src/infra/**"]
allow_imports = ["src/infra/keep.ts"]
forbid_packages = ["pg"]
transitive = true
[[rule]]
id = "layers"
layers = ["src/infra/**", "src/app/**", "src/domain/**"]
[[rule]]
id = "cycles"
in = ["src/app/**", "src/domain/**"]
forbid_cycles = true
[[rule]]
id = "pattern"
in = ["src/app/**"]
forbid_pattern = 'env\\.\\w'
"""
OTHER_KINDS = """
[[rule]]
id = "siblings"
independent = "src/<layer>/sub/**"
transitive = true
[[rule]]
id = "only"
in = "src/<layer>/sub/**"
only_imports = ["src/<layer>/**", "!**/one.*"]
[[rule]]
id = "private"
in = "src/infra/**"
entry_points = "**/keep.*"
only_importable_by = "src/app/**"
[[rule]]
id = "required"
in = "src/app/**"
require_imports = "src/lib/**"
transitive = true
[[rule]]
id = "orphans"
in = "src/lib/**"
forbid_orphans = true
[[rule]]
id = "used"
in = "src/infra/**"
reachable_from = "src/app/**"
[[rule]]
id = "resolved"
in = "src/domain/**"
forbid_unresolved = true
[[rule]]
id = "cycles"
forbid_cycles = true
except = "**/three.*"
allow_edges = [{ from = "src/app/**", to = "src/lib/**" }]
"""
LAYERS = ["domain", "app", "infra", "lib"]
STEMS = ["one", "two", "three", "sub/four", "sub/index", "two/index"]


class Author:
    """Writes random files that import one another, by names that may or may not exist."""

    def __init__(self, seed, suffixes):
        self.random = random.Random(seed)
        self.suffixes = suffixes
        self.wild = self.random.choice([0, 0.1])

    def path(self):
        pick = self.random.choice
        stem, suffix = pick(STEMS), pick(self.suffixes)
        return f"src/{pick(LAYERS)}/{stem.replace('index', '__init__') if suffix == '.py' else stem}{suffix}"

    def text(self, path):
        return "".join(f"{self.line(path)}{self.waiver(path)}\n" for _ in range(self.random.randrange(4)))

    def waiver(self, path):
        if self.random.random() >= self.wild:
            return ""
        rule = self.random.choice(["reach", "cycles", "direct"])
        return f"  {'#' if path.endswith('.py') else '//'} driftgate-allow {rule}: for now"

    def line(self, path):
        pick = self.random.choice
        layer = pick([*LAYERS, "lib", path.split("/")[1], path.split("/")[1]])
        name = f"{layer}/{pick(STEMS).removesuffix('/index')}"
        if path.endswith(".py"):
            package, _, module = name.replace("/", ".").rpartition(".")
            forms = [
                f"import {package}.{module}",
                f"from {package} import {module}",
                f"from . import {module}",
            ]
            return pick([*forms * 3, "import pg", "env.x"])
        relative = "./" + posixpath.relpath(f"src/{name}", posixpath.dirname(path))
        if self.random.random() < self.wild:
            return pick(
                [f"import(`{relative[:-1]}${{x}}`)", "import '@/gone'", "import '.'", "import 'alias'"]
            )
        return pick(
            [*[f"import '{relative}'"] * 6, f"import '{name}'", f"import '~/{name}'", "import 'pg'", "env.x"]
        )

    def tsconfig(self):
        paths = {"~/*": self.random.sample(["./src/*", "./src/lib/*"], 2)}
        if self.wild:
            paths["alias"] = ["./" + self.path().rpartition(".")[0]]
        return json.dumps(
            {"compilerOptions": {"paths": paths, **self.random.choice([{}, {"baseUrl": "src"}])}}
        )

    def base(self):
        files = {path: self.text(path) for path in [self.path() for _ in range(22)]}
        kept = {f"src/{layer}/keep{suffix}": "" for layer in LAYERS for suffix in (".ts", ".py")}
        return (
            files | kept | {"tsconfig.json": self.tsconfig(), "package.json": '{"dependencies": {"pg": "8"}}'}
        )

    def change(self, files):
        change = {}
        for _ in range(self.random.choice([1, 1, 2, 4])):
            path = self.path()
            lines = files.get(path, "").splitlines(keepends=True)
            self.random.shuffle(lines)
            change |= self.random.choice(
                [{path: self.text(path)}, {path: "".join(lines)}, {path: None}] * 2
                + [{path: f"{files.get(path, '')}{self.line(path)}\n"}] * 3
                + [{"tsconfig.json": self.tsconfig()}]
            )
        return change
