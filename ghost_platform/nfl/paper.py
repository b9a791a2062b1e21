"""Our figures for the 2018 season beside those of Yurko, Nguyen and Pelechrinis."""

import numpy as np
import pandas as pd

from ghost_platform.nfl.leaderboards import player_table, relation_table, team_table
from ghost_platform.nfl.models import GhostModel, YacModel
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.nfl.valuation import value_catches

WEEKS = 17
CATCHES = 10_363
WEEK_17_CDE_LOSS = -0.1427
# Table 3: each player's plays and total δ.
LEADERS = {
    "Adoree' Jackson": (56, -7.23),
    "A.J. Bouye": (41, -6.98),
    "Jaire Alexander": (53, -6.65),
    "Johnathan Joseph": (50, -6.40),
    "Janoris Jenkins": (53, -6.01),
    "Desmond Trufant": (52, -5.68),
    "Ronald Darby": (39, -5.62),
    "Derwin James": (40, -5.50),
    "Malcolm Butler": (48, -5.48),
    "Kyle Fuller": (54, -5.42),
}
# Figures 5 and 6, under the names of nfl_relations.
CORRELATIONS = {
    "mean δ with mean YAC: defenders": 0.65,
    "mean δ with mean YAC: defensive backs": 0.51,
    "mean δ with mean YAC: linebackers": 0.65,
    "total δ with total EPA: teams": 0.41,
    "mean δ with mean EPA: teams": 0.46,
}
# The paper gives no errors, so how near counts as agreement is our choice.
_TOLERANCES = {"Catches": 104, "Plays": 2, "Total δ": 1.5, "Correlations": 0.1, "Week-17 CDE loss": 0.01}


def value_as_the_paper(catches: pd.DataFrame, settings: NflSettings) -> pd.DataFrame:
    """Play values from forests that learned those same plays. Of `settings`, only the sizes are kept."""
    sizes = settings.model_dump(include={"n_trees", "draws", "seed"})
    theirs = NflSettings(**sizes, tree_catches=0, ghost_target="absolute", donors="uniform")
    models = YacModel(theirs).fit(catches), GhostModel(theirs).fit(catches)
    return value_catches(catches, *models, theirs).values.assign(held_out="nothing")


def side_by_side(values: pd.DataFrame, plays: pd.DataFrame, yac_scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each of the paper's figures. Nothing is said to agree or differ until the season is whole."""
    players, teams = player_table(values), team_table(values, plays)
    relations = relation_table(values, players, teams).set_index("relation")["r"]
    named = players.sort_values("plays").groupby("defender").last().reindex(list(LEADERS))
    last = yac_scores[yac_scores["week"] == WEEKS]
    loss = np.average(last["cde_loss"], weights=last["rows"]) if len(last) else np.nan
    figures = pd.DataFrame(
        [
            ("Catches", "the season", CATCHES, len(values)),
            *(("Plays", name, n, named.loc[name, "plays"]) for name, (n, _) in LEADERS.items()),
            *(("Total δ", name, d, named.loc[name, "total_delta"]) for name, (_, d) in LEADERS.items()),
            *(("Correlations", name, r, relations[name]) for name, r in CORRELATIONS.items()),
            ("Week-17 CDE loss", "yards after the catch, out of fold", WEEK_17_CDE_LOSS, loss),
        ],
        columns=["figure", "subject", "paper", "ours"],
    )
    tolerance = figures["figure"].map(_TOLERANCES)
    agrees = ((figures["ours"] - figures["paper"]).abs() <= tolerance).astype("boolean")
    return figures.assign(
        tolerance=tolerance,
        agrees=agrees if values["week"].nunique() >= WEEKS else pd.array([None] * len(figures), "boolean"),
        in_sample=values["held_out"].iloc[0] == "nothing",
    )


def verdict(figures: pd.DataFrame) -> list[str]:
    """What agrees, in sentences."""
    if figures["agrees"].isna().all():
        return [f"Only part of the 2018 season is here: its figures compare once all {WEEKS} weeks are."]
    lines = [
        "These values use the paper's own choices, and forests that learned the plays that they value."
        if figures["in_sample"].all()
        else "These values are out of fold, unlike the paper's. The option --paper makes its choices."
    ]
    for figure, rows in figures.groupby("figure", sort=False):
        first, agreeing = rows.iloc[0], int(rows["agrees"].sum())
        lines.append(
            f"{figure}: {agreeing} of {len(rows)} agree, to within {first['tolerance']:g}."
            if len(rows) > 1
            else f"{figure}: {first['ours']:.5g} against {first['paper']:g}, "
            f"which {'agrees' if agreeing else 'differs'}."
        )
    return lines
