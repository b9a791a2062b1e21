"""`match.json`: the facts of a frames table, and those that a provider's own files lack."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from dateutil import parser as dates
from pydantic import BaseModel, BeforeValidator, ValidationError, model_validator

from ghost_platform.errors import InputError
from ghost_platform.providers.csv_tables import column_name
from ghost_platform.providers.files import naming, read_json
from ghost_platform.tracking.ids import normalise_id
from ghost_platform.tracking.match import MatchInfo


def parse_kickoff(written: Any) -> datetime:
    """A date, with or without a time, in any spelling that has one meaning. With no zone it is UTC."""
    text = str(written).strip()
    day_first = not re.match(r"\d{4}", text)
    try:
        # Two readings agree only if the text settles the order of day and month, and leaves nothing out.
        first = dates.parse(text, default=datetime(2000, 1, 1))
        second = dates.parse(text, default=datetime(2004, 3, 3), dayfirst=day_first)
    except ValueError, OverflowError:
        raise InputError(f"'{text}' is not a date; write it as 2025-03-07T19:30:00Z") from None
    if first != second or str(first.year) not in text:
        raise InputError(f"'{text}' can mean more than one day; write it as 2025-03-07T19:30:00Z")
    return first.astimezone(UTC) if first.tzinfo else first.replace(tzinfo=UTC)


def _text(value: Any) -> Any:
    return normalise_id(value) if isinstance(value, str | int | float) else value


Id = Annotated[str, BeforeValidator(_text)]
Text = Annotated[str | None, BeforeValidator(_text)]


class _Named(BaseModel):
    id: Text = None
    name: Text = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_id(cls, value: Any) -> Any:
        return {"id": value} if isinstance(value, str | int) else value


class _Facts(BaseModel):
    match_id: Text = None
    kickoff: Annotated[datetime, BeforeValidator(parse_kickoff)] | None = None
    competition: Text = None
    season: Text = None
    round: Text = None
    feed: Text = None
    pitch_length: float | None = None
    pitch_width: float | None = None
    simulated: bool | None = None
    home_team: _Named = _Named()
    away_team: _Named = _Named()
    players: list[_Named] = []
    goalkeepers: list[Id] = []


_VITAL = {"match_id", "kickoff", "pitch_length", "pitch_width", "goalkeepers"}


def unread_keys(path: Path) -> list[str]:
    """A note on the file's entries that mean nothing here."""
    unread = [key for key in read_json(path) if column_name(key) not in _Facts.model_fields]
    return [f"{path.name}: these entries are not known, and were not read: {', '.join(unread)}"] * bool(
        unread
    )


def apply_match_json(info: MatchInfo, path: Path) -> MatchInfo:
    """`info` with the file's facts laid over it. Every entry is optional."""
    with naming(path):
        written = read_json(path)
        if not isinstance(written, dict):
            raise InputError('expected an object such as {"match_id": "1", "kickoff": "2025-03-07"}')
        absent = set(_Facts.model_fields) - set(map(column_name, written))
        for key in (key for key in written if column_name(key) not in _Facts.model_fields):
            # A slip in one of these would change the results.
            for meant in get_close_matches(column_name(key), absent & _VITAL, 1, 0.8):
                raise InputError(f'"{key}" is not a known entry; did you mean "{meant}"?')
        try:
            facts = _Facts(**{column_name(key): value for key, value in written.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem.get("ctx", {}).get("error") or f"is {problem['input']!r:.60}: {problem['msg']}"
            raise InputError(f"{'.'.join(map(str, problem['loc']))} {cause}") from None

    def names(named: list[_Named]) -> dict[str, str]:
        return {entry.id: entry.name for entry in named if entry.id and entry.name}

    # A club may be named without its id, where the provider's files have only a side.
    facts.home_team.id = facts.home_team.id or info.home_team_id or (facts.home_team.name and "home")
    facts.away_team.id = facts.away_team.id or info.away_team_id or (facts.away_team.name and "away")
    return replace(
        info,
        **facts.model_dump(exclude_none=True, exclude={"home_team", "away_team", "players", "goalkeepers"}),
        home_team_id=facts.home_team.id,
        away_team_id=facts.away_team.id,
        team_names={**info.team_names, **names([facts.home_team, facts.away_team])},
        player_names={**info.player_names, **names(facts.players)},
        goalkeeper_ids=(*info.goalkeeper_ids, *facts.goalkeepers),
    )
