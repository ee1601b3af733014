"""Where driftgate keeps what it can work out again."""

import os
import sys


def cache_folder() -> str:
    """The user's cache folder for driftgate. It may not exist yet."""
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    caches = os.environ.get("XDG_CACHE_HOME", "")
    # A relative path would lead into the repository, and the XDG specification says to ignore one.
    caches = caches if os.path.isabs(caches) else os.path.expanduser(usual)
    return os.environ.get("DRIFTGATE_CACHE") or os.path.join(caches, "driftgate")
