"""Whether keepers' differences come back in other matches, and how much of them club-mates share."""

import pandas as pd

from ghost_platform.evaluation.resampling import MIN_GROUPS_FOR_STABILITY, split_half_stability
from ghost_platform.goalkeeper.grading.summaries import leagues

# The mean of a keeper with few matches is mostly their noise, which would hide what the others show.
REGULAR_MATCHES, CLUB_MATE_MATCHES = 15, 5


def repeatability(rows: pd.DataFrame, value: str, weight: str | None = None) -> dict[str, float]:
    """Correlations of keepers' means of `value`, each net of its league; NaN where there are too few.

    Returns:
        `repeats`, between the odd and the even matches of regular `keepers`; and `club_mates`, between
        the two keepers of each of `pairs` who played for one team.
    """
    rows = rows[rows[value].notna()]
    weights, league = rows[weight] if weight else pd.Series(1.0, rows.index), leagues(rows)
    usual = (weights * rows[value]).groupby(league).transform("sum") / weights.groupby(league).transform(
        "sum"
    )
    rows = rows.assign(**{value: rows[value] - usual}, weight=weights, total=weights * (rows[value] - usual))
    matches = rows.groupby("player_id")["game_id"].transform("nunique")
    regulars = rows[matches >= min(matches.max() / 2, REGULAR_MATCHES)]
    repeats, keepers = split_half_stability(regulars, ["player_id"], value, "game_id", weight)
    spells = rows.groupby(["team_id", "player_id"]).agg(
        total=("total", "sum"), weight=("weight", "sum"), matches=("game_id", "nunique")
    )
    spells["mean"] = spells["total"] / spells["weight"]
    spells = spells[spells["matches"] >= CLUB_MATE_MATCHES].reset_index()
    # Each pair comes in both orders, so that neither keeper is the first.
    pairs = spells.merge(spells, on="team_id").query("player_id_x != player_id_y")
    shared = pairs[["mean_x", "mean_y"]].corr(min_periods=2 * MIN_GROUPS_FOR_STABILITY).iloc[0, 1]
    return {"repeats": repeats, "keepers": keepers, "club_mates": shared, "pairs": len(pairs) // 2}
