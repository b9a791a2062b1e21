"""Writes simulated shots as StatsBomb's events, line-ups and matches file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ghost_platform.providers.statsbomb import grid
from ghost_platform.simulation.soccer.files import write_json
from ghost_platform.simulation.soccer.match import SimulatedMatch
from ghost_platform.simulation.soccer.movement import SIDE_SIZE
from ghost_platform.simulation.soccer.shots import SimulatedShots, shots_of
from ghost_platform.tracking.match import MatchInfo

Record = dict[str, Any]

POSITIONS = (
    *((1, "Goalkeeper"), (2, "Right Back"), (3, "Right Center Back"), (5, "Left Center Back")),
    *((6, "Left Back"), (12, "Right Midfield"), (13, "Right Center Midfield"), (15, "Left Center Midfield")),
    *((16, "Left Midfield"), (22, "Right Center Forward"), (24, "Left Center Forward")),
)
CODES = {
    "Shot": 16,
    "Half Start": 18,
    "Pass": 30,
    "Half End": 34,
    "Starting XI": 35,
    "Regular Play": 1,
    "Head": 37,
    "Right Foot": 40,
    "Open Play": 87,
    "Normal": 93,
    "Goal": 97,
    "Off T": 98,
    "Ground Pass": 1,
    "High Pass": 3,
    **{name: number for number, name in POSITIONS},
}
_PASS_S = 1.2
# Freeze frames show only those within the camera's view.
_IN_VIEW_M = 45.0


def write_statsbomb(played: SimulatedShots | SimulatedMatch, folder: Path) -> None:
    """Write the three files, each with the match's id in its name."""
    match = shots_of(played) if isinstance(played, SimulatedMatch) else played
    info = match.info
    teams = [{"id": int(team), "name": name} for team, name in info.team_names.items()]
    players: list[Record] = [
        {"player": {"id": int(player), "name": name}, "position": _coded(POSITIONS[place % SIDE_SIZE][1])}
        for place, (player, name) in enumerate(info.player_names.items())
    ]
    elevens: list[list[Record]] = [
        [entry | {"jersey_number": shirt} for shirt, entry in enumerate(players[first:][:SIDE_SIZE], 1)]
        for first in (0, SIDE_SIZE)
    ]
    lineups = [
        {
            "team_id": team["id"],
            "team_name": team["name"],
            "lineup": [
                {f"player_{key}": value for key, value in entry["player"].items()}
                | {"jersey_number": entry["jersey_number"]}
                for entry in eleven
            ],
        }
        for team, eleven in zip(teams, elevens, strict=True)
    ]
    events = [
        _event(1, 0, "Starting XI", team, tactics={"formation": 442, "lineup": eleven})
        for team, eleven in zip(teams, elevens, strict=True)
    ]
    for period in (1, 2):
        events += [_event(period, 0, "Half Start", team) for team in teams]
        events += _shots(match, period, teams, players)
        events += [
            _event(period, max(2700, *match.shots.time_seconds, 0), "Half End", team) for team in teams
        ]
    numbered = [{"id": f"{info.match_id}-{n}", "index": n} | event for n, event in enumerate(events, 1)]
    (folder / f"events_{info.match_id}.json").write_text(json.dumps(numbered), encoding="utf-8")
    write_json(folder / f"lineups_{info.match_id}.json", lineups)
    write_json(folder / f"matches_{info.match_id}.json", [_entry(match, teams)])


def _coded(name: str) -> Record:
    return {"id": CODES[name], "name": name}


def _event(period: int, seconds: float, kind: str, team: Record, **details: Any) -> Record:
    minutes, rest = divmod(round(seconds, 3), 60)
    return {
        "period": period,
        "timestamp": f"{int(minutes) // 60:02}:{int(minutes) % 60:02}:{rest:06.3f}",
        "minute": int(minutes) + 45 * (period - 1),
        "second": int(rest),
        "type": _coded(kind),
        "possession": 1,
        "possession_team": team,
        "play_pattern": _coded("Regular Play"),
        "team": team,
        "duration": 0.0,
        **details,
    }


def _shots(
    match: SimulatedShots, period: int, teams: list[Record], players: list[Record]
) -> Iterator[Record]:
    here = (match.shots.period_id == period).to_numpy()
    shots, points = match.shots[here], match.players[here]
    places, origins = _on_grid(points), _on_grid(shots.passed_from.to_numpy(complex))
    for shot, scene, place, origin in zip(shots.itertuples(), points, places, origins, strict=True):
        team, ball = teams[shot.side], place[shot.shooter]
        if np.isfinite(shot.passed_from):
            height = _coded("High Pass" if shot.is_header else "Ground Pass")
            details: Record = {"pass": {"end_location": ball, "height": height, "cross": shot.is_header}}
            details["pass"]["recipient"] = players[shot.shooter]["player"]
            passer = players[shot.side * SIDE_SIZE + 1]
            played = _event(period, shot.time_seconds - _PASS_S, "Pass", team, location=origin, **passer)
            yield played | details | {"duration": _PASS_S}
        frame = [
            {"location": place[column], **players[column], "teammate": column // SIDE_SIZE == shot.side}
            for column in np.flatnonzero(scene.real < _IN_VIEW_M).tolist()
            if column != shot.shooter
        ]
        details = {
            "end_location": [120.0, 40.0 if shot.is_goal else 30.0, 1.0],
            "type": _coded("Open Play"),
            "outcome": _coded("Goal" if shot.is_goal else "Off T"),
            "body_part": _coded("Head" if shot.is_header else "Right Foot"),
            "technique": _coded("Normal"),
            "first_time": shot.first_touch,
            "freeze_frame": frame,
        }
        yield _event(
            period, shot.time_seconds, "Shot", team, location=ball, shot=details, **players[shot.shooter]
        )


def _on_grid(points: np.ndarray) -> list[Any]:
    """The cells of points that are measured from the attacked goal, by reversing the reader's mapping."""
    units, standard = np.arange(-20.0, 141), MatchInfo("")
    x, y = grid.in_metres(np.column_stack([units, units]), np.array(False), standard).T
    along = np.interp(standard.pitch_length - points.real, x, units)
    across = np.interp(points.imag - standard.pitch_width / 2, -y, units)
    return (np.stack([along, across], axis=-1) + 0.05).round(1).tolist()


def _entry(match: SimulatedShots, teams: list[Record]) -> Record:
    info, scorers = match.info, match.shots.side[match.shots.is_goal].tolist()
    entry: Record = {
        "match_id": int(info.match_id),
        "simulated": True,
        "match_date": f"{info.kickoff:%Y-%m-%d}",
        "kick_off": f"{info.kickoff:%H:%M:%S}.000",
        "competition": {"competition_id": 1, "competition_name": info.competition},
        "season": {"season_id": 1, "season_name": info.season},
        "match_week": int(str(info.round)),
    }
    for side, (name, team) in enumerate(zip(("home", "away"), teams, strict=True)):
        entry[f"{name}_team"] = {f"{name}_team_{key}": value for key, value in team.items()}
        entry[f"{name}_score"] = scorers.count(side)
    return entry
