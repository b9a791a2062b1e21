"""The NFL tables of the warehouse, each with its one schema. Values are in points and distances in yards."""

from dataclasses import replace
from typing import Any, ClassVar

import pandas as pd
import pandera.pandas as pandera

from ghost_platform.nfl.features import NEIGHBOURS, YAC_FEATURES, feature_names
from ghost_platform.storage.tables import Table, WeekNotes
from ghost_platform.training.scoring import COVER_90, Metric, Scoring

Column = tuple[type, Any]
_ANGLE = {"ge": 0, "le": 180}
_FEATURES: dict[str, tuple[str, dict[str, int]]] = {
    "x_adj": ("Yards from the target goal line", {}),
    "y_adj": ("Yards from the middle of the field, positive on the offence's left", {}),
    "dir_endzone": ("Degrees between his movement and the way to the end zone", _ANGLE),
    "o_endzone": ("Degrees between his shoulders' facing and the way to the end zone", _ANGLE),
    "s": ("Speed in yards a second", {"ge": 0}),
    "x_adj_from_first_down": ("Yards short of the first-down line", {}),
    "x_adj_change": ("The receiver's x_adj minus his", {}),
    "y_adj_change": ("Yards across the field to the receiver", {"ge": 0}),
    "dist_to_rec": ("Yards to the receiver", {"ge": 0}),
    "dir_wrt_rec_diff": ("Degrees between his movement and the way to the receiver", _ANGLE),
    "o_wrt_rec_diff": ("Degrees between his shoulders' facing and the way to the receiver", _ANGLE),
}


def _column(kind: type, description: str, **checks: Any) -> Column:
    return kind, {"description": description, **checks}


def _table(name: str, description: str, key: list[str], /, **columns: Column) -> Table:
    """Built from a mapping, since most columns are made by rule or shared between tables."""

    class Config:
        strict = coerce = True
        unique: ClassVar = key

    fields = {column: pandera.Field(**options) for column, (_, options) in columns.items()}
    annotations = {column: kind for column, (kind, _) in columns.items()}
    body = {"__annotations__": annotations, "Config": Config, **fields}
    return Table(name, type(name, (pandera.DataFrameModel,), body), description)


def _feature(name: str) -> Column:
    role, feature = name.split("_", 1)
    description, checks = _FEATURES[feature]
    moment = "release" if role == "qb" else "catch"
    return _column(
        float, f"{description}: {role}, at the {moment}.", nullable=name not in YAC_FEATURES, **checks
    )


def _estimate(name: str, description: str) -> dict[str, Column]:
    ends = {
        f"{name}_{end}": _column(float, f"{end.title()} end of its 90% interval.", nullable=True)
        for end in ("low", "high")
    }
    return {name: _column(float, description), **ends}


_KEY = ["game_id", "play_id"]
_SEASON = {"season": _column(int, "The year in which the season began.")}
_GAME = {
    "game_id": _column(int, "The provider's gameId."),
    **_SEASON,
    "week": _column(int, "Week of the season.", ge=1),
    "match_week": _column(str, "The season and the week, as in 2018-03."),
}
_PLAY = _GAME | {"play_id": _column(int, "The provider's playId.")}
_DEFENDER = {
    "defender_id": _column(int, "nflId of the defender nearest the receiver at the catch."),
    "defender": _column(str, "His name."),
    "position": _column(str, "His listed position."),
}
_OUTCOME = {"defense": _column(str, "The defending team."), "yac": _column(float, "Yards after the catch.")}
_TOTALS = {
    "team": _column(str, "The defending team; for a player, his latest."),
    "games": _column(int, "Games with a catch that was valued.", ge=1),
    "plays": _column(int, "Catches that were valued.", ge=1),
    "total_yac": _column(float, "Yards after the catch allowed."),
    "mean_yac": _column(float, "Yards after the catch allowed, for each catch."),
    **_estimate("total_delta", "The sum of δ. Negative is better than the ghost."),
    **_estimate("mean_delta", "δ for each catch."),
    **_estimate("shrunk_delta", "adjusted_delta with luck taken out: near zero with few catches."),
}
_SCORED = {"model": _column(str, "nfl-yac or nfl-ghost."), "rows": _column(int, "Catches scored.", ge=1)}
_SCORES = {
    "log_loss": Metric("Cross-entropy in nats, on 1-yard cells.", "log loss"),
    "cde_loss": Metric("Conditional density loss.", "CDE loss"),
    "cover_50": Metric("Share of catches inside the 50% highest-density region."),
    "cover_90": COVER_90,
    "mean_error_yd": Metric("Mean distance from the density's mean.", "error of the mean, yd", "{:.2f}"),
    "mode_error_yd": Metric("Mean distance from the density's mode."),
}
_SQUARES = {f"{at}_square_yd2": Metric(f"Mean squared distance from the {at}.") for at in ("mean", "mode")}
_RMSE = {f"{at}_rmse_yd": Metric(f"Root mean squared distance from the {at}.") for at in ("mean", "mode")}
SCORING = Scoring(
    {"forest": "forest", "unconditional": "no features"},
    _SCORES | _SQUARES,
    breakdowns={"season": {}},
    carried=["week"],
    variant="model",
)


class CatchNotes(WeekNotes):
    source: str = ""
    """The key of the files and the code that the week was read from."""


PLAYS = _table(
    "nfl_plays",
    "One row for each passing play, with the reason if it is not in nfl_catches.",
    _KEY,
    **_PLAY,
    offense=_column(str, "The team with the ball.", nullable=True),
    defense=_column(str, "The other team.", nullable=True),
    description=_column(str, "The provider's account of the play."),
    epa=_column(float, "The provider's expected points added, for the offence.", nullable=True),
    excluded=_column(str, "The first reason to leave the play out, or null for a catch.", nullable=True),
)
PLAYS = replace(PLAYS, notes=WeekNotes)
CATCHES = _table(
    "nfl_catches",
    "One row for each catch outside the end zone, with the features of the paper's Table 2.",
    _KEY,
    **_PLAY,
    **_DEFENDER,
    **_OUTCOME,
    offense=_column(str, "The team with the ball."),
    down=_column(int, "Down at the snap.", ge=1, le=4),
    yards_to_go=_column(int, "Yards to the first-down line at the snap.", ge=0),
    yards_to_goal=_column(int, "Yards to the goal line at the snap.", ge=0, le=100),
    half_seconds=_column(int, "Seconds left in the half at the snap.", ge=0),
    simulated=_column(bool, "Whether the play was simulated."),
    receiver_id=_column(int, "The receiver's nflId."),
    def1_position_group=_column(float, "0 for a cornerback, 1 a safety, 2 a linebacker and 3 any other."),
    def1_dir_offset=_column(float, "Signed degrees from the way to the receiver to def1's movement."),
    def1_o_offset=_column(float, "Signed degrees from the way to the receiver to def1's facing."),
    **{name: _feature(name) for name in feature_names(*NEIGHBOURS)},
)
CATCHES = replace(CATCHES, notes=CatchNotes)
POSITIONS = _table(
    "nfl_positions",
    "One row for each tracked player at each catch.",
    [*_KEY, "role"],
    **_PLAY,
    role=_column(str, "rec, qb, or def1, def2, ... and off1, off2, ... by distance to the receiver."),
    side=_column(str, "offense or defense.", isin=["offense", "defense"]),
    player_id=_column(int, "The player's nflId."),
    name=_column(str, "His name."),
    **{
        name: _column(float, f"{_FEATURES[name][0]}.", nullable=name == "s")
        for name in ("x_adj", "y_adj", "s")
    },
    dir=_column(
        float, "Degrees from the way to the end zone to his movement; left is positive.", nullable=True
    ),
    o=_column(float, "The same for his shoulders' facing.", nullable=True),
)
PLAY_VALUES = _table(
    "nfl_play_values",
    "One row for each catch: its value with the real defender and with his ghost, out of fold.",
    _KEY,
    **_PLAY,
    **_DEFENDER,
    **_OUTCOME,
    expected_yac=_column(float, "Mean of the density of yards after the catch."),
    epv=_column(float, "The offence's expected value at the catch (equation 4)."),
    ghost_epv=_column(float, "The same with the ghost in the nearest defender's place (equation 5)."),
    delta=_column(float, "δ, which is epv minus ghost_epv (equation 6). Negative is good defence."),
    held_out=_column(str, "What the forests left out: the play's week, or in a single week its game_id."),
)
PAPER_VALUES = replace(
    PLAY_VALUES,
    name="nfl_paper_values",
    description="With --paper, one row for each catch of 2018, valued IN SAMPLE by the paper's own choices.",
)
PAPER = _table(
    "nfl_paper",
    "One row for each of the paper's figures, beside ours. Empty without the real 2018 season.",
    ["figure", "subject"],
    figure=_column(str, "What is compared."),
    subject=_column(str, "For whom."),
    paper=_column(float, "The paper's figure."),
    ours=_column(float, "Ours, for 2018.", nullable=True),
    tolerance=_column(float, "The greatest difference that counts as agreement."),
    agrees=_column(pd.BooleanDtype, "Null until all 17 weeks are there.", nullable=True),
    in_sample=_column(bool, "Whether ours is from nfl_paper_values, and not from nfl_play_values."),
)
PLAY_SURFACES = _table(
    "nfl_play_surfaces",
    "One row for each catch, with the lists of numbers that its value sums and its picture shows.",
    _KEY,
    **_PLAY,
    cell_x_adj=_column(object, "x_adj of each cell that the ghost may take."),
    cell_y_adj=_column(object, "y_adj of each cell."),
    cell_probability=_column(object, "The ghost's probability of each cell."),
    cell_epv=_column(object, "Expected value with the ghost in each cell, averaged over trajectories."),
    yac_probability=_column(object, "Probability of each whole number of yards after the catch, from -10."),
)
CV_SCORES = SCORING.scores_table("nfl_cv_scores")
FEATURE_COMPARISON = _table(
    "nfl_feature_comparison",
    "One row for each model and feature set: scores on held-out weeks, as in the paper's Figures S1 and S2.",
    ["target", "features"],
    **_SCORED,
    target=_column(str, "yac, or for the ghost its offset from the receiver or its absolute position."),
    features=_column(str, "The players whose features the forest reads."),
    **{name: _column(float, metric.description) for name, metric in (_SCORES | _RMSE).items()},
    **{f"{name}_se": _column(float, f"Standard error of {name}.", nullable=True) for name in _SCORES | _RMSE},
)
_PLAYER = {
    **_DEFENDER,
    **_TOTALS,
    "position_group": _column(str, "cornerback, safety, linebacker or other."),
    **_estimate("adjusted_delta", "δ for each catch, less the mean of his position group in its season."),
}
_TEAM = {
    **_TOTALS,
    **_estimate("adjusted_delta", "δ for each catch, less the league's mean in its season."),
    "passing_plays": _column(int, "Passing plays faced that have the provider's EPA."),
    "total_epa": _column(float, "Expected points added by opponents on them."),
    "mean_epa": _column(float, "The same for each play.", nullable=True),
}
PLAYERS = _table(
    "nfl_players",
    "One row for each defender, over the catches at which he was nearest: the paper's Table 3.",
    ["defender_id"],
    **_PLAYER,
)
TEAMS = _table(
    "nfl_teams",
    "One row for each defence: δ on catches, and expected points added on all passing plays.",
    ["team"],
    **_TEAM,
)
PLAYER_SEASONS = _table(
    "nfl_player_seasons", "nfl_players, for each season.", ["season", "defender_id"], **_SEASON, **_PLAYER
)
TEAM_SEASONS = _table(
    "nfl_team_seasons", "nfl_teams, for each season.", ["season", "team"], **_SEASON, **_TEAM
)
RELATIONS = _table(
    "nfl_relations",
    "One row for each correlation of δ: with yards allowed, EPA, and itself in other games or seasons.",
    ["relation"],
    relation=_column(str, "What is related, and over whom."),
    r=_column(float, "Pearson's correlation; null with too few to relate.", nullable=True),
    n=_column(int, "Defenders or teams in it.", ge=0),
)
