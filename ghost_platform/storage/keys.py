"""Keys that name a piece of work by what it is made from: content and settings."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path


def digest(*inputs: object) -> str:
    """A short key for any values that JSON can hold."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:16]


def content_key(files: Iterable[Path]) -> str:
    """A key for the bytes of some files, wherever they are and whenever they were written."""
    hashes = []
    for path in sorted(files):
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(hashes)


def folder_key(folder: Path) -> str:
    """A key for the files under a folder, less what Python and file browsers leave there."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and "__pycache__" not in path.parts)
    return content_key(files)


def listing_key(files: Iterable[Path]) -> str:
    """A key that changes whenever one of the files is written to, found without reading them."""
    states = [(str(path), path.stat()) for path in sorted(files)]
    # Copying tools can keep the size and the modification time, but not the change time.
    return digest([(name, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for name, state in states])
