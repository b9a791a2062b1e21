"""The one description of a model, from which its validation, fits, registration and drift check follow."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ghost_platform.errors import InputError
from ghost_platform.evaluation.folds import Fold, make_folds
from ghost_platform.evaluation.means import group_means, merge_groups
from ghost_platform.storage.code import code_version
from ghost_platform.storage.tables import Table
from ghost_platform.training.card import plain_card
from ghost_platform.training.rows import StoredRows
from ghost_platform.training.scoring import Scoring
from ghost_platform.training.serving import Serving

if TYPE_CHECKING:
    from ghost_platform.training.fit_set import FitSet


class Model(Protocol):
    metadata: dict[str, Any]

    def save(self, folder: Path, card: str | None = None) -> None: ...


class Recipe(ABC):
    """A model's rows, folds, fit, scores, baselines and card. `settings` are those of its pipeline.

    Attributes:
        name: Names its folder of fits and, unless a subclass says otherwise, its assets.
        rows: The table that it learns from. Its headers have `WeekNotes`.
        variants: The registered name of each variant. The first is watched for drift.
        outline: The few columns that `folds`, `choose`, `usable` and `card` get, of every row; None for all.
        watched: The metric, besides `cover_90`, whose rise on a new week is drift.
        is_optional: Whether a run goes on without it when `folds` refuses the rows as too few.
        baseline_rows: The most rows that baselines learn from and are scored on, in a fold.
    """

    name: ClassVar[str]
    rows: ClassVar[Table]
    variants: ClassVar[Mapping[str, str]]
    scoring: ClassVar[Scoring]
    outline: ClassVar[Sequence[str] | None] = None
    watched: ClassVar[str] = "log_loss"
    is_optional: ClassVar[bool] = False
    baseline_rows: ClassVar[tuple[int, int] | None] = None
    annotated_from: ClassVar[Sequence[Table]] = ()
    asset_names: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def fit(self, rows: pd.DataFrame, settings: Any, variant: str) -> Model: ...

    @abstractmethod
    def load(self, folder: Path) -> Any: ...

    @abstractmethod
    def score(self, model: Any, rows: pd.DataFrame) -> pd.DataFrame:
        """The metrics of each usable row, in order, and any breakdown that the rows do not have."""

    @abstractmethod
    def baselines(self, model: Any, training: pd.DataFrame, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """As `score`, for each baseline fitted on `training`."""

    @abstractmethod
    def serving(self, model: Any) -> Serving: ...

    def usable(self, model: Any, rows: pd.DataFrame) -> np.ndarray:
        """The rows that `model` can be scored on."""
        return np.ones(len(rows), bool)

    def choose(self, rows: pd.DataFrame, settings: Any, variant: str) -> np.ndarray:
        """The ascending positions of the rows that are read for a fit."""
        return np.arange(len(rows))

    def folds(self, rows: pd.DataFrame, settings: Any) -> dict[str, list[Fold]]:
        """Each variant's folds. A variant that is left out is the first one's fit under another name.

        A key that is no variant is a further trial, which is scored and never registered.
        """
        units = [self.scoring.week, *self.scoring.blocks]
        return dict.fromkeys(self.variants, make_folds(rows, getattr(settings, "max_folds", None), units))

    def fit_settings(self, settings: Any) -> dict[str, Any]:
        """The settings that decide the fits. The credit only goes on the card."""
        return settings.model_dump(mode="json", exclude={"credit"})

    def support(self, model: Any) -> str:
        """Where the density lives, if that can vary: log losses on two supports do not compare."""
        return ""

    def card(self, model: Any, variant: str, rows: pd.DataFrame, scores: pd.DataFrame, settings: Any) -> str:
        return plain_card(
            self.variants[variant], type(model).__doc__ or "", self.scoring, scores, model.metadata
        )

    def annotate(self, model: Any, fit_set: FitSet) -> None:  # noqa: B027
        """Add to a fit's metadata, before it is registered, what its folds and `annotated_from` say."""

    @property
    def experiment(self) -> str:
        return self.name

    def asset(self, role: str) -> str:
        """The name of its `cv_scores`, `cv_summary`, `drift`, `fits` or `registry`."""
        return self.asset_names.get(role, f"{self.name}_{role}")

    @cached_property
    def scores_table(self) -> Table:
        return self.scoring.scores_table(self.asset("cv_scores"))

    @cached_property
    def summary_table(self) -> Table:
        return self.scoring.summary_table(self.asset("cv_summary"))

    @property
    def code(self) -> str:
        return code_version(type(self).__module__)

    def validate(
        self, rows: StoredRows, fold: Fold, settings: BaseModel, variant: str, folder: Path
    ) -> pd.DataFrame:
        """Fit without the fold's rows, save to `folder`, reload, and score them beside the baselines."""
        held_out = fold.holds_out(outline := rows.outline)
        others = np.flatnonzero(~held_out)
        training = rows.take(others[self.choose(outline.iloc[others], settings, variant)])
        self.fit(training, settings, variant).save(folder)
        model = self.load(folder)
        scored = np.flatnonzero(held_out & self.usable(model, outline))
        if not len(scored):
            raise InputError(f"Fold {fold.name} has no row that {self.variants[variant]} can be scored on.")
        learned, sample = np.flatnonzero(self.usable(model, training)), np.ones(len(scored), bool)
        if self.baseline_rows:
            random = np.random.default_rng(getattr(settings, "seed", 0))
            learned = random.permutation(learned)[: self.baseline_rows[0]]
            sample = random.permutation(len(scored)) < self.baseline_rows[1]
        training = training.iloc[learned]

        labels = {self.scoring.variant: variant, "fold": fold.name, "held_out": fold.column}
        keys, metrics, means, sampled = self.scoring.keys, list(self.scoring.metrics), [], []

        def add(method: str, scores: pd.DataFrame, of: pd.DataFrame, is_sampled: np.ndarray | bool) -> None:
            scores = self._labelled(scores, of).assign(method=method, baseline_sample=is_sampled, **labels)
            means.append(group_means(scores, keys, metrics))

        for batch in rows.batches(scored):
            own, sample = np.split(sample, [len(batch)])
            add(self.scoring.own, self.score(model, batch), batch, own)
            sampled.append(batch[own])
        for method, scores in self.baselines(model, training, asked := pd.concat(sampled)).items():
            add(method, scores, asked, True)
        return merge_groups(pd.concat(means, ignore_index=True), keys, metrics).reset_index()

    def group_scores(self, model: Any, batches: Iterable[pd.DataFrame]) -> pd.DataFrame | None:
        """The model's means in each group of each batch of rows; None if it can score none of them."""
        means = [
            group_means(
                self._labelled(self.score(model, rows), rows), self.scoring.groups, list(self.scoring.metrics)
            )
            for batch in batches
            if len(rows := batch[self.usable(model, batch)])
        ]
        return pd.concat(means, ignore_index=True) if means else None

    def _labelled(self, scores: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
        groups = rows[[name for name in self.scoring.groups if name not in scores]]
        return pd.concat([groups.reset_index(drop=True), scores.reset_index(drop=True)], axis=1)
