"""Repositories for the benchmarks of `check` and `label`, and dependency-cruiser set up on them."""

import json
import os
import random
import shutil
import time
from functools import cache

from bench.harness import peer
from driftgate.trees.git import git


def commit(folder):
    # git rereads, on every status, any file written in the same second as its index.
    earlier = time.time() - 3600
    for file in folder.rglob("*"):
        os.utime(file, (earlier, earlier))
    git("init", "--quiet", cwd=folder)
    git("add", "--all", cwd=folder)
    git("-c", "gc.auto=0", "commit", "--quiet", "--message", "base", cwd=folder)
    git("gc", "--quiet", cwd=folder)


def copy_sources(source, folder):
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__pycache__"))


def forbid_rule(files, top):
    """No file outside `top` may import from it, so nearly every file must be scanned."""
    return f'[[rule]]\nid = "layer"\nin = ["{files}"]\nexcept = ["{top}/**"]\nforbid_imports = ["{top}/**"]\n'


@cache
def depcruise():
    script = (peer("typescript") / "node_modules/.bin/depcruise").resolve()
    return [peer("node") / "env/bin/node", script]


def configure_depcruise(folder, *rules):
    """Each rule is a pair: its `from` and its `to`."""
    config = {
        "forbidden": [
            {"name": f"rule-{number}", "severity": "error", "from": source, "to": target}
            for number, (source, target) in enumerate(rules)
        ],
        "options": {"tsPreCompilationDeps": True, "skipAnalysisNotInRules": True},
    }
    (folder / ".dependency-cruiser.json").write_text(json.dumps(config))


LAYERS = ("http", "app", "domain", "infra", "shared")
GENERATED_RULES = """
[[rule]]
id = "domain-is-pure"
in = ["src/domain/**"]
forbid_imports = ["src/infra/**"]
forbid_packages = ["pg"]

[[rule]]
id = "layers"
layers = ["src/http/**", "src/app/**", "src/domain/**", "src/shared/**"]

[[rule]]
id = "env-in-infra"
in = ["src/**"]
except = ["src/infra/**"]
forbid_pattern = 'process\\.env'

[[rule]]
id = "acyclic"
in = ["src/**"]
forbid_cycles = true
"""


def generated_path(number, count):
    return f"src/{LAYERS[number * len(LAYERS) // count]}/part{number // 50}/file{number}.ts"


def generated_import(number, count):
    return f"import {{ value{number} }} from '../../{generated_path(number, count)[4:-3]}';\n"


def generated_files(count):
    """A layered tree that keeps GENERATED_RULES. Each file imports up to five later ones."""
    generator, files = random.Random(count), {}
    for number in range(count):
        path = generated_path(number, count)
        later = sorted({generator.randrange(number, count) for _ in range(5)} - {number})
        kept = [n for n in later if not ("domain" in path and "infra" in generated_path(n, count))]
        body = f"export function value{number}(input: number): number {{\n  return input + {number};\n}}\n"
        files[path] = ("".join(generated_import(n, count) for n in kept) + body * 10).encode()
    return files
