"""Play values by defender and by team, and how far they can be trusted. Lower is better."""

from collections.abc import Callable

import pandas as pd

from ghost_platform.evaluation.habits import fit_habits
from ghost_platform.evaluation.resampling import (
    MIN_GROUPS_FOR_STABILITY,
    resampled_means,
    split_half_stability,
)
from ghost_platform.nfl.features import POSITION_GROUPS, position_codes

# The paper's cut for relating defenders' means to each other.
MIN_PLAYS = 10
UNITS = {"defensive backs": ["cornerback", "safety"], "linebackers": ["linebacker"]}


def player_table(values: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 3 for every defender, with intervals and an adjustment for position."""
    values = _adjusted(values)
    labels = values.sort_values("game_id").groupby("defender_id")[
        ["defender", "position", "position_group", "defense"]
    ]
    players = labels.last().rename(columns={"defense": "team"}).join(_totals(values, "defender_id"))
    return players.sort_values("total_delta").reset_index()


def ranked(players: pd.DataFrame) -> pd.DataFrame:
    """Best first by the shrunk, adjusted δ, with a `rank`. Those under `MIN_PLAYS` come last, with none."""
    regulars = players["shrunk_delta"].where(players["plays"] >= MIN_PLAYS)
    return players.assign(rank=regulars.rank(method="first")).sort_values(["rank", "shrunk_delta"])


def team_table(values: pd.DataFrame, plays: pd.DataFrame) -> pd.DataFrame:
    """Each defence's δ on catches, beside the expected points added against it on all passing plays."""
    plays = plays[plays["game_id"].isin(values["game_id"])]
    epa = plays.groupby("defense")["epa"].agg(passing_plays="count", total_epa="sum", mean_epa="mean")
    values = values.assign(
        adjusted_delta=values["delta"] - values.groupby("season")["delta"].transform("mean")
    )
    return _totals(values, "defense").join(epa).sort_values("total_delta").rename_axis("team").reset_index()


def by_season(table: Callable[..., pd.DataFrame], values: pd.DataFrame, *more: pd.DataFrame) -> pd.DataFrame:
    """`player_table` or `team_table` of each season."""
    boards = (table(own, *more).assign(season=season) for season, own in values.groupby("season"))
    return pd.concat(boards, ignore_index=True)


def relation_table(values: pd.DataFrame, players: pd.DataFrame, teams: pd.DataFrame) -> pd.DataFrame:
    """The correlations of the paper's Figures 5 and 6, and of each measure with itself in other games."""
    regulars = players[players["plays"] >= MIN_PLAYS]
    theirs = _adjusted(values)[values["defender_id"].isin(regulars["defender_id"])]
    relations = {"mean δ with mean YAC: defenders": _correlation(regulars, "mean_delta", "mean_yac")}
    for unit, groups in UNITS.items():
        members = regulars[regulars["position_group"].isin(groups)]
        relations[f"mean δ with mean YAC: {unit}"] = _correlation(members, "mean_delta", "mean_yac")
    for scale in ("total", "mean"):
        relations[f"{scale} δ with {scale} EPA: teams"] = _correlation(
            teams, f"{scale}_delta", f"{scale}_epa"
        )
    for label, column in {"δ": "delta", "position-adjusted δ": "adjusted_delta", "YAC": "yac"}.items():
        relations[f"split-half {label}: defenders"] = split_half_stability(
            theirs, ["defender_id"], column, "game_id"
        )
        if values["season"].nunique() > 1:
            relations[f"season-to-season {label}: defenders"] = _next_season(theirs, "defender_id", column)
    relations["split-half δ: teams"] = split_half_stability(values, ["defense"], "delta", "game_id")
    if values["season"].nunique() > 1:
        relations["season-to-season δ: teams"] = _next_season(values, "defense", "delta")
    return pd.DataFrame([(name, *found) for name, found in relations.items()], columns=["relation", "r", "n"])


def _next_season(values: pd.DataFrame, by: str, column: str) -> tuple[float, int]:
    """A mean's correlation with that of the next season in which he, or the team, has `MIN_PLAYS`."""
    seasons = values.groupby([by, "season"])[column].agg(["mean", "size"])
    seasons = seasons[seasons["size"] >= MIN_PLAYS]
    seasons["mean"] -= seasons.groupby("season")["mean"].transform("mean")
    return _correlation(seasons.assign(next=seasons.groupby(by)["mean"].shift(-1)), "mean", "next")


def _adjusted(values: pd.DataFrame) -> pd.DataFrame:
    group = position_codes(values["position"]).map(dict(enumerate(POSITION_GROUPS)))
    typical = values["delta"].groupby([values["season"], group]).transform("mean")
    return values.assign(position_group=group, adjusted_delta=values["delta"] - typical)


def _totals(values: pd.DataFrame, by: str) -> pd.DataFrame:
    totals = values.groupby(by).agg(
        games=("game_id", "nunique"),
        plays=("delta", "size"),
        total_yac=("yac", "sum"),
        mean_yac=("yac", "mean"),
    )
    means = resampled_means(values, [by], "delta", "game_id")
    habits = fit_habits(values, "adjusted_delta", player=by).players
    return totals.assign(
        **_with_interval("total_delta", means.mul(totals["plays"], axis=0)),
        **_with_interval("mean_delta", means),
        **_with_interval("adjusted_delta", resampled_means(values, [by], "adjusted_delta", "game_id")),
        **_with_interval("shrunk_delta", habits.rename(columns={"habit": "mean"})),
    )


def _with_interval(name: str, means: pd.DataFrame) -> dict[str, pd.Series]:
    return {name: means["mean"], f"{name}_low": means["low"], f"{name}_high": means["high"]}


def _correlation(rows: pd.DataFrame, first: str, second: str) -> tuple[float, int]:
    pairs = rows[[first, second]].dropna()
    return pairs.corr(min_periods=MIN_GROUPS_FOR_STABILITY).loc[first, second], len(pairs)
