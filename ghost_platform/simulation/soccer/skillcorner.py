"""Writes a simulated match as SkillCorner's current files. Everyone is on camera throughout."""

import json
from pathlib import Path

import pandas as pd

from ghost_platform.simulation.soccer.files import write_json
from ghost_platform.simulation.soccer.match import SimulatedMatch

ROLES = (
    *((0, "GK"), (20, "RB"), (4, "RCB"), (3, "LCB"), (19, "LB"), (10, "RM")),
    *((22, "RDM"), (21, "LDM"), (9, "LM"), (16, "RF"), (14, "LF")),
)
CAMERA_CORNERS = {
    f"{axis}_{corner}": metres
    for corner, point in {
        "top_left": (-60.0, 39.0),
        "bottom_left": (-60.0, -39.0),
        "bottom_right": (60.0, -39.0),
        "top_right": (60.0, 39.0),
    }.items()
    for axis, metres in zip("xy", point, strict=True)
}


def write_skillcorner(match: SimulatedMatch, folder: Path) -> None:
    """Write the match file, the dynamic events and the tracking, under SkillCorner's file names."""
    name = match.info.match_id
    write_json(folder / f"{name}_match.json", _metadata(match))
    _possessions(match).to_csv(folder / f"{name}_dynamic_events.csv", index=False)
    _write_tracking(match, folder / f"{name}_tracking_extrapolated.jsonl")


def _metadata(match: SimulatedMatch) -> dict[str, object]:
    info = match.info
    home, away = (
        {"id": int(team), "name": name, "short_name": name, "acronym": team}
        for team, name in info.team_names.items()
    )
    return {
        "id": int(info.match_id),
        "simulated": True,
        **dict(zip(("home_team_score", "away_team_score"), match.score, strict=True)),
        "date_time": f"{info.kickoff:%Y-%m-%dT%H:%M:%SZ}",
        "home_team": home,
        "away_team": away,
        "competition_edition": {"competition": {"name": info.competition}, "season": {"name": info.season}},
        "competition_round": {"round_number": int(str(info.round))},
        "pitch_length": info.pitch_length,
        "pitch_width": info.pitch_width,
        "match_periods": [
            {
                "period": period,
                "name": f"period_{period}",
                "start_frame": int(frames.min()),
                "end_frame": int(frames.max()),
            }
            for period, frames in match.ball.groupby("period_id").frame_id
        ],
        "home_team_side": ["left_to_right", "right_to_left"][:: 1 if match.home_starts_left else -1],
        "referees": [],
        "ball": {"trackable_object": 55},
        "players": [
            {
                "id": int(player),
                "trackable_object": 1_000_000 + int(player),
                "team_id": int(team),
                "number": shirt,
                **dict(zip(("first_name", "last_name"), info.player_names[player].split(), strict=True)),
                "short_name": info.player_names[player],
                "start_time": "00:00:00",
                "player_role": {"id": role_id, "position_group": role, "name": role, "acronym": role},
            }
            for team, squad in match.squads.items()
            for shirt, (player, (role_id, role)) in enumerate(zip(squad, ROLES, strict=True), start=1)
        ],
    }


def _possessions(match: SimulatedMatch) -> pd.DataFrame:
    """The player possessions that begin with a restart or end in a shot, with the score before each."""
    first_frames = match.ball.groupby("period_id").frame_id.min()
    goals = dict.fromkeys(match.squads, 0)
    rows: list[dict[str, object]] = []
    kick_offs = [
        (period, 0.0, "kick_off", team, squad[-1])
        for period, (team, squad) in enumerate(match.squads.items(), 1)
    ]
    events = pd.concat([pd.DataFrame(kick_offs, columns=match.events.columns), match.events])
    for event in events.sort_values("period_id", kind="stable").itertuples():
        if event.type == "goal":
            rows[-1]["game_interruption_after"] = "goal_for"
            goals[event.team_id] += 1
            continue
        frame = first_frames[event.period_id] + round(event.time_seconds * match.hz)
        rows.append(
            {
                "frame_start": frame,
                "frame_end": frame,
                "period": event.period_id,
                "player_id": event.player_id,
                "team_id": event.team_id,
                "game_interruption_before": None
                if event.type in ("shot", "kick_off")
                else f"{event.type}_for",
                "end_type": "shot" if event.type == "shot" else "pass",
                "team_score": goals[event.team_id],
                "opponent_team_score": sum(goals.values()) - goals[event.team_id],
            }
        )
    columns = [
        *("frame_start", "frame_end", "period", "player_id", "team_id", "team_score", "opponent_team_score"),
        *("game_interruption_before", "game_interruption_after", "end_type"),
    ]
    return pd.DataFrame(rows, columns=columns).assign(
        match_id=match.info.match_id, event_type="player_possession"
    )


def _write_tracking(match: SimulatedMatch, path: Path) -> None:
    players = ", ".join(
        f'{{"x": %.2f, "y": %.2f, "player_id": {player}, "is_detected": true}}'
        for player in match.info.player_names
    )
    with path.open("w", encoding="utf-8") as file:
        for ball, positions in zip(match.ball.itertuples(), match.centred_positions(), strict=True):
            *coordinates, x, y = positions.ravel().tolist()
            minutes, centiseconds = divmod(
                round(100 * (ball.time_seconds + 2700 * (ball.period_id - 1))), 6000
            )
            frame = {
                "frame": ball.frame_id,
                "timestamp": f"{minutes // 60:02}:{minutes % 60:02}:{centiseconds / 100:05.2f}",
                "period": ball.period_id,
                "ball_data": {"x": round(x, 2), "y": round(y, 2), "z": round(ball.z, 2), "is_detected": True},
                "possession": {
                    "player_id": None if pd.isna(ball.ball_carrier_id) else int(ball.ball_carrier_id),
                    "group": "home team"
                    if ball.possession_team_id == match.info.home_team_id
                    else "away team",
                },
                "image_corners_projection": CAMERA_CORNERS,
            }
            file.write(f'{json.dumps(frame)[:-1]}, "player_data": [{players % tuple(coordinates)}]}}\n')
