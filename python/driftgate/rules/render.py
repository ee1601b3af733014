"""Rules in plain language, for people and for the gates that read them."""

from driftgate.rules.model import (
    EVERYTHING,
    CycleRule,
    FileRule,
    ImportRule,
    LayerRule,
    Modules,
    PatternRule,
    ProseRule,
    RequiredImportRule,
    Rule,
    RuleSet,
    Scope,
    TreeRule,
)


def render_rules(rules: RuleSet) -> str:
    """A heading, then one line for each rule. No line gives a rule's id away."""
    heading = ["Architecture rules for this repository."]
    if rules.extraction:
        heading.append(f"They govern the files that match {rules.extraction.paths}.")
    heading.append("In a path, * stands for any part of a name and ** for any folders.")
    if any(isinstance(rule, ImportRule | LayerRule | CycleRule | RequiredImportRule) for rule in rules.rules):
        heading.append(
            "Every kind of import counts: type-only imports, re-exports and dynamic imports too. "
            "An import whose target cannot be told breaks each rule that it might break."
        )
    return "".join(f"{line}\n" for line in (" ".join(heading), *map(render_rule, rules.rules + rules.prose)))


def render_rule(rule: Rule) -> str:
    files = _files(rule.files)
    match rule:
        case ImportRule():
            route = ", directly or through other files" if rule.transitive else ""
            return f"{files} must not import {_modules(rule.forbidden)}{route}{_exceptions(rule.allowed)}."
        case LayerRule():
            layers = " > ".join(map(str, rule.layers))
            scope = "A file" if files == "Files" else f"Among {files[0].lower()}{files[1:]}, a file"
            return (
                f"The layers, from the top, are {layers}. "
                f"{scope} must not import from a layer above its own{_exceptions(rule.allowed)}."
            )
        case CycleRule():
            return f"{files} must not be part of an import cycle."
        case PatternRule():
            return f"{files} must not have a line that matches /{rule.pattern.source}/, comments included."
        case RequiredImportRule():
            return f"{files} must each import {_modules(rule.required)}."
        case FileRule():
            return f"No file may match {rule.files.include}."
        case TreeRule():
            return f"{rule.demand}."
        case ProseRule():
            return f"{files}: {' '.join(rule.text.split())}"
    raise TypeError(rule)


def _files(scope: Scope) -> str:
    files = "Files" if scope.include == EVERYTHING else f"Files in {scope.include}"
    return f"{files} (but not {scope.exclude})" if scope.exclude else files


def _modules(modules: Modules) -> str:
    parts = [str(modules.paths)] if modules.paths else []
    if modules.packages:
        parts.append(f"the package{'s' * (len(modules.packages) > 1)} {', '.join(modules.packages)}")
    parts += [f"Node's {name} module" for name in modules.builtins]
    return " or ".join(parts)


def _exceptions(allowed: Modules) -> str:
    names = _modules(allowed)
    return f"; importing {names} is allowed" if names else ""
