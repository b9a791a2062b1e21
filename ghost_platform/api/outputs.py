"""The files that a user asks for: checked before the work starts, and never left half written."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ghost_platform.errors import InputError
from ghost_platform.providers.discovery import find_matches
from ghost_platform.storage.files import staged
from ghost_platform.storage.warehouse import MANIFEST


@contextmanager
def output_file(out: Path, suffixes: Sequence[str], source: object = None) -> Iterator[Path]:
    """A path to write at, which replaces `out` if the block ends well. `source` is the match being read."""
    out = out.expanduser()
    if out.suffix.lower() not in suffixes:
        raise InputError(f"{out} must end in {' or '.join(suffixes)}.")
    if out.exists() and _is_match_file(out, source):
        raise InputError(f"{out} is one of a match's own files. Choose another name.")
    for folder in out.resolve().parents:
        if folder.name == "tables" and (folder.parent / MANIFEST).exists():
            raise InputError(f"{out} would become part of the warehouse's tables. Choose another folder.")
    # Missing folders are made last, so that a failure leaves none behind.
    nearest = next(folder for folder in out.absolute().parents if folder.exists())
    with ExitStack() as stack:
        try:
            draft = stack.enter_context(staged(out, nearest))
        except OSError as error:
            raise InputError(f"Cannot write {out} in {nearest}: {error.strerror}.") from error
        yield draft


def _is_match_file(file: Path, source: object) -> bool:
    matches = find_matches(source) if isinstance(source, str | Path) else []
    for other in find_matches(file):
        # Any table that is asked for by name counts as a match, earlier scores too, until it is read.
        with suppress(InputError):
            other.read_info()
            matches.append(other)
    return any(own.exists() and file.samefile(own) for match in matches for own in match.files)
