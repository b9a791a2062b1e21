"""Writes a simulated match as Gradient Sports' four files. Raw and smoothed positions are the same."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ghost_platform.providers.native.gradient_events import KICK_OFFS, SET_PIECES
from ghost_platform.simulation.soccer.files import write_json
from ghost_platform.simulation.soccer.match import SimulatedMatch
from ghost_platform.simulation.soccer.movement import SIDE_SIZE

POSITIONS = ("GK", "RB", "RCB", "LCB", "LB", "RW", "CM", "CM", "LW", "CF", "CF")
SIDE = ", ".join(
    f'{{"jerseyNum": "{shirt}", "confidence": "HIGH", "visibility": "VISIBLE", "x": %.3f, "y": %.3f}}'
    for shirt in range(1, SIDE_SIZE + 1)
)


def write_gradient(match: SimulatedMatch, folder: Path) -> None:
    """Write the metadata, the rosters, the events and the tracking, each with the game's id in its name."""
    info = match.info
    home, away = teams = [
        {"id": team, "name": name, "shortName": name} for team, name in info.team_names.items()
    ]
    metadata = {
        "id": info.match_id,
        "simulated": True,
        "homeTeam": home,
        "awayTeam": away,
        "homeTeamStartLeft": match.home_starts_left,
        "homeTeamStartLeftExtraTime": None,
        "competition": {"id": "1", "name": info.competition},
        "season": info.season,
        "week": int(str(info.round)),
        "date": f"{info.kickoff:%Y-%m-%dT%H:%M:%S}",
        "fps": match.hz,
        "stadium": {
            "id": "1",
            "name": "Simulated",
            "pitches": [{"id": "1", "length": info.pitch_length, "width": info.pitch_width}],
        },
    }
    rosters = [
        {
            "player": {"id": player, "nickname": info.player_names[player]},
            "positionGroupType": POSITIONS[shirt - 1],
            "shirtNumber": str(shirt),
            "started": True,
            "team": team,
        }
        for team, squad in zip(teams, match.squads.values(), strict=True)
        for shirt, player in enumerate(squad, start=1)
    ]
    write_json(folder / f"metadata_{info.match_id}.json", [metadata])
    write_json(folder / f"rosters_{info.match_id}.json", rosters)
    write_json(folder / f"events_{info.match_id}.json", list(_events(match)))
    _write_tracking(match, folder / f"{info.match_id}.jsonl")


def _events(match: SimulatedMatch) -> Iterator[dict[str, Any]]:
    def row(period: int, seconds: float, game_event: dict[str, Any], **action: Any) -> dict[str, Any]:
        video_seconds = round(seconds + (period - 1) * match.half_seconds, 3)
        return {
            "gameId": int(match.info.match_id),
            "startTime": video_seconds,
            "eventTime": video_seconds,
            "gameEvents": {"period": period, **game_event},
            "possessionEvents": {"nonEvent": False, **action},
        }

    set_pieces = {kind: code for code, kind in SET_PIECES.items()}
    for period in (1, 2):
        yield row(period, 0, {"gameEventType": KICK_OFFS[period - 1], "setpieceType": "K"})
        events = match.events[match.events.period_id == period]
        for event, following in zip(events.itertuples(), events.type.shift(-1), strict=True):
            spell = {
                "gameEventType": "OTB",
                "teamId": int(event.team_id),
                "playerId": int(event.player_id),
                "setpieceType": set_pieces.get(event.type, "O"),
            }
            if event.type == "goal":
                side = "H" if event.team_id == match.info.home_team_id else "A"
                yield row(period, event.time_seconds, {"gameEventType": "OUT", "outType": side})
            elif event.type == "shot":
                outcome = "G" if following == "goal" else "O"
                yield row(
                    period, event.time_seconds, spell, possessionEventType="SH", shotOutcomeType=outcome
                )
            else:
                yield row(period, event.time_seconds, spell, possessionEventType="PA")
        yield row(period, match.half_seconds, {"gameEventType": "END"})


def _game_events(match: SimulatedMatch) -> Iterator[dict[str, Any] | None]:
    """What each frame says of play: who is on the ball, or that it has just gone out or come back."""
    before = None
    for ball in match.ball.itertuples():
        now, carried = (ball.ball_state, ball.possession_team_id), pd.notna(ball.ball_carrier_id)
        if carried or now != before:
            yield {
                "game_id": int(match.info.match_id),
                "game_event_type": "OUT" if ball.ball_state == "dead" else "OTB",
                "player_id": ball.ball_carrier_id if carried else None,
                "team_id": ball.possession_team_id,
                "home_ball": ball.possession_team_id == match.info.home_team_id,
            }
        else:
            yield None
        before = now


def _write_tracking(match: SimulatedMatch, path: Path) -> None:
    frames = zip(match.ball.itertuples(), match.centred_positions(), _game_events(match), strict=True)
    with path.open("w", encoding="utf-8") as file:
        for ball, positions, game_event in frames:
            *coordinates, x, y = positions.ravel().tolist()
            home, away = (
                SIDE % tuple(coordinates[: 2 * SIDE_SIZE]),
                SIDE % tuple(coordinates[2 * SIDE_SIZE :]),
            )
            video_ms = 1000 * ball.frame_id / match.hz
            point = f'{{"visibility": "VISIBLE", "x": {x:.3f}, "y": {y:.3f}, "z": {ball.z:.3f}}}'
            file.write(
                f'{{"gameRefId": {match.info.match_id}, "videoTimeMs": {video_ms:.3f}, '
                f'"frameNum": {ball.frame_id}, "period": {ball.period_id}, '
                f'"periodElapsedTime": {ball.time_seconds:.6f}, '
                f'"periodGameClockTime": {ball.time_seconds + 2700 * (ball.period_id - 1):.6f}, '
                f'"homePlayers": [{home}], "homePlayersSmoothed": [{home}], '
                f'"awayPlayers": [{away}], "awayPlayersSmoothed": [{away}], '
                f'"balls": [{point}], "ballsSmoothed": {point}, '
                f'"game_event": {json.dumps(game_event)}, "possession_event": null}}\n'
            )
