"""`load_match`: one match from wherever the user has it."""

import json
from datetime import datetime
from pathlib import Path

import pandas as pd

from ghost_platform.tracking.assembly import build_match
from ghost_platform.tracking.match import Match, MatchInfo


def load_match(source: str | Path | Match) -> Match:
    """Read and validate a match folder."""
    if isinstance(source, Match):
        return source
    folder = Path(source)
    facts = json.loads((folder / "match.json").read_bytes())
    info = MatchInfo(
        match_id=str(facts["match_id"]),
        kickoff=datetime.fromisoformat(facts["kickoff"]),
        pitch_length=facts.get("pitch_length", 105.0),
        pitch_width=facts.get("pitch_width", 68.0),
        simulated=facts.get("simulated", False),
    )
    events = pd.read_csv(folder / "events.csv") if (folder / "events.csv").exists() else None
    return build_match(info, pd.read_parquet(folder / "frames.parquet"), events)
