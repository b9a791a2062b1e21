"""Rewrites simulated tables in the layout of the Big Data Bowl 2025, which adds linemen and runs."""

import numpy as np
import pandas as pd

_LINE = ["T", "G", "C", "G", "T", "DE", "DT", "DT", "DE"]
_FIRST_ID = 8_000_000
_TRACKING = ["gameId", "playId", "nflId", "displayName", "frameId", "frameType", "time", "jerseyNumber"]
_TRACKING += ["club", "playDirection", "x", "y", "s", "a", "dis", "o", "dir", "event"]


def linemen() -> pd.DataFrame:
    """Their rows of players.csv. The same nine play for every team."""
    number = np.arange(len(_LINE))
    names = [f"Lineman {n + 1}" for n in number]
    return pd.DataFrame({"nflId": _FIRST_ID + number, "position": _LINE, "displayName": names})


def tracking(rows: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """The linemen crowd the ball, so that they would be the nearest players if they were counted."""
    plays = listed[["gameId", "playId", "homeTeamAbbr", "visitorTeamAbbr", "possessionTeam"]]
    rows = rows.merge(plays)
    home, visitor, offense = (rows.pop(name) for name in plays.columns[2:])
    is_ball = rows["team"] == "football"
    rows["club"] = home.where(rows["team"] == "home", visitor).mask(is_ball, "football")
    rows["frameType"] = np.where(rows["event"] == "ball_snap", "SNAP", "AFTER_SNAP")
    rows["event"] = rows["event"].cat.remove_categories("None")
    ball, defense = rows[is_ball], home.mask(home == offense, visitor)
    line = [
        ball.assign(
            nflId=pd.array([man["nflId"]] * len(ball), "Int64"),
            displayName=man["displayName"],
            club=(defense if man["position"].startswith("D") else offense)[is_ball],
            y=(ball["y"] + 0.1 * (place - 4)).round(2),
            o=90.0,
            dir=90.0,
        )
        for place, man in enumerate(linemen().to_dict("records"))
    ]
    return pd.concat([rows, *line]).sort_values(["gameId", "playId", "nflId"], kind="stable")[_TRACKING]


def plays(passes: pd.DataFrame) -> pd.DataFrame:
    """From the rows of the 2021 plays.csv. An untracked run follows each pass."""
    passes = passes.rename(columns={"epa": "expectedPointsAdded"})
    passes["penaltyYards"] = np.where(passes.pop("penaltyCodes").notna(), 5, np.nan)
    passes = passes.assign(playNullifiedByPenalty="N", gameClock=passes["gameClock"].str[:5])
    runs = passes.assign(playId=passes["playId"] + 1, playDescription="Simulated run.", passResult=None)
    return pd.concat([passes, runs])


def player_play(listed: pd.DataFrame) -> pd.DataFrame:
    """Each play's target, and a lineman who was not."""
    targets = listed[["gameId", "playId"]].assign(nflId=listed["targetNflId"], wasTargettedReceiver=1)
    return pd.concat([targets.assign(nflId=_FIRST_ID, wasTargettedReceiver=0), targets.dropna()])
