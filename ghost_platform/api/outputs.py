"""The files that a user asks for: checked before the work starts, and never left half written."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from ghost_platform.errors import InputError
from ghost_platform.providers.discovery import find_matches
from ghost_platform.storage.files import staged


def output_file(out: Path, suffixes: Sequence[str], source: object = None) -> AbstractContextManager[Path]:
    """A path to write at, which replaces `out` if the block ends well. `source` is the match being read."""
    if out.suffix.lower() not in suffixes:
        raise InputError(f"{out} must end in {' or '.join(suffixes)}.")
    if out.exists() and isinstance(source, str | Path):
        inputs = [file for match in find_matches(Path(source)) for file in match.files]
        if any(out.samefile(file) for file in inputs):
            raise InputError(f"{out} is one of the match's own files. Choose another name.")
    out.parent.mkdir(parents=True, exist_ok=True)
    return staged(out, out.parent)
