"""Vue, Svelte and Astro files."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftgate.errors import SourceError
from tests.support.languages import scan


def imports(name, code):
    return [f"{found}:{found.line}" for found in scan(name, code.encode(), "language")]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        ("a.vue", "<template>it's</template>\n<script>\nimport 'a'\n</script>", ["a:3"]),
        ("a.vue", "<script>import 'a'</script>\n<script setup>import 'b'</script >", ["a:1", "b:2"]),
        ("a.vue", '<script lang="ts" generic="T extends A<B>">\nx = <T>y; import "a"</script>', ["a:2"]),
        ("a.vue", "<script lang=tsx>x = <p>it's</p>; import 'a'</script>", ["a:1"]),
        ("a.vue", '<script src="@/a.ts" />\n<script src="https://x.test/b.js"></script>', ["@/a.ts:1"]),
        ("a.vue", "<!-- <script>import 'a'</script> -->\n<script>// import 'b'\n</script>", []),
        ("a.vue", "<p>Files to import (optional). We require (some).</p><script-list/>", []),
        ("a.vue", "<p title=\"<!--\"/><script>import 'a'</script><!-- -->", ["a:1"]),
        ("a.vue", "<template><img :src=\"require('./a.png')\"></template>", ["./a.png:1"]),
        ("a.svelte", "<script module>import 'a'</script>\n{#await import('b')}{/await}", ["a:1", "b:2"]),
        ("a.svelte", "{#await import (name)}{import('./' + name)}", ["<computed>:1", "<computed>:1"]),
        ("a.svelte", '{@html `<script>`}<script type="application/ld+json">it\'s</script>', []),
        ("a.astro", "\ufeff---\nimport 'a'\n// ---\nimport 'b'\n---\n<p>it's</p>", ["a:2", "b:4"]),
        ("a.astro", "<p>---</p>\n<script define:vars={{ a }}>import 'a'</script>", ["a:2"]),
        ("a.astro", "<script set:html={`() => { a('b') }`} x={import('a')}></script>", ["a:1"]),
        ("a.astro", '<script src="../a.ts"></script><script src="/b.js"></script>', ["../a.ts:1"]),
    ],
)
def test_the_imports_and_their_lines(name, code, expected, line_end):
    assert imports(name, code.replace("\n", line_end)) == expected


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("a.vue", "\n<script>import 'a'", "a.vue:2: unterminated <script>"),
        ("a.vue", "\n<script setup", "a.vue:2: unterminated <script> tag"),
        ("a.vue", "\n<script>\n'a\n</script>", "a.vue:3: unterminated string"),
        ("a.vue", "<!-- <script>import 'a'</script>", "a.vue:1: unterminated comment"),
        ("a.vue", "<script lang='coffee'>require 'a'</script>", "not JavaScript or TypeScript"),
        ("a.astro", "---\nimport 'a'", "a.astro:1: unterminated frontmatter"),
    ],
)
def test_what_could_hide_an_import_is_refused(name, code, message):
    with pytest.raises(SourceError, match=message):
        imports(name, code)


PIECES = ["<script", "</script>", ">", "/>", "<!--", "-->", "---", "import(", "require", *"'\"`{}= \n\\é"]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.sampled_from(["a.vue", "a.astro"]), st.lists(st.sampled_from(PIECES), max_size=20))
def test_any_markup_after_a_script_keeps_its_import_or_is_refused(name, pieces):
    try:
        found = imports(name, "<script>import 'a'</script>" + "".join(pieces))
    except SourceError as error:
        found = ["a:1"] if error.path == name else []
    assert found[0] == "a:1"
