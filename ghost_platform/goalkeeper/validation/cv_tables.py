"""The tables of cross-validation scores: their schemas, and the summaries drawn from them."""

import numpy as np
import pandas as pd
import pandera.pandas as pa

from ghost_platform.evaluation.means import pooled_means
from ghost_platform.evaluation.scores import REGION_PERCENTS
from ghost_platform.goalkeeper.settings import VARIANTS

GHOST, GHOST_ON_SAMPLE = "ghost", "ghost_on_sample"
METHODS = {
    GHOST: "ghost",
    GHOST_ON_SAMPLE: "ghost, on the baselines' sample",
    "fixed_gaussian": "its point with one fixed Gaussian",
    "geometric": "ball-to-goal rule",
    "shared_leaves": "Ghost-GK card's method",
    "unconditional": "no features",
}
BALL_ZONES = {
    "danger": "opponents' ball, under 35 m from goal",
    "near": "own or loose ball, under 35 m",
    "middle": "35 to 70 m",
    "far": "over 70 m",
}
METRICS = {
    "error_m": "Distance from the point prediction to the keeper.",
    "error_x_m": "Absolute point error off the goal line.",
    "error_y_m": "Absolute point error across the goal.",
    "mode_error_m": "Distance from the likeliest cell to the keeper.",
    "log_loss": "Minus the log of the density per m2 at the keeper, in nats.",
    "cde_loss": "Integral of the squared density, minus twice the density at the keeper.",
    **{f"cover_{p}": f"Share of keepers inside the {p}% region." for p in REGION_PERCENTS},
    **{f"area_{p}_m2": f"Area of the {p}% highest-density region." for p in REGION_PERCENTS},
}
BREAKDOWNS = ("overall", "match_week", "provider", "ball_zone")

_MODEL_COLUMNS = {
    "variant": pa.Column(str, pa.Check.isin(VARIANTS), description="The model that was validated."),
    "method": pa.Column(str, pa.Check.isin(list(METHODS)), description="The ghost, or a baseline."),
}
_SCORE_COLUMNS = {
    "rows": pa.Column("int64", pa.Check.gt(0), description="Rows scored: weight the means by this."),
    **{name: pa.Column("float64", description=text) for name, text in METRICS.items()},
}
_GROUP_COLUMNS = {
    "fold": pa.Column(str, description="The fold whose model was scored."),
    "held_out": pa.Column(str, description="What folds hold out: match_week, game_id or period_id."),
    "match_week": pa.Column(str, description="The week of the scored rows."),
    "game_id": pa.Column(str, description="The match."),
    "period_id": pa.Column("int64", description="The period."),
    "provider": pa.Column(str, description="The match's provider."),
    "ball_zone": pa.Column(str, pa.Check.isin(list(BALL_ZONES)), description="Where the ball was."),
    "baseline_sample": pa.Column(bool, description="Whether the baselines were scored on these rows too."),
}
KEYS = [*_MODEL_COLUMNS, *_GROUP_COLUMNS]

CvScores = pa.DataFrameSchema(
    _MODEL_COLUMNS | _GROUP_COLUMNS | _SCORE_COLUMNS,
    unique=KEYS,
    name="CvScores",
    description="One method's mean out-of-fold scores in one ball zone of one period of a match.",
)
CvSummary = pa.DataFrameSchema(
    {
        **_MODEL_COLUMNS,
        "breakdown": pa.Column(str, pa.Check.isin(BREAKDOWNS), description="What the rows are grouped by."),
        "part": pa.Column(str, description="The week, provider or ball zone; `all` for overall."),
        **_SCORE_COLUMNS,
        **{
            f"{name}_se": pa.Column(
                "float64", nullable=True, description="Standard error, across held-out weeks."
            )
            for name in METRICS
        },
    },
    unique=[*_MODEL_COLUMNS, "breakdown", "part"],
    name="CvSummary",
    description="One method's out-of-fold scores overall, or in one week, provider or ball zone.",
)


def ball_zones(rows: pd.DataFrame) -> np.ndarray:
    """Each feature row's key in BALL_ZONES; empty without a ball."""
    distance = rows["ball_distance_to_goal"]
    danger = (distance < 35) & (rows["team_in_possession"] == 0)
    return np.select([danger, distance < 35, distance < 70, distance >= 70], list(BALL_ZONES), "").astype(
        object
    )


def variant_scores(scores: pd.DataFrame, variant: str) -> pd.DataFrame:
    """The scores of one variant. On a small corpus `full` is `default`, and has none of its own."""
    own = scores[scores["variant"] == variant]
    return own if len(own) else scores[scores["variant"] == "default"]


def summarise_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """CvSummary from CvScores."""
    summary = []
    for variant, table in scores.assign(overall="all").groupby("variant"):
        sampled = table[(table["method"] == GHOST) & table["baseline_sample"]].assign(method=GHOST_ON_SAMPLE)
        table = table if table["baseline_sample"].all() else pd.concat([table, sampled], ignore_index=True)
        for breakdown in BREAKDOWNS:
            for (method, part), groups in table.groupby(["method", breakdown]):
                means = pooled_means(groups, list(METRICS), unit=groups["held_out"].iloc[0])
                summary.append(
                    {"variant": variant, "method": method, "breakdown": breakdown, "part": part} | means
                )
    return pd.DataFrame(summary, columns=list(CvSummary.columns))


def headline(scores: pd.DataFrame, variant: str) -> dict[str, float]:
    """The ghost's overall scores, with those standard errors that are known."""
    ghost = variant_scores(scores, variant).query("method == @GHOST")
    means = pooled_means(ghost, list(METRICS), unit=ghost["held_out"].iloc[0])
    return {name: value for name, value in means.items() if not np.isnan(value)}


def baseline_gaps(scores: pd.DataFrame) -> dict[str, float]:
    """Each baseline's log loss minus the ghost's on the same rows, from one variant's scores."""
    methods = scores[scores["baseline_sample"]].groupby("method")
    losses = {method: float(np.average(rows["log_loss"], weights=rows["rows"])) for method, rows in methods}
    return {method: loss - losses[GHOST] for method, loss in losses.items() if method != GHOST}
