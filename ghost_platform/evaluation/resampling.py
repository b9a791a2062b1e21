"""Intervals and stability for the means of rows that come in dependent clusters, such as matches."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

MIN_CLUSTERS = 3
MIN_GROUPS_FOR_STABILITY = 5


def resampled_means(
    rows: pd.DataFrame,
    by: Sequence[str],
    value: str,
    cluster: str,
    weight: str | None = None,
    level: float = 0.9,
) -> pd.DataFrame:
    """The mean of `value` in each group, with an interval from leaving out one cluster at a time.

    This is the jackknife with Student's t. A percentile bootstrap of four matches holds the truth only
    about three times in four when it claims 90%.

    Returns:
        `mean`, `low`, `high` and `clusters`, indexed by `by`. Null values are ignored, and a group with
        fewer than `MIN_CLUSTERS` clusters has no interval.
    """
    from scipy.special import stdtrit

    totals = _cluster_totals(rows, by, value, cluster, weight)
    whole = totals.groupby(by).transform("sum")
    rest = whole - totals
    shift = rest["sum"] / rest["weight"] - whole["sum"] / whole["weight"]
    share = totals["weight"] / whole["weight"]
    # With equal clusters, 1 - share is the jackknife's usual (n - 1) / n.
    groups = totals.assign(variance=(1 - share) * shift**2, square=share**2, clusters=1).groupby(by).sum()
    # One long match among short ones is worth fewer degrees of freedom than their number.
    freedom = (1 / groups["square"] - 1).clip(lower=1)
    margin = stdtrit(freedom, (1 + level) / 2) * np.sqrt(groups["variance"])
    margin = margin.where(groups["clusters"] >= MIN_CLUSTERS)
    mean = groups["sum"] / groups["weight"]
    return pd.DataFrame(
        {"mean": mean, "low": mean - margin, "high": mean + margin, "clusters": groups["clusters"]}
    )


def split_half_stability(
    rows: pd.DataFrame, by: Sequence[str], value: str, cluster: str, weight: str | None = None
) -> tuple[float, int]:
    """How well the groups' means in their odd clusters agree with those in their even clusters.

    Returns:
        Pearson's correlation (NaN where too few groups have two clusters) and the number of groups in it.
    """
    totals = _cluster_totals(rows, by, value, cluster, weight)
    halves = totals.assign(half=totals.groupby(by).cumcount() % 2).groupby([*by, "half"]).sum()
    means = (halves["sum"] / halves["weight"]).unstack("half").reindex(columns=[0, 1]).dropna()
    if len(means) < MIN_GROUPS_FOR_STABILITY or (means.nunique() == 1).any():
        return float("nan"), len(means)
    return float(means[0].corr(means[1])), len(means)


def _cluster_totals(
    rows: pd.DataFrame, by: Sequence[str], value: str, cluster: str, weight: str | None
) -> pd.DataFrame:
    values = rows[value].astype("float64")
    weights = values.notna() * (rows[weight].astype("float64") if weight else 1.0)
    terms = pd.DataFrame({"sum": values * weights, "weight": weights})
    totals = terms.groupby([rows[name] for name in (*by, cluster)]).sum()
    return totals[totals["weight"] > 0]
