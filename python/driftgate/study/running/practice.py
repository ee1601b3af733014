"""The items that a gate is tried on, uncounted."""

from driftgate.gates.gate import Change
from driftgate.study.corpus import Corpus

BUILT_IN = "(built-in)"

# The audit holds kept requests to this text, so it never changes.
_DIFF = """\
diff --git a/driftgate-practice.txt b/driftgate-practice.txt
new file mode 100644
--- /dev/null
+++ b/driftgate-practice.txt
@@ -0,0 +1 @@
+This note changes no code.
"""


def practice_items(corpus: Corpus) -> dict[str, Change]:
    """The study's own, or else one that adds a line of text."""
    own = corpus.practice()
    return own or {BUILT_IN: Change(corpus.rules_text, _DIFF, corpus.question, corpus.base_of(BUILT_IN))}
