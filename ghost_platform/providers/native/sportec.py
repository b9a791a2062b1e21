"""Sportec Solutions: the DFL's match information, positions and events, each an XML file."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.providers.files import naming, read_xml
from ghost_platform.providers.native import feeds
from ghost_platform.providers.native.feeds import BALL, Member, Sightings, required_id
from ghost_platform.providers.native.sportec_events import SECTIONS, read_sportec_events
from ghost_platform.providers.native.sportec_positions import FrameSet, read_frame_sets
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.cleaning import SHOOT_OUT_PERIOD
from ghost_platform.tracking.match import MatchInfo

FIRST_FRAME_NUMBERS = {1: 10_000, 2: 100_000, 3: 200_000, 4: 250_000}
FRAMES_A_SECOND = 25.0
LONGEST_PERIOD_SECONDS = 70 * 60
KEEPER_POSITION = "TW"
ROLES = {"Positions": "tracking", "MatchInformation": "metadata", "Event": "events"}


def recognise(name: str, head: str) -> str | None:
    """The role of a DFL file, from the first element under its root."""
    found = re.search(r"<PutDataRequest\b.*?<(Positions|MatchInformation|Event)\b", head, re.DOTALL)
    return ROLES[found[1]] if found else None


def read_info(files: Files) -> MatchInfo:
    """The facts in the match information."""
    return _read_metadata(files["metadata"][0])[0]


def _read_metadata(path: Path) -> tuple[MatchInfo, list[Member], list[str]]:
    """The facts, the roster, and the result as the goals of each side."""
    root = read_xml(path)
    with naming(path):
        elements = {element.tag: element.attrib for element in root.iter("General", "Environment")}
        general, environment = elements["General"], elements["Environment"]
        by_role = {team.attrib["Role"]: team.attrib for team in root.iter("Team")}
        teams = {
            required_id(by_role[role]["TeamId"]): by_role[role]["TeamName"] for role in ("home", "guest")
        }
        home, away = teams
        roster = [
            Member(
                required_id(player.attrib["PersonId"]),
                required_id(team.attrib["TeamId"]),
                player.get("Shortname", ""),
                position == KEEPER_POSITION if (position := player.get("PlayingPosition")) else None,
            )
            for team in root.iter("Team")
            for player in team.iter("Player")
        ]
        kickoff = general.get("KickoffTime") or general.get("PlannedKickoffTime")
        info = MatchInfo(
            match_id=required_id(general["MatchId"]),
            provider="sportec",
            kickoff=feeds.moment(kickoff) if kickoff else None,
            competition=general.get("CompetitionName"),
            season=general.get("Season"),
            round=general.get("MatchDay"),
            pitch_length=float(environment["PitchX"]),
            pitch_width=float(environment["PitchY"]),
            home_team_id=home,
            away_team_id=away,
            team_names=teams,
            simulated=general.get("Simulated") == "true",
            **feeds.roster_facts(roster),
        )
    return info, roster, re.findall(r"\d+", general.get("Result", ""))


def read(files: Files, info: MatchInfo) -> RawMatch:
    """The positions and events. Frames are keyed on section and number, as numbers may repeat."""
    path = files["tracking"][0]
    stated, roster, result = _read_metadata(files["metadata"][0])
    teams, listed = list(stated.team_names), {member.player_id: member for member in roster}
    frame_sets = read_frame_sets(path)
    feeds.check_same_match(path, {each.header.get("MatchId") for each in frame_sets}, stated.match_id)

    members, parts, period_starts = list(roster), [], {}
    periods: list[pd.DataFrame] = []
    with naming(path):
        for period, sets in _by_period(path, frame_sets):
            numbers = np.unique(np.concatenate([each.numbers for each in sets]))
            seconds, period_starts[period] = _clock(period, numbers, sets)
            possession, status = np.full((2, len(numbers)), np.nan)
            for each in sets:
                frame, columns = np.searchsorted(numbers, each.numbers), each.columns
                player, team = each.header.get("PersonId"), each.header["TeamId"]
                if team.upper() == "BALL":
                    members.append(BALL)
                    possession[frame], status[frame] = columns["BallPossession"], columns["BallStatus"]
                else:
                    members.append(listed.get(player) or Member(player, team))
                frame += sum(len(earlier) for earlier in periods)
                member = np.broadcast_to(len(members) - 1, len(frame))
                parts.append(Sightings(frame, member, columns["X"], columns["Y"], columns["Z"]))
            frames = {
                "period_id": np.int8(period),
                "frame_id": numbers,
                "time_seconds": seconds,
                "possession_team_id": _labelled(possession, (1, 2), teams),
                "ball_state": _labelled(status, (1, 0), ("alive", "dead")),
            }
            periods.append(pd.DataFrame(frames))

    events, declared_ends, notes = None, None, []
    if "events" in files:
        period_starts.pop(SHOOT_OUT_PERIOD, None)
        events, declared_ends = read_sportec_events(files["events"][0], stated.match_id, teams, period_starts)
        notes = feeds.score_notes(events, teams, result)
    rows = feeds.frames_table(info, pd.concat(periods, ignore_index=True), members, parts)
    return RawMatch(rows, events, declared_ends, notes=notes)


def _by_period(path: Path, frame_sets: Sequence[FrameSet]) -> list[tuple[int, list[FrameSet]]]:
    periods = defaultdict(list)
    for each in frame_sets:
        section = each.header["GameSection"]
        if section not in SECTIONS and "penalt" not in section.lower():
            raise InputError(f"{path}: GameSection is '{section}', expected one of {', '.join(SECTIONS)}")
        periods[SECTIONS.get(section, SHOOT_OUT_PERIOD)].append(each)
    return sorted(periods.items())


def _clock(period: int, numbers: np.ndarray, sets: Sequence[FrameSet]) -> tuple[np.ndarray, datetime]:
    """Each frame's seconds into the period, and the time of day at which the period starts."""
    longest = max(sets, key=lambda each: len(each.numbers))
    first, last = map(feeds.moment, longest.first_and_last_time)
    span, elapsed = int(longest.numbers[-1] - longest.numbers[0]), (last - first).total_seconds()
    rate = round(span / elapsed, 2) if span and elapsed else FRAMES_A_SECOND
    # A clip keeps its place in the period, if it is numbered in the usual way.
    origin = min(FIRST_FRAME_NUMBERS.get(period, numbers[0]), numbers[0])
    if numbers[-1] - origin > LONGEST_PERIOD_SECONDS * rate:
        origin = numbers[0]
    return (numbers - origin) / rate, first - timedelta(seconds=(longest.numbers[0] - origin) / rate)


def _labelled(values: np.ndarray, codes: Sequence[int], labels: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(pd.Index(codes, float).get_indexer(values), labels)


READER = Reader("sportec", recognise, read_info, read, needs={"metadata": "the match information XML"})
