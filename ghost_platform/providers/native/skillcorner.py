"""SkillCorner: the current JSON lines, and the 2020 layout in which all objects share one `data` list."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ghost_platform.errors import InputError
from ghost_platform.providers.files import naming, read_json
from ghost_platform.providers.native import feeds
from ghost_platform.providers.native.feeds import BALL, NOBODY, OFFICIAL, Member, Sightings, required_id
from ghost_platform.providers.native.json_frames import (
    places_of_frames,
    positions_in,
    read_json_frames,
    sightings,
    unnest,
)
from ghost_platform.providers.native.skillcorner_events import read_dynamic_events
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.clock import match_clock_periods, within_period
from ghost_platform.tracking.ids import normalise_id
from ghost_platform.tracking.match import MatchInfo
from ghost_platform.tracking.rows import BALL_STATES

GOALKEEPER_ROLE = "0"
# Substitutes (17) have no position, and neither has a code that SkillCorner adds later.
OUTFIELD_ROLES = {str(role) for role in range(1, 23)} - {"17"}
GROUPS = ["home team", "away team", "referee", "balls"]
COLUMNS = {
    "frame": "BIGINT",
    "period": "TINYINT",
    "timestamp": "VARCHAR",
    "possession": 'STRUCT(player_id BIGINT, trackable_object BIGINT, "group" VARCHAR)',
    "ball_data": "STRUCT(x FLOAT, y FLOAT, z FLOAT, is_detected BOOLEAN)",
    "player_data": "STRUCT(player_id BIGINT, x FLOAT, y FLOAT, is_detected BOOLEAN)[]",
    "time": "VARCHAR",
    "data": (
        "STRUCT(trackable_object BIGINT, group_name VARCHAR, x FLOAT, y FLOAT, z FLOAT, is_visible BOOL)[]"
    ),
}
CLOCK = r"^(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>\d+(?:\.\d+)?)$"


def recognise(name: str, head: str) -> str | None:
    """The role of a SkillCorner file, from its first characters."""
    if name.endswith(".csv"):
        return "events" if "dynamic_events" in name or "game_interruption_before" in head.lower() else None
    if re.search(r'"possession"\s*:\s*\{', head) and re.search(r'"(player_)?data"\s*:', head):
        return "tracking"
    is_metadata = head.lstrip().startswith("{") and re.search(r'"(player_role|home_team_kit)"\s*:', head)
    return "metadata" if is_metadata else None


def read_info(files: Files) -> MatchInfo:
    """The facts in the match file."""
    path = files["metadata"][0]
    with naming(path):
        facts = read_json(path)
        teams = {required_id(facts[side]["id"]): facts[side]["name"] for side in ("home_team", "away_team")}
        home, away = teams
        edition = facts.get("competition_edition") or {}
        return MatchInfo(
            match_id=normalise_id(facts.get("id")) or "",
            provider="skillcorner",
            kickoff=feeds.moment(facts["date_time"]) if facts.get("date_time") else None,
            competition=(edition.get("competition") or {}).get("name"),
            season=(edition.get("season") or {}).get("name"),
            round=normalise_id((facts.get("competition_round") or {}).get("round_number")),
            pitch_length=float(facts.get("pitch_length") or MatchInfo.pitch_length),
            pitch_width=float(facts.get("pitch_width") or MatchInfo.pitch_width),
            home_team_id=home,
            away_team_id=away,
            team_names=teams,
            simulated=facts.get("simulated") is True,
            **feeds.roster_facts([_member(player) for player in facts["players"]]),
        )


def _member(player: dict[str, Any]) -> Member:
    role = normalise_id((player.get("player_role") or {}).get("id"))
    name = player.get("short_name") or f"{player.get('first_name') or ''} {player.get('last_name') or ''}"
    keeper = role == GOALKEEPER_ROLE if role in {GOALKEEPER_ROLE, *OUTFIELD_ROLES} else None
    return Member(required_id(player["id"]), required_id(player["team_id"]), name.strip(), keeper)


def read(files: Files, info: MatchInfo) -> RawMatch:
    """The tracking and events. Only the events tell when the ball is dead."""
    path, metadata_path = files["tracking"][0], files["metadata"][0]
    with naming(metadata_path):
        facts = read_json(metadata_path)
        teams = [required_id(facts[side]["id"]) for side in ("home_team", "away_team")]
        roster = [_member(player) for player in facts["players"]]
        player_ids = [int(str(member.player_id)) for member in roster]
        trackables = [_trackable(player) for player in facts["players"]]
        referees = [_trackable(referee) for referee in facts.get("referees") or []]
        ball_trackable = _trackable(facts.get("ball") or {})
        last_frame = max((period["end_frame"] or 0 for period in facts.get("match_periods") or []), default=0)
        declared_ends = {
            (period, team): (side == "right_to_left") == (team == teams[0])
            for period, side in enumerate(facts.get("home_team_side") or [], start=1)
            for team in teams
            if side
        }

    table = read_json_frames(path, COLUMNS, key="frame")
    period, number = table["period"].to_numpy(), table["frame"].to_numpy()
    time = _clock_seconds(path, pc.coalesce(table["timestamp"], table["time"]), number)
    places, dropped = places_of_frames(period, number, time)
    period = table["period"].fill_null(0).to_numpy()
    time = within_period(period, time, match_clock_periods(period[places >= 0], time[places >= 0], (2, 3, 4)))
    possession = table["possession"]
    carrier = np.maximum(
        positions_in(pc.struct_field(possession, "player_id"), player_ids),
        positions_in(pc.struct_field(possession, "trackable_object"), trackables),
    )
    frames = pd.DataFrame(
        {
            "period_id": period,
            "frame_id": number,
            "time_seconds": time,
            "possession_team_id": pd.Categorical(teams).take(
                positions_in(pc.struct_field(possession, "group"), GROUPS[:2]), allow_fill=True
            ),
            "ball_carrier_id": pd.Categorical([m.player_id for m in roster]).take(carrier, allow_fill=True),
        }
    )

    # After the roster come the four GROUPS and, last, whoever is unknown.
    members = [*roster, *(Member(None, team) for team in teams), OFFICIAL, BALL, NOBODY]
    frame, players = unnest(table["player_data"], places)
    current = _sightings(frame, positions_in(pc.struct_field(players, "player_id"), player_ids), players)
    ball = _sightings(places, np.full(len(places), members.index(BALL)), table["ball_data"])
    older = _older_sightings(table["data"], places, trackables, referees, ball_trackable)
    named = np.concatenate([current.member, older.member])
    if np.count_nonzero(named < 0) > len(named) / 2:
        raise InputError(
            f"{path}: most of its players are not in {metadata_path.name}; is that another match?"
        )

    notes = []
    if anonymous := np.count_nonzero(np.isin(older.member[older.frame >= 0] - len(roster), (0, 1))):
        notes.append(f"{anonymous:,} positions are of players whose team is known but not their identity")
    if number.max() < last_frame - 1:
        notes.append(f"the tracking stops at frame {number.max()} of {last_frame}; is the file cut short?")
    events = None
    if "events" in files:
        events, is_dead = read_dynamic_events(files["events"][0], facts.get("id"), teams, frames[places >= 0])
        state = np.full(len(frames), -1, np.int8)
        state[np.flatnonzero(places >= 0)[is_dead]] = BALL_STATES.index("dead")
        frames["ball_state"] = pd.Categorical.from_codes(state, BALL_STATES)
        notes += feeds.score_notes(
            events, teams, [facts.get(f"{side}_team_score") for side in ("home", "away")]
        )
    parts = [current, older, ball] if table["ball_data"].null_count < len(table) else [older]
    return RawMatch(feeds.frames_table(info, frames, members, parts), events, declared_ends, dropped, notes)


def _trackable(entry: dict[str, Any]) -> int | None:
    text = normalise_id(entry.get("trackable_object"))
    return None if text is None else int(text)


def _clock_seconds(path: Path, clock: pa.ChunkedArray, frame_numbers: np.ndarray) -> np.ndarray:
    parts = pc.extract_regex(clock, CLOCK)
    if parts.null_count > clock.null_count:
        first = pc.index(pc.and_(parts.is_null(), clock.is_valid()), True).as_py()
        raise InputError(f"{path}: frame {frame_numbers[first]} is at '{clock[first]}', which is not a time")
    hours, minutes, seconds = (pc.utf8_lpad(part, 1, "0").cast("f8").to_numpy() for part in parts.flatten())
    return np.round(3600 * hours + 60 * minutes + seconds, 6)


def _sightings(frame: np.ndarray, member: np.ndarray, objects: pa.ChunkedArray) -> Sightings:
    return sightings(frame, member, objects, pc.struct_field(objects, "is_detected"))


def _older_sightings(
    lists: pa.ChunkedArray,
    places: np.ndarray,
    players: list[int | None],
    referees: list[int | None],
    ball: int | None,
) -> Sightings:
    """The 2020 layout names an object by its `trackable_object` or, failing that, by its group alone."""
    frame, objects = unnest(lists, places)
    group_members = len(players) + np.arange(len(GROUPS))
    _, _, referee_member, ball_member = group_members
    known_members = np.array([*range(len(players)), *[referee_member] * len(referees), ball_member, -1])
    known = known_members[
        positions_in(pc.struct_field(objects, "trackable_object"), [*players, *referees, ball])
    ]
    grouped = np.append(group_members, -1)[positions_in(pc.struct_field(objects, "group_name"), GROUPS)]
    # Files without the flag hold only what the camera saw.
    seen = pc.struct_field(objects, "is_visible").fill_null(True)
    return sightings(frame, np.where(known < 0, grouped, known), objects, seen)


READER = Reader(
    "skillcorner",
    recognise,
    read_info,
    read,
    needs={"metadata": "the match file, such as 1886347_match.json"},
)
