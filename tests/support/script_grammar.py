"""Scripts in which imports stand beside everything that can hide or mimic one."""

from tests.support.grammar import generate

SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cjs")

# fmt: off
_COMMON = {
    "file": ["«head»«top»\n«top»\n«top»\n«top» «top»\n«top»\n«top»"],
    "head": ["", "", "", "#!/usr/bin/env node 'x\n", "/// <reference path='r«n».ts' />\n",
             '// a\n/// <reference types="r«n»" />\n'],
    "_": [" ", " ", " ", " ", " ", " ", "\n", "\t", "\r\n  ", " /* «decoy» */ ", " // «decoy»\n", " // a.\n",
          "/**/", "/*/*/", "\u00a0", " // x\u2028"],
    "decoy": ["x", "import 'no'", 'require("no")', "it's", "`", '"', "${", "<p>", "http://x", "{", ")", "é"],
    "module": ["'m«n»'", '"./m«n»"', "'../a b/año«n»'", r"'\x70g\u{2f}«n»'", '"a//b«n»"', "'a\u3000«n»'"],
    "names": ["{ a }", "{a as b,«_»c,}", "{}", "{ 'x-y' as z }", "{ from }", "{ é«_»}",
              "{ default as from }"],
    "top": ["«statement»", "«statement»", "«statement»", "«import»;", "«import»\n", "«export»;", "«export»\n",
            "\n/** @import {A} from «module» */\nlet d«n»;", "export const e«n» = «expression»;",
            "\n/**\n * See `@import {A} from 'no'`.\n * @import * as b\n * from «module»\n */\nlet d«n»;",
            "\n/** Not import('no').\n * @param {Array<import(«module»).A>} a */\nfunction d«n»(a) {}",
            "export default «expression»;"],
    "import": ["import«_»«module»", "import«module»", "import«_»a«_»from«_»«module»",
               "import«names»from«module»", "import a,«_»«names» from «module»",
               "import«_»*«_»as«_»a from «module»", "import from from «module»",
               "import a, * as b from «module»", "import type from «module»",
               "import a from «module» with { type: 'json' }", "import defer * as a from «module»"],
    "export": ["export«_»*«_»from«_»«module»", "export * as a from «module»",
               "export«_»«names»«_»from «module»", "export * as 'a b' from «module»", "export*from«module»",
               "export { a }", "export {}"],
    "block": ["{}", "{«_»«statement»«_»}", "{ «statement»\n«statement» }"],
    "statement": ["x;", "«call»;", "x =«_»«expression»;", "const c«n» =«_»«expression»\n;",
                  "f(«expression»);", "if (f(«expression»))«_»«regex».test(y);", "if (x) «regex»;",
                  "«block» «regex».exec(y);", "while (')') «regex».test(«expression»);",
                  "if («expression») «block» else «regex».test(x);",
                  "for (const a of«_»«regex».exec(y)) «block»", "for await (a of b) «regex».test(a);",
                  "function f«n»(«parameters») { «statement» return «expression» }",
                  "function f«n»() {}\n/`/;", "try «block» catch («catch») «block»",
                  "class C«n» { import(a) «block»\n require(a) «block» #require() { this.#require('no') } }",
                  "switch (x) { case «expression»: «statement» }", "do «regex».test(x); while (x);",
                  "{ «statement» «binding»; «statement» }", "for (const require of x) «block»",
                  "x = y\n/ 2; «call»; z = y / 3;"],
    "catch": ["e", "e", "require"],
    "binding": ["const require = g()", "let a = f(1, 2), require", "var require", "const { require } = g",
                "const { a: [require] } = g", "const { require: other } = g", "function require() {}",
                "const o = { require }", "const o = [a, require]", "f(require)", "let [, ...require] = g"],
    "parameters": ["", "a", "a, b = «expression»", "require", "a, require", "{ require }", "a = require"],
    "call": ["require(«module»)", "import(«module»)", "require«_»(«_»«module»«_»)", "import(«_»«module», {})",
             "require.resolve(«module»)", "require(`t«n»`)", "import(`./${«expression»}`)", "require(name)",
             "import('./a' + name)", "require?.(«module»)", "module.require(«module»)", "a.require('no')",
             "a?.«_»import('no')", "import.meta.resolve(«module»)", "import.meta.url", "$require('no')",
             "requires('no')", r"requ\u0069re(«module»)", "new require('n')", "import.defer(«module»)",
             "import(«module»).then(f)", "éimport('no')", "require(f(«expression»))"],
    "regex": ["/a/", "/`/", "/'/g", '/["/]/', r"/\/*/", r"/[\]/']/u", "/import 'no'/", "/=/", "/<a>/", "/{/"],
    "string": ["'a'", '"import \'no\'"', r"'it\'s'", r'"\\"', "'//'", '"/*"', "'`'", "'a\\\nb'", "'\u2028'",
               "'}'"],
    "template": ["`a`", "`import 'no'\n'`", "`${«expression»}`", r"`\`\${`",
                 "`$${a.b}//${«_»«expression»}/*`", "tag`${{ a: «expression» }.a}'`"],
    "operand": ["a", "1", "1.", "a.return", "a[0]", "f(«expression»)", "(«expression»)", "a++", "«string»",
                "of", "«template»", "«regex»", "a.if(b)", "«call»", "é", "[«expression»]", "a.in"],
    "expression": ["a", "«operand»", "«call»", "«call»", "«operand»«_»/«_»«operand» / «operand»",
                   "«operand»/2 + «call»/2", "«operand» < «operand»", "a<b>«operand»", "a << «operand»",
                   "(x ?«_»«expression» :«_»«expression»)", "((«parameters») =>«_»(«expression»))",
                   "((«parameters») => «block»)", "(a => /import('no')/)", "(require => «call»)",
                   "typeof«_»«regex»", "!«regex».test(a)", "[...«operand»]",
                   "({ import: «expression», require: 1, export: 2 })", "(function («parameters») «block»)",
                   "({} / «call» / 2)", "a + +«operand»", "(function () {} / «call» / 2)",
                   "({ require(a) «block», b: «expression» })"],
}
_TYPES = {
    "top": ["type T«n» =«_»«type»;", "import e«n» = require(«module»);",
            "export import e«n» = require(«module»)\n", "import type e«n» =«_»require(«module»);",
            "import e«n» = A.B;", "import type «names» from «module»;", "export type «names» from «module»;",
            "export type * as a from «module»;", "declare module 'x' { «import»; «export»; }",
            "interface B«n»<in out T> { v: «type» }",
            "interface I«n» { <T>(a: T): «type»\n <U>(a: '{'): U\n require(id: T): void; import(a): b }"],
    "statement": ["let v«n»:«_»«type» = «expression»;", "function g«n»<T>(require: «type»): A<B> «block»"],
    "type": ["A", "import(«module»).A", "typeof import(«module»)", "A<«type»>", "A<B<«type»>>",
             "{ a: «type» }", "<T>(a: «type») => T", "new <T>(a: T) => «type»", "`a${«type»}`",
             "A<<T>(a: T) => T>", "'</b>'"],
    "operand": ["a!", "f()!", "(a as «type»)", "f<«type»>(a)"],
    "expression": ["(<T,>(a: T) => «operand»)", "(<T extends «type»>(a: T) => «block»)", "a! / «call» / 2"],
}
_CASTS = {"expression": ["<any>«operand»", "(<T>(a: T) => «operand»)"]}
_JSX = {
    "expression": ["«element»", "«element»", "(«_»«element»«_»)", "a &&«_»«element»", "(() => «element»)"],
    "statement": ["if (a) «element»;", "function r«n»() { return«element» }"],
    "element": ["<a/>", "<p«attributes»>«children»</p>", "<>«children»«children»</>", "<A.B«attributes» />",
                "< a-b«attributes»«attributes» >«children»«children»</ a-b >", "<T>(a)</T>"],
    "attributes": ["", " a='«decoy-text»\"'", ' a="\\"', " a={«expression»}", " {...«operand»}",
                   " a=<b>'</b>", "«_»a:b", ' a="\n>"'],
    "children": ["a", "«decoy-text»", "it's «element»", "{«expression»}", "{/* «decoy» */}",
                 "\n«element»\n`"],
    "decoy-text": ["a", "see http://x.test", 'copied from "no"', 'import "no"', 'require("no")', "/*", "`"],
}
_TYPED_JSX = {"element": ["<A<«type»>«attributes»>«children»</A>"]}
# fmt: on

_PARTS = {".ts": (_TYPES, _CASTS), ".mts": (_TYPES,), ".tsx": (_TYPES, _JSX, _TYPED_JSX)}


def generated_script(random):
    """A file's name and text. Most are valid."""
    suffix = random.choice(SUFFIXES)
    grammar = {}
    for part in (_COMMON, *_PARTS.get(suffix, (_JSX,))):
        for rule, choices in part.items():
            grammar[rule] = grammar.get(rule, []) + choices
    return f"a{suffix}", generate(grammar, "file", random, depth=random.randint(4, 9))
