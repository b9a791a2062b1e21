"""StatsBomb's matches files, each of which lists a season."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from ghost_platform.providers.files import naming, on_disk, read_json
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.native.feeds import required_id
from ghost_platform.tracking.ids import normalise_id
from ghost_platform.tracking.match import MatchInfo


def listed_matches(path: Path) -> Mapping[str, Any]:
    """The file's entries by match id. It is parsed once for all its matches, and again if it changes."""
    with naming(path):
        state = on_disk(path).stat()
        return _entries(path, state.st_size, state.st_mtime_ns, state.st_ctime_ns)


@lru_cache(maxsize=256)
def _entries(path: Path, *_state: int) -> Mapping[str, Any]:
    content = read_json(path)
    entries = content if isinstance(content, list) else [content]
    return {required_id(entry["match_id"]): entry for entry in entries}


def listed_info(path: Path, match_id: str) -> MatchInfo:
    with naming(path):
        entry = listed_matches(path)[match_id]
        competition, season = entry.get("competition") or {}, entry.get("season") or {}
        teams = {
            required_id(entry[side][f"{side}_id"]): entry[side][f"{side}_name"]
            for side in ("home_team", "away_team")
        }
        home, away = teams
        day = entry.get("match_date")
        return MatchInfo(
            match_id=match_id,
            kickoff=parse_kickoff(f"{day} {entry.get('kick_off') or ''}") if day else None,
            competition=competition.get("competition_name"),
            competition_id=normalise_id(competition.get("competition_id")),
            season=normalise_id(season.get("season_name")),
            season_id=normalise_id(season.get("season_id")),
            round=normalise_id(entry.get("match_week")),
            home_team_id=home,
            away_team_id=away,
            team_names=teams,
            simulated=entry.get("simulated") is True,
            snapshots=True,
        )
