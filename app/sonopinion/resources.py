"""Where the shipped bundle, migrations and static files are, in a wheel or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parents[1]

SHIPPED_BUNDLE = _ROOT / "models"
MIGRATIONS = _ROOT / "migrations"
STATIC = _ROOT / "static"
