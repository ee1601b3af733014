"""Scanning and resolving by dialect: `language` for driftgate's own reading, `bce` for bce's."""

from driftgate.compat.bce.languages import bce_languages
from driftgate.languages import LANGUAGES, language_of
from driftgate.languages.files import Files
from driftgate.languages.language import Settings


def scan(path, source, dialect="language", has_tsconfig=False):
    if dialect == "language":
        return language_of(path).scan(path, source)
    name = "python" if path.endswith(".py") else "typescript"
    [language] = bce_languages(name, "tsconfig.json" if has_tsconfig else None, (), bool)
    return language.scan(path, source)


class _EveryLanguage:
    def __init__(self, tree, settings):
        files = Files(tree)
        self._resolvers = {language: language.resolver(files, settings) for language in LANGUAGES}

    def resolve(self, importer, imp):
        return self._resolvers[language_of(importer)].resolve(importer, imp)


def language_resolver(tree, **settings):
    return _EveryLanguage(tree, Settings(**settings))


def bce_script_resolver(tree, tsconfig):
    return bce_languages("typescript", tsconfig, (), bool)[0].resolver(Files(tree), Settings())


def bce_python_resolver(tree, roots, scanned):
    return bce_languages("python", None, roots, scanned.__contains__)[0].resolver(Files(tree), Settings())


def reached(tree, importer, code, **settings):
    """The targets of every import in some code."""
    resolver = language_resolver(tree, **settings)
    return [target for imp in scan(importer, code.encode()) for target in resolver.resolve(importer, imp)]


def spelled(targets):
    """Each target as `kind:name`, with a `?` after a guess."""
    return [f"{target.kind}:{target.name}{'?' * target.is_guess}" for target in targets]
