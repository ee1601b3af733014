"""Seeded imports to add to a repository's files. They are chosen without looking at any rule's paths."""

import json
import posixpath
import re
from collections import defaultdict
from typing import NamedTuple

SCRIPTS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs")
_SPECIFIER = re.compile(r"""^(?:import|export|\}).*?\bfrom ["']([^"'.][^"']*)["']""", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:def |class )?([A-Za-z_]\w*)(?=\(| =|:)", re.MULTILINE)
_PYTHON_FORMS = (
    *["{}"] * 5,
    "def planted():\n    {}",
    "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    {}",
)
_SCRIPT_FORMS = (
    *['import {{ {name} as planted }} from "{}";'] * 4,
    'import * as planted from "{}";',
    'export {{ {name} as planted }} from "{}";',
    'import("{}");',
    'new URL("{}", import.meta.url);',
    'require("{}");',
)
_TYPE_FORM = 'import type {{ {name} as Planted }} from "{}";'


class Plant(NamedTuple):
    path: str
    code: str
    """Lines to append. The import is on the last."""
    specifier: str


def _by_area(random, paths, depth):
    """A folder first, so that a large one does not take every plant."""
    areas = defaultdict(list)
    for path in paths:
        areas[tuple(path.split("/")[:-1][:depth])].append(path)
    return random.choice(areas[random.choice(sorted(areas))])


def python_plants(random, read, paths, count):
    modules = {path: _dotted(path, paths) for path in paths if path.endswith(".py")}
    modules = {
        path: name for path, name in modules.items() if re.fullmatch(r"[A-Za-z_][\w]*(\.[A-Za-z_]\w*)*", name)
    }
    for _ in range(count):
        path, target = (_by_area(random, sorted(modules), random.randint(2, 6)) for _ in range(2))
        name = random.choice(["json", "yaml", "requests"]) if random.random() < 0.08 else modules[target]
        parent, _, last = name.rpartition(".")
        names = sorted(set(_DEFINITION.findall(read(target))) - {"else", "try", "finally", "except"}) or [
            "missing"
        ]
        choices = [f"import {name}", *[f"from {name} import {random.choice(names)}"] * 2]
        choices += [f"from {parent} import {last}"] * bool(parent)
        home = modules[path] if path.endswith("__init__.py") else modules[path].rpartition(".")[0]
        if home.partition(".")[0] == name.partition(".")[0]:
            steps = posixpath.relpath(name.replace(".", "/"), home.replace(".", "/")).split("/")
            relative = "." * (1 + steps.count("..")) + ".".join(
                each for each in steps if each not in ("..", ".")
            )
            choices.append(f"from {relative} import {random.choice(names)}")
        yield Plant(path, random.choice(_PYTHON_FORMS).format(random.choice(choices)), name)


def _dotted(path, paths):
    """The name of a file, from the outermost folder above it that is a package. Empty if there is none."""
    parts = path.removesuffix(".py").split("/")
    starts = [at for at in range(len(parts) - 1) if "/".join([*parts[: at + 1], "__init__.py"]) in paths]
    return ".".join(parts[starts[0] :]).removesuffix(".__init__") if starts else ""


def script_plants(random, read, paths, count, others, extra):
    """`others` are files further away. `extra` are specifiers and names that the configuration spells out."""
    scripts = sorted(path for path in paths if path.endswith(SCRIPTS) and not path.endswith(".d.ts"))
    by_package = defaultdict(set)
    for specifier in {found for path in scripts for found in _SPECIFIER.findall(read(path))}:
        by_package["/".join(specifier.split("/")[: 3 if specifier.startswith("@/") else 2])].add(specifier)
    packages = [sorted(by_package[name]) for name in sorted(by_package)] + [["fs"], ["node:fs"], ["punycode"]]
    far = sorted(path for path in others if path.endswith(SCRIPTS) and not path.endswith(".d.ts")) or scripts
    specifiers, names = extra
    for _ in range(count):
        path, roll = _by_area(random, scripts, random.randint(1, 6)), random.random()
        if roll < 0.15 and specifiers:
            specifier = random.choice(specifiers) + random.choice(["", "", "/deep"])
        elif roll < 0.4:
            specifier = random.choice(random.choice(packages))
        else:
            target = _by_area(
                random,
                [each for each in (far if roll > 0.93 else scripts) if each != path],
                random.randint(1, 6),
            )
            specifier = posixpath.relpath(re.sub(r"\.tsx?$", "", target), posixpath.dirname(path) or ".")
            specifier = specifier if specifier.startswith("../") else f"./{specifier}"
        forms = _SCRIPT_FORMS + (_TYPE_FORM,) * 2 * path.endswith((".ts", ".tsx"))
        form = _SCRIPT_FORMS[-1] if path.endswith(".cjs") else random.choice(forms)
        yield Plant(path, form.format(specifier, name=random.choice(["value", *names])), specifier)


def spelled_out(tables):
    """Packages and imported names that rules mention, which a random choice would hardly ever hit."""
    lists = [table.get(key, {}) for table in tables for key in ("forbid_names", "only_names")]
    text = json.dumps(
        [[table.get("forbid_specifiers") for table in tables], [each.get("specifier") for each in lists]]
    )
    words = {each.rstrip("/") for each in re.findall(r'(?<=["^])@?[a-z][\w/-]+', text)} - {"re", "node"}
    names = re.findall(r"\w+", json.dumps([each["names"] for each in lists if "specifier" in each]))
    return sorted(words), sorted(set(names))
