"""Small repositories to generate studies from, and ways to look at the result."""

import json

from driftgate.bundled import EXPERIMENTS
from driftgate.trees.folder import FolderTree
from tests.support.cli import run

PYTHON_RULES = """
[[rule]]
id = "domain-is-pure"
in = ["src/shop/domain/**"]
forbid_imports = ["src/shop/infra/**"]
forbid_packages = ["psycopg"]

[[rule]]
id = "layers"
layers = ["src/shop/web/**", "src/shop/app/**", "src/shop/domain/**"]
"""

PYTHON_SHOP = {
    "driftgate.toml": PYTHON_RULES,
    "pyproject.toml": '[project]\nname = "shop"\n',
    **{f"src/shop/{each}__init__.py": "" for each in ("", "domain/", "app/", "infra/", "web/")},
    "src/shop/domain/money.py": "CENTS = 100\n\n\nclass Money:\n    pass\n",
    "src/shop/domain/tax.py": '"""Tax."""\n\nfrom __future__ import annotations\n\nclass Rate:\n    pass\n',
    "src/shop/domain/order.py": "from shop.domain.money import Money\n\n\nclass Order(Money):\n    pass\n",
    "src/shop/app/checkout.py": "from ..domain.order import Order\n\n\nclass Checkout(Order):\n    pass\n",
    "src/shop/app/refund.py": "import json\n\n\nclass Refund:\n    dump = json.dumps\n",
    "src/shop/infra/db.py": "import os\nfrom psycopg import Connection\n\nURL = os.environ['URL']\n\n\n"
    "class Pool(Connection):\n    pass\n",
    "src/shop/infra/mail.py": "class Mailer:\n    pass\n\n\ndef send():\n    pass\n",
    "src/shop/web/views.py": "from shop.app.checkout import Checkout\n\n\nclass View(Checkout):\n    pass\n",
}


def files_in(folder):
    tree = FolderTree(folder)
    return {path: tree.read(path) for path in tree.paths()}


def service(**more):
    """The bundled TypeScript service, under the rules of the lint-gate study."""
    rules = (EXPERIMENTS / "lint-gate/driftgate.toml").read_bytes()
    return files_in(EXPERIMENTS / "jev-gate/base") | {"driftgate.toml": rules} | more


def generate(folder, repo, *options):
    """The new study's manifest."""
    run("new", folder, "--repo", repo, *options)
    return read_json(folder / "manifest.json")


def labelled(folder):
    """Each item's entry in labels.json, by its id."""
    run("label", folder)
    return {item["id"]: item for item in read_json(folder / "labels.json")["items"]}


def read_json(file):
    return json.loads(file.read_bytes())
