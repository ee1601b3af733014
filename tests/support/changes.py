"""Small changes, as a gate receives them."""

from driftgate.gates.gate import Change
from driftgate.trees.changed import ChangedTree
from driftgate.trees.diff_writer import write_diff
from driftgate.trees.memory import MemoryTree
from driftgate.trees.paths import decode_path

RULES = "src/domain must not import src/infra.\n"
SERVICE = {
    "package.json": '{"name": "shop", "type": "module"}\n',
    "src/domain/order.ts": "export const total = 1;\n",
    "src/infra/db.ts": "export const db = {};\n",
}
DRIFT = {"src/domain/leak.ts": 'import { db } from "../infra/db";\nexport const leak = db;\n'}
CLEAN = {"src/domain/order.ts": "export const total = 2;\n"}


def _encoded(files):
    return {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}


def change_of(edits, base=SERVICE, *, links=None, renames=None):
    """`edits` gives new contents, or None to delete; or it is a diff. `links` are in the base."""
    tree = MemoryTree(_encoded(base), links)
    if not isinstance(edits, str):
        edits = decode_path(write_diff(ChangedTree.of(tree, _encoded(edits), renames)))
    return Change(RULES, edits, {}, tree)


def new_link(path, target):
    """The diff that adds a symbolic link."""
    header = f"diff --git a/{path} b/{path}\nnew file mode 120000\n--- /dev/null\n+++ b/{path}\n"
    return f"{header}@@ -0,0 +1 @@\n+{target}\n\\ No newline at end of file\n"
