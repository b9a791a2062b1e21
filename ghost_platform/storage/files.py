"""Writing files and folders so that a reader finds the old one or the new one, even after a crash."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

ABANDONED_AFTER_SECONDS = 24 * 3600


@contextmanager
def staged(target: Path, staging: Path) -> Iterator[Path]:
    """Give a path to write a file or folder at, which becomes `target` if the block ends well.

    A file replaces the one before it; a folder must be new. `staging` is on the file system of `target`.
    """
    try:
        scratch = tempfile.TemporaryDirectory(dir=staging)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    with scratch as folder:
        draft = Path(folder) / target.name
        yield draft
        for path in [*draft.rglob("*"), draft]:
            _flush(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(target)
        _flush(target.parent)


def remove_abandoned(folder: Path, keep: Path | None = None) -> None:
    """Delete the subfolders that have been left alone for so long that no run can still be using them."""
    for path in folder.glob("*/"):
        with suppress(FileNotFoundError):  # Its owner, or another sweep, got there first.
            if path != keep and time.time() - path.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(path)


def _flush(path: Path) -> None:
    # Without this, a power cut can leave the new name on an empty file.
    if os.name == "nt" and path.is_dir():
        return  # Windows cannot open a folder, and flushes only a file that is open for writing.
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
