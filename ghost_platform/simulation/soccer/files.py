"""Writes a simulated match in the frames table format."""

import json
from pathlib import Path

from ghost_platform.simulation.soccer.match import SimulatedMatch


def write_json(path: Path, content: object) -> None:
    """Write one of a match's small JSON files."""
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")


def write_frames(match: SimulatedMatch, folder: Path) -> None:
    """Write `match.json`, `frames.parquet` and `events.csv`."""
    info = match.info
    home, away = ({"id": team_id, "name": name} for team_id, name in info.team_names.items())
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
            {"id": player, "team_id": team, "name": info.player_names[player]}
            for team, squad in match.squads.items()
            for player in squad
        ],
    }
    write_json(folder / "match.json", description)
    match.frames.to_parquet(folder / "frames.parquet", index=False)
    match.events.to_csv(folder / "events.csv", index=False)
