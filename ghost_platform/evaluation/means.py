"""Means of per-row scores, with standard errors that treat a week, not a frame, as one observation."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def group_means(scores: pd.DataFrame, keys: Sequence[str], metrics: Sequence[str]) -> pd.DataFrame:
    """One row for each group of `keys`: how many `rows` it has, and the mean of each metric."""
    groups = scores.groupby(list(keys), observed=True, dropna=False)
    return pd.concat([groups.size().rename("rows"), groups[list(metrics)].mean()], axis=1).reset_index()


def merge_groups(groups: pd.DataFrame, keys: Sequence[str], metrics: Sequence[str]) -> pd.DataFrame:
    """Coarser groups, indexed by `keys`, from the output of `group_means`, as if made from the rows."""
    totals = groups[list(metrics)].mul(groups["rows"], axis=0).assign(rows=groups["rows"])
    totals = totals.groupby([groups[key] for key in keys], observed=True, dropna=False).sum(skipna=False)
    return pd.concat([totals["rows"], totals[list(metrics)].div(totals["rows"], axis=0)], axis=1)


def pooled_means(groups: pd.DataFrame, metrics: Sequence[str], unit: str = "match_week") -> dict[str, float]:
    """`rows`, each metric's mean over all rows, and `<metric>_se`, clustered by `unit` (NaN for one)."""
    which, units = pd.factorize(groups[unit], use_na_sentinel=False)
    rows = groups["rows"].to_numpy(float)
    counts, totals = np.bincount(which, rows), np.zeros((len(units), len(metrics)))
    np.add.at(totals, which, groups[list(metrics)].to_numpy(float) * rows[:, None])
    values, shares = totals / counts[:, None], counts / counts.sum()
    means = shares @ values
    correction = len(units) / (len(units) - 1) if len(units) > 1 else np.nan
    errors = np.sqrt(correction * shares**2 @ (values - means) ** 2)
    pooled: dict[str, float] = {"rows": int(counts.sum())}
    for metric, mean, error in zip(metrics, means, errors, strict=True):
        pooled |= {metric: float(mean), f"{metric}_se": float(error)}
    return pooled
