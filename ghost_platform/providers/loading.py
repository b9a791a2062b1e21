"""`load_match`: one match from wherever the user has it."""

import os
from typing import TYPE_CHECKING

from ghost_platform.errors import InputError
from ghost_platform.providers.discovery import require_matches
from ghost_platform.tracking.match import Match

if TYPE_CHECKING:
    from kloppy.domain import Dataset


def load_match(source: "str | os.PathLike[str] | Match | Dataset") -> Match:
    """Read and validate one match.

    Args:
        source: A match's folder or zip archive, in any provider's format; any one of its files, in a folder
            that holds several matches; or a kloppy dataset, of tracking or of StatsBomb's events.
            A `Match` is returned as it is.

    Raises:
        InputError: With the file and the cause, if the match cannot be used as it is.
    """
    if isinstance(source, Match):
        return source
    if not isinstance(source, str | os.PathLike):
        from ghost_platform.providers.via_kloppy.datasets import match_from_dataset

        return match_from_dataset(source)
    found = require_matches(os.fspath(source))
    if len(found) > 1:
        for broken in (match for match in found if match.problem):
            raise InputError(broken.problem)
        names = ", ".join(match.name for match in found[:4]) + ", ..." * (len(found) > 4)
        raise InputError(f"{source}: holds {len(found)} matches ({names}); give the folder or a file of one")
    return found[0].load()
