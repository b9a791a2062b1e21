"""The layout of a model's out-of-fold scores, and the summaries that are drawn from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pandera.pandas as pa

from ghost_platform.evaluation.means import merge_groups, pooled_means
from ghost_platform.storage.tables import Table

WEEK_COLUMN = {
    "match_week": pa.Column(str, description="The Tuesday-to-Monday week of the kick-off, by its ISO week.")
}


@dataclass(frozen=True)
class Metric:
    """A score of each row, whose mean is reported. One that has a `heading` is among the few that decide."""

    description: str
    heading: str = ""
    style: str = "{:.3f}"
    best: str = "lower is better"


LOG_LOSS = Metric("Minus the log of the probability given to what happened, in nats.", "log loss")
COVER_90 = Metric("Share of rows inside the 90% region.", "90% region covers", "{:.1%}", "best at 0.9")


@dataclass(frozen=True)
class Scoring:
    """Which scores a model has, and by what they are grouped.

    Attributes:
        methods: The words for the model, and then for each baseline.
        metrics: They include `log_loss`; with `cover_90`, promotion needs calibration too.
        blocks: Columns that cut a week into parts whose scatter measures noise, the largest first.
        breakdowns: Columns to summarise by, besides the week. Each may have words for its values.
        carried: Other columns to keep with the scores, such as one that folds hold out.
    """

    methods: Mapping[str, str]
    metrics: Mapping[str, Metric]
    week: str = "match_week"
    blocks: Sequence[str] = ("game_id",)
    breakdowns: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    carried: Sequence[str] = ()
    variant: str = "variant"

    @property
    def own(self) -> str:
        return next(iter(self.methods))

    @property
    def groups(self) -> list[str]:
        return [self.week, *self.carried, *self.blocks, *self.breakdowns]

    @property
    def keys(self) -> list[str]:
        return [self.variant, "method", "fold", "held_out", *self.groups, "baseline_sample"]

    @property
    def shown(self) -> dict[str, Metric]:
        return {name: metric for name, metric in self.metrics.items() if metric.heading}

    def scores_table(self, name: str) -> Table:
        columns = self._labels() | {
            "fold": pa.Column(str, description="The fold whose model was scored."),
            "held_out": pa.Column(str, description=f"What folds hold out: {self.week}, or a part of one."),
            **{group: pa.Column(description=f"The {group} of the scored rows.") for group in self.groups},
            "baseline_sample": pa.Column(bool, description="Whether the baselines scored these rows too."),
        }
        what = ", ".join([*self.blocks, *self.breakdowns])
        schema = pa.DataFrameSchema(columns | self._means(), unique=self.keys)
        return Table(name, schema, f"One row per method and {what}, scored by a model that never saw it.")

    def summary_table(self, name: str) -> Table:
        by = ", ".join(["overall", self.week, *self.breakdowns])
        columns = self._labels() | {
            "breakdown": pa.Column(str, description=f"What the rows are grouped by: {by}."),
            "part": pa.Column(str, description="Its value; `all` for overall."),
        }
        error = pa.Column("float64", nullable=True, description="Standard error, across held-out weeks.")
        errors = {f"{metric}_se": error for metric in self.metrics}
        schema = pa.DataFrameSchema(columns | self._means() | errors, unique=list(columns))
        return Table(name, schema, f"One row per method and part of a breakdown: {by}.")

    def _labels(self) -> dict[str, pa.Column]:
        return {
            self.variant: pa.Column(str, description="The model that was validated."),
            "method": pa.Column(str, description=f"The model, or a baseline: {', '.join(self.methods)}."),
        }

    def _means(self) -> dict[str, pa.Column]:
        rows = pa.Column("int64", pa.Check.gt(0), description="Rows scored: weight the means by this.")
        means = {name: pa.Column("float64", description=m.description) for name, m in self.metrics.items()}
        return {"rows": rows, **means}

    def summarise(self, scores: pd.DataFrame) -> pd.DataFrame:
        """The rows of `summary_table`. Where baselines scored a sample, the model has a row for it too."""
        summary = []
        for variant, table in scores.assign(overall="all").groupby(self.variant):
            if not table["baseline_sample"].all():
                sampled = table[(table["method"] == self.own) & table["baseline_sample"]]
                table = pd.concat([table, sampled.assign(method=f"{self.own}_on_sample")], ignore_index=True)
            for breakdown in ("overall", self.week, *self.breakdowns):
                for (method, part), groups in table.groupby(["method", breakdown]):
                    labels = {self.variant: variant, "method": method, "breakdown": breakdown}
                    summary.append(labels | {"part": str(part)} | self._pooled(groups))
        return pd.DataFrame(summary)

    def headline(self, scores: pd.DataFrame) -> dict[str, float]:
        """One variant's overall scores, with those standard errors that are known."""
        means = self._pooled(scores[scores["method"] == self.own])
        return {
            name: value for name, value in means.items() if not (name.endswith("_se") and np.isnan(value))
        }

    def weekly(self, scores: pd.DataFrame) -> pd.DataFrame:
        return merge_groups(scores[scores["method"] == self.own], [self.week], list(self.shown))

    def baseline_gaps(self, scores: pd.DataFrame) -> dict[str, float]:
        """Each baseline's log loss minus the model's on the same rows, from one variant's scores."""
        losses = merge_groups(scores[scores["baseline_sample"]], ["method"], ["log_loss"])["log_loss"]
        return (losses.drop(self.own) - losses[self.own]).to_dict()

    def by_block(self, scores: pd.DataFrame) -> pd.DataFrame:
        """What promotion compares, from the scores of groups: week, block, rows and the means."""
        keys, gated = [self.week, *self.blocks], [m for m in ("log_loss", "cover_90") if m in self.metrics]
        means = merge_groups(scores, keys, gated).reset_index()
        names = means[keys].astype(str)
        labels = {"week": names[self.week], "block": names[list(self.blocks)].agg("/".join, axis=1)}
        return pd.DataFrame(labels).join(means[["rows", *gated]])

    def _pooled(self, groups: pd.DataFrame) -> dict[str, float]:
        return pooled_means(groups, list(self.metrics), unit=groups["held_out"].iloc[0])
