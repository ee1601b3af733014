"""Where the schemas and the bundled experiments are: inside a wheel, or at the top of a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).parent
IS_CHECKOUT = not (PACKAGE / "schemas").is_dir()
_ROOT = PACKAGE.parents[1] if IS_CHECKOUT else PACKAGE

SCHEMAS = _ROOT / "schemas"
EXPERIMENTS = _ROOT / "experiments"
