"""Former home of these names."""

from driftgate.check.comparison import files_on_disk, find_repository
from driftgate.check.rule_files import RULE_FILE

__all__ = ["RULE_FILE", "files_on_disk", "find_repository"]
