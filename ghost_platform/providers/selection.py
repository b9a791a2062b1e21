"""Pick competitions and seasons, by name or id."""

import re
from collections.abc import Iterable, Sequence

from ghost_platform.errors import InputError
from ghost_platform.tracking.match import MatchInfo

Choice = str | int | Sequence[str | int] | None
_MOST_LISTED = 30


def select[Item](
    described: Iterable[tuple[Item, MatchInfo]], competition: Choice, season: Choice
) -> list[Item]:
    """The items of any of the competitions and any of the seasons. An empty choice takes all."""
    competitions, seasons = _keys(competition), _keys(season)
    chosen, offered = [], set()
    for item, info in described:
        offered.add(f"{_label(info.competition, info.competition_id)} {_label(info.season, info.season_id)}")
        of_competition = not competitions or competitions & _keys([info.competition, info.competition_id])
        if of_competition and (not seasons or seasons & _keys([info.season, info.season_id])):
            chosen.append(item)
    if offered and not chosen:
        more = "; ..." * (len(offered) > _MOST_LISTED)
        listing = "; ".join(sorted(offered)[:_MOST_LISTED])
        raise InputError(f"No match is of that competition and season. There are: {listing}{more}")
    return chosen


def _keys(choice: Choice | list[str | None]) -> set[str]:
    """Spellings that mean the same are one key, such as "2015/2016" and "2015-16"."""
    values = [choice] if choice is None or isinstance(choice, str | int) else choice
    texts = (str(value).strip().casefold() for value in values if value is not None)
    return {re.sub(r"[\W_]", "", re.sub(r"^(\d{4})\W(?:\d\d)?(\d\d)$", r"\1to\2", text)) for text in texts}


def _label(name: str | None, number: str | None) -> str:
    return (name or "unnamed") + (f" ({number})" if number else "")
