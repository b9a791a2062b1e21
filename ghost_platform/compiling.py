"""numba refuses to import cached functions if it has nowhere to write, as in a read-only container."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path


def ensure_a_cache() -> None:
    """Where neither the package nor the home folder can be written, compile into a folder for this run."""
    usual = Path(__file__).parent, os.path.expanduser("~")  # noqa: PTH111 - Path's raises with no home
    if os.environ.get("NUMBA_CACHE_DIR") or any(os.access(folder, os.W_OK) for folder in usual):
        return
    # A new private folder: numba would run whatever another user left in a shared one.
    os.environ["NUMBA_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="ghost-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()
