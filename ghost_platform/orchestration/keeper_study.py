"""A study: one fixed copy of the features, one set of settings, and every model fitted on them.

Steps share nothing but its folder, in which each fit appears whole or not at all. So folds can run on
any worker, a killed run resumes after its last fit, and matches can arrive in the meantime.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ghost_platform.errors import GhostError
from ghost_platform.evaluation.folds import Fold
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.validation.scoring import keeper_folds, latest_fold, validate_fold
from ghost_platform.orchestration.keeper_settings import KeeperSettings
from ghost_platform.orchestration.keeper_tables import CV_SCORES, FEATURES
from ghost_platform.storage.files import remove_abandoned
from ghost_platform.storage.keys import code_version, digest
from ghost_platform.storage.tables import Stamp, read_part
from ghost_platform.storage.warehouse import Warehouse

ROWS_PER_GROUP = 50_000


def data_version(features: Iterable[Stamp]) -> str:
    return digest(sorted(stamp.key for stamp in features))


def study_key(features: Iterable[Stamp], settings: KeeperSettings) -> str:
    code = code_version("goalkeeper", "density", "evaluation")
    return digest(data_version(features), settings.model_dump(exclude={"credit"}), code)


@dataclass(frozen=True)
class Study:
    warehouse: Warehouse
    key: str

    @classmethod
    def begin(cls, warehouse: Warehouse, settings: KeeperSettings) -> Self:
        """The study of today's features with these settings, begun now or before."""
        with warehouse.lock("goalkeeper study"):
            stamps = sorted(warehouse.stamps(FEATURES).values(), key=lambda stamp: stamp.notes["week"])
            study = cls(warehouse, study_key(stamps, settings))
            if not stamps:
                raise GhostError(f"There is nothing to train on: {warehouse.root} holds no match's features.")
            if not study.folder.exists():
                # Another run may have replaced a match since, so the key is taken from what is read.
                stamps, pieces = zip(
                    *(read_part(warehouse.path(FEATURES, s.part)) for s in stamps), strict=True
                )
                study = cls(warehouse, study_key(stamps, settings))
                study._create(pd.concat(pieces, ignore_index=True), data_version(stamps), settings)
            study.folder.touch()
            remove_abandoned(study.folder.parent, keep=cls.latest_folder(warehouse))
            return study

    @classmethod
    def latest(cls, warehouse: Warehouse) -> Self:
        """The study whose scores are the published `cv_scores`."""
        folder = cls.latest_folder(warehouse)
        if folder is None or not folder.exists():
            raise GhostError("Nothing has been cross-validated yet. Materialize cv_scores first.")
        return cls(warehouse, folder.name)

    @classmethod
    def latest_folder(cls, warehouse: Warehouse) -> Path | None:
        stamp = warehouse.stamp(CV_SCORES)
        return cls(warehouse, stamp.key).folder if stamp else None

    @property
    def folder(self) -> Path:
        return self.warehouse.root / "training" / "goalkeeper" / self.key

    @cached_property
    def facts(self) -> dict[str, Any]:
        return json.loads((self.folder / "study.json").read_bytes())

    @property
    def settings(self) -> KeeperSettings:
        return KeeperSettings(**self.facts["settings"])

    @property
    def folds(self) -> dict[str, tuple[str, Fold]]:
        """Each fold to score and its variant, by label."""
        folds = [(variant, Fold(f["column"], tuple(f["held_out"]))) for variant, f in self.facts["folds"]]
        return {f"{variant}-{fold.name}": (variant, fold) for variant, fold in folds}

    def rows(self, week: str | None = None) -> pd.DataFrame:
        return pd.read_parquet(
            self.folder / "rows.parquet", filters=[("match_week", "=", week)] if week else None
        )

    def has(self, label: str) -> bool:
        return (self.folder / label).exists()

    def validate(self, label: str) -> None:
        variant, fold = self.folds[label]

        def score(folder: Path) -> None:
            settings = self.settings.for_model(variant)
            folder.mkdir()
            validate_fold(self.rows(), fold, settings, folder / "model", variant).to_parquet(
                folder / "scores.parquet"
            )

        self.make(label, score)

    def scores(self) -> pd.DataFrame:
        pieces = [pd.read_parquet(self.folder / label / "scores.parquet") for label in self.folds]
        return pd.concat(pieces, ignore_index=True)

    def fit_label(self, variant: str) -> str:
        """On a corpus within the cap on rows, the two variants are one fit."""
        return variant if self.facts["full_differs"] else "default"

    def fitted(self, variant: str) -> Path:
        """The folder of a variant's model, which is fitted now if it has not been."""
        label = self.fit_label(variant)
        settings = self.settings.for_model(label)
        return self.make(label, lambda folder: KeeperModel(settings).fit(self.rows()).save(folder))

    def fold_of(self, rows: pd.DataFrame) -> pd.Series:
        """For each row, the label of a fold whose model did not learn from its week (or match, or period)."""
        folds = {label: fold for label, (variant, fold) in self.folds.items() if variant == "default"}
        # A week with no usable row is held out by no fold, and was learned by none.
        labels = pd.Series(next(iter(folds)), rows.index)
        for label, fold in folds.items():
            labels[fold.holds_out(rows)] = label
        return labels

    def fold_model(self, label: str) -> KeeperModel:
        return KeeperModel.load(self.folder / label / "model")

    def make(self, label: str, write: Callable[[Path], object]) -> Path:
        """A file or folder of the study, written once however many runs ask for it."""
        target = self.folder / label
        with self.warehouse.lock(f"{self.key} {label}"):
            if not target.exists():
                with self.warehouse.staged(target) as draft:
                    write(draft)
        return target

    def _create(self, rows: pd.DataFrame, version: str, settings: KeeperSettings) -> None:
        if self.folder.exists():
            return
        usable = int(rows["excluded"].isna().sum())
        full_differs = 0 < settings.max_rows < usable
        folds = [("default", fold) for fold in keeper_folds(rows, settings.max_folds)]
        folds += [("full", latest_fold(rows))] if full_differs else []
        facts = {
            "settings": settings.model_dump(),
            "data_version": version,
            "weeks": sorted(rows["match_week"].unique()),
            "usable_rows": usable,
            "full_differs": full_differs,
            "folds": [(variant, asdict(fold)) for variant, fold in folds],
        }
        with self.warehouse.staged(self.folder) as draft:
            draft.mkdir()
            rows.to_parquet(
                draft / "rows.parquet", row_group_size=ROWS_PER_GROUP, use_dictionary=["match_week"]
            )
            (draft / "study.json").write_text(json.dumps(facts, indent=1), encoding="utf-8")
