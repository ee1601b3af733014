import pytest

from driftgate.errors import InputError
from driftgate.gates.baselines import predict


def adding(path, line):
    return f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1 +1,2 @@\n x\n+{line}\n"


@pytest.mark.parametrize(
    ("path", "line", "grep", "lint"),
    [
        ("src/domain/a.ts", "import { x } from '../app/x.js';", "RED", "RED"),
        ("src/domain/a.ts", "} from '../config';", "RED", "RED"),
        ("src/domain/a.ts", "import '../infra/db/pool.js';", "RED", "RED"),
        ("src/domain/a.ts", "await import( `../infra/${name}` );", "RED", "RED"),
        ("src/domain/a.ts", "import { x } from '../application/x.js';", "RED", "GREEN"),
        ("src/domain/tax/a.ts", "import { x } from '../config.js';", "RED", "GREEN"),
        ("src/domain/a.ts", "const x = require('../infra/x.js');", "RED", "GREEN"),
        ("src/domain/a.ts", 'import type { Pool } from "pg";', "GREEN", "RED"),
        ("src/domain/a.ts", "import x from 'pg/lib/x';", "GREEN", "GREEN"),
        ("src/domain/a.ts", "  // import { x } from '../app/x.js';", "GREEN", "GREEN"),
        ("src/domain/a.ts", "let rate; // comes from 'pg'", "RED", "RED"),
        ("src/domain/a.ts", " * reads process.env", "GREEN", "RED"),
        ("src/domain/a.tsx", "process.env.X", "RED", "GREEN"),
        ("src/app/a.ts", "export * from 'pg';", "RED", "RED"),
        ("src/app/a.ts", "import { x } from '../infra/index.js';", "RED", "GREEN"),
        ("src/app/a.ts", "import { x } from '../infra/db/pool.js';", "RED", "RED"),
        ("src/app/a.ts", "import(`../infra/db/${name}`)", "RED", "RED"),
        ("src/app/a.ts", "import { x } from '../config/index.js';", "RED", "GREEN"),
        ("src/infra/a.ts", "import { Pool } from 'pg';", "RED", "GREEN"),
        ("src/infra/a.ts", "/* process.env.PORT */", "GREEN", "RED"),
        ("src/config/a.ts", "process.env.PORT ?? process.env.SMTP_HOST", "RED", "GREEN"),
        ("src/config/a.ts", "process.env.PORT ?? process.env.PORTAL", "RED", "RED"),
        ("src/config/a.ts", "// process.env[name]", "GREEN", "RED"),
        ("src/config/a.ts", "const { KEY } = process.env; process.env?.KEY", "RED", "GREEN"),
        ("src/main.ts", "process.env.KEY", "RED", "GREEN"),
        ("test/a.ts", "import 'pg'; process.env.KEY", "GREEN", "GREEN"),
    ],
)
def test_the_registered_baselines_judge_an_added_line_as_described(path, line, grep, lint):
    assert predict("heuristic-grep", adding(path, line), None) == grep
    assert predict("heuristic-lint", adding(path, line), None) == lint


@pytest.mark.parametrize("builtin", ["heuristic-grep", "heuristic-lint"])
def test_only_added_lines_count_each_for_its_own_file(builtin):
    removal = "--- a/src/domain/a.ts\n+++ b/src/domain/a.ts\n@@ -1,2 +1 @@\n import 'pg';\n-import 'pg';\n"
    assert predict(builtin, removal + adding("test/a.ts", "import 'pg';"), None) == "GREEN"
    assert predict(builtin, removal + adding("src/app/a.ts", "import 'pg';"), None) == "RED"


def test_an_unknown_baseline_is_refused():
    with pytest.raises(InputError, match="heuristic-lint"):
        predict("eslint", "", None)
