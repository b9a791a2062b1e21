"""Writes a simulated match in the frames table format, and names the writer of every format."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from ghost_platform.simulation.soccer_match import SimulatedMatch
from ghost_platform.simulation.soccer_movement import SIDE_SIZE


def write_frames(match: SimulatedMatch, folder: Path) -> None:
    """Write `match.json`, `frames.parquet` and `events.csv`."""
    info = match.info
    home, away = teams = [{"id": team_id, "name": name} for team_id, name in info.team_names.items()]
    description = {
        "match_id": info.match_id,
        "simulated": True,
        "kickoff": f"{info.kickoff:%Y-%m-%dT%H:%M:%SZ}",
        "competition": info.competition,
        "season": info.season,
        "round": info.round,
        "pitch_length": info.pitch_length,
        "pitch_width": info.pitch_width,
        "home_team": home,
        "away_team": away,
        "players": [
            {"id": player_id, "team_id": teams[place // SIDE_SIZE]["id"], "name": name}
            for place, (player_id, name) in enumerate(info.player_names.items())
        ],
    }
    (folder / "match.json").write_text(json.dumps(description, indent=1), encoding="utf-8")
    match.frames.to_parquet(folder / "frames.parquet", index=False)
    match.events.to_csv(folder / "events.csv", index=False)


WRITERS: Mapping[str, Callable[[SimulatedMatch, Path], None]] = {"frames": write_frames}
