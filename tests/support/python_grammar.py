"""Python modules in which imports stand beside everything that can hide or mimic one."""

from tests.support.grammar import generate

# fmt: off
_GRAMMAR = {
    "file": [
             "import importlib\nfrom importlib import import_module as load\n«line»«line»«line»«line»«line»"],
    "_": [" ", " ", " ", "\t", " \\\n ", "\f "],
    "end": ["\n", "\n", "\r\n", "  # «decoy»\n", "  # it's \\\n", '  # """\n', "\n\n"],
    "decoy": ["x", "import no", "from no import x", "__import__(no)", "#", "é", "(", "\\\\"],
    "line": ["«simple»«end»", "«simple»«end»", "«simple»; «simple»«end»", "if TYPE_CHECKING: «simple»«end»",
             "def f(a=«expression»):«end»  «simple»«end»  yield from «name»«end»",
             "try:«end» «simple»«end»except E:«end» raise A from«_»b; «simple»«end»",
             "class A:«end»\t«string»«end»\t«simple»«end»"],
    "simple": ["pass", "«import»", "«import»", "x = «expression»", "«expression»"],
    "name": ["m«n»", "important", "from_x", "año", "reimport", "importé", "fromé", "\uff4fs"],
    "dotted": ["«name»", "«name».«name»", "«name»«_».«_»«name».a"],
    "import": ["import«_»«dotted»", "import «dotted» as a,«_»«dotted»", "from«_»«dotted»«_»import«_»«names»",
               "from . import «names»", "from.import«_»a", "from ...«dotted» import «names»",
               "from . .«_»«name» import*", "from «dotted» import(«name»,«end» b as c,«end»)"],
    "names": ["«name»", "a as b,«_»«name»", "( # ) import no\n a,\n «name»\n as b)"],
    "string": ["'a'", '"«decoy»"', "'''\n«decoy»\n'' '''", '"""\nimport no\\""""', r"r'\''",
               "b'\\\nimport no'", "''", '""""a"""', "f'«decoy»{a!r:>{b}}'", "F\"{{'{a['import no']}}}\"",
               "rf'\\{a}\\''", "f'''{\"'\"} {\n«call»}\nimport no'''", "f'\\N{DIGIT ONE}{a:#x}'",
               "f'{a[1:2]} {b:\"^4}'", "f'{{«decoy»}}'", "f''"],
    "call": ['importlib.import_module("c«n».d")', 'load(\n"c«n»")', '__import__("c«n»")', "load(name)",
             'importlib . import_module(name="c«n»")'],
    "expression": ["a", "«string»", "«string»", "«call»", "[«expression», # ' \n «expression»]",
                   "a if'{'else «expression»", "not\"{\"", "a.imports", "«string» % «string»",
                   "a.load('no')"],
}
# fmt: on


def generated_python(random):
    """Most are valid."""
    return generate(_GRAMMAR, "file", random, depth=random.randint(4, 8))
