import pytest

from driftgate.compat.rule_files import load_rules
from driftgate.gates.baselines import predict

RULES = load_rules(
    rb"""
    [[rule]]
    id = "pure"
    in = ["src/domain/**", "lib/shop/domain/**"]
    except = ["**/*.test.ts"]
    forbid_imports = ["src/infra/**", "lib/shop/infra/**"]
    allow_imports = ["src/infra/index.ts"]
    forbid_packages = ["pg", "fs", "django.db"]
    transitive = true

    [[rule]]
    id = "layers"
    layers = ["src/http/**", "src/app/**"]

    [[rule]]
    id = "env"
    in = ["src/app/**"]
    forbid_pattern = 'process\.env'
    """,
    "driftgate.toml",
)
SCRIPT, PYTHON = "src/domain/a.ts", "lib/shop/domain/a.py"


@pytest.mark.parametrize(
    ("path", "line", "label"),
    [
        (SCRIPT, "import { db } from '../infra/db';", "RED"),
        (SCRIPT, '} from "../domain/../infra/db.js";', "RED"),
        (SCRIPT, "export * from '@/infra/db';", "RED"),
        (SCRIPT, "const db = require('src/infra/db');", "RED"),
        (SCRIPT, "import(`../infra/${name}`);", "RED"),
        (SCRIPT, "import 'pg/lib/client';", "RED"),
        (SCRIPT, "import fs from 'node:fs';", "RED"),
        (SCRIPT, "import { db } from '../infra';", "GREEN"),
        (SCRIPT, "import { db } from '../infra/index.js';", "GREEN"),
        (SCRIPT, "import { db } from './infra/db';", "GREEN"),
        (SCRIPT, "import 'pg-format';", "GREEN"),
        (SCRIPT, "// import 'pg';", "GREEN"),
        ("src/domain/a.test.ts", "import 'pg';", "GREEN"),
        ("src/app/a.ts", "import '../http/routes';", "RED"),
        ("src/http/a.ts", "import '../app/orders';", "GREEN"),
        ("src/app/a.ts", "// process.env", "RED"),
        ("src/http/a.ts", "process.env.PORT", "GREEN"),
        (PYTHON, "import os, shop.infra.db as db", "RED"),
        (PYTHON, "    from shop import domain, infra", "RED"),
        (PYTHON, "from ..infra.db import (", "RED"),
        (PYTHON, "from .. import infra", "RED"),
        (PYTHON, "from django import db", "RED"),
        (PYTHON, 'import_module(f"shop.infra.{name}")', "RED"),
        (PYTHON, "from django import forms", "GREEN"),
        (PYTHON, "from .infra import db", "GREEN"),
        (PYTHON, "# import shop.infra", "GREEN"),
    ],
)
def test_the_linter_applies_the_studys_rules_to_an_added_line(path, line, label):
    diff = f"--- a/{path}\n+++ b/{path}\n@@ -1,2 +1,2 @@\n import 'pg'\n-import 'pg'\n+{line}\n"
    assert predict("derived-lint", diff, RULES) == label
