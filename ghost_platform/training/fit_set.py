"""A fit set: one fixed copy of a model's rows, one set of settings, and every fit that is made from them.

Steps share nothing but its folder, in which each fit appears whole or not at all. So folds can run on
any worker, a killed run resumes after its last fit, and matches can arrive in the meantime.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from ghost_platform.errors import GhostError, InputError
from ghost_platform.evaluation.folds import Fold
from ghost_platform.storage.files import remove_abandoned
from ghost_platform.storage.keys import digest, folder_key
from ghost_platform.storage.tables import Header, Notes, read_header, read_parts, write_part
from ghost_platform.storage.warehouse import WHOLE, Warehouse
from ghost_platform.training.drift import held_weeks
from ghost_platform.training.recipe import Recipe
from ghost_platform.training.rows import StoredRows, outline_of, regrouped

_ROWS = "rows.parquet"


class Facts(Notes):
    settings: dict[str, Any]
    data_version: str
    weeks: list[str]
    folds: dict[str, list[Fold]]


def training_parts(warehouse: Warehouse, recipe: Recipe) -> list[Header]:
    """The parts of the recipe's rows that may be learned, in order of week."""
    held, headers = held_weeks(warehouse), warehouse.headers(recipe.rows).values()
    return sorted((s for s in headers if s.rows and s.week not in held), key=lambda s: week_order(s.week))


def current_rows(warehouse: Warehouse, recipe: Recipe) -> pd.DataFrame:
    """The rows of `training_parts`: from the published fit set's one file, if that has the same."""
    parts, fit_set = training_parts(warehouse, recipe), FitSet.published(warehouse, recipe)
    if fit_set and fit_set.facts.data_version == _data_version(parts):
        return fit_set.rows()
    return warehouse.read(recipe.rows, [header.part for header in parts]) if parts else recipe.rows.typed()


def week_order(week: str) -> tuple[int, str]:
    """Puts week 9 before week 10."""
    return len(week), week


def fit_set_key(recipe: Recipe, parts: Iterable[Header], settings: BaseModel) -> str:
    return digest(_data_version(parts), recipe.fit_settings(settings), recipe.code)


def _data_version(parts: Iterable[Header]) -> str:
    return digest(sorted(header.key for header in parts))


@dataclass(frozen=True)
class FitSet:
    warehouse: Warehouse
    recipe: Recipe
    key: str

    @classmethod
    def begin(cls, warehouse: Warehouse, recipe: Recipe, recall: Callable[[], BaseModel]) -> Self:
        """That of today's rows and settings, begun now or before. It becomes the last one asked for."""
        with warehouse.lock(f"{recipe.name} fit set"):
            parts, settings = training_parts(warehouse, recipe), recall()
            if not parts:
                raise InputError(f"There is nothing to train on: {warehouse.root} has no {recipe.rows.name}.")
            fit_set = cls(warehouse, recipe, fit_set_key(recipe, parts, settings))
            if not fit_set.exists:
                fit_set = cls._create(warehouse, recipe, parts, settings)
            others = [cls(warehouse, recipe, folder.name) for folder in fit_set.folder.parent.iterdir()]
            with warehouse.staged(fit_set.folder / "turn") as draft:
                draft.write_text(str(1 + max(other._turn for other in others)))
            published = cls.published(warehouse, recipe)
            remove_abandoned(fit_set.folder.parent, keep=published.folder if published else None)
            return fit_set

    @classmethod
    def published(cls, warehouse: Warehouse, recipe: Recipe) -> Self | None:
        """The fit set whose scores are in the recipe's table."""
        header = warehouse.header(recipe.scores_table)
        return fit_set if header and (fit_set := cls(warehouse, recipe, header.key)).exists else None

    @classmethod
    def latest(cls, warehouse: Warehouse, recipe: Recipe) -> Self:
        if fit_set := cls.published(warehouse, recipe):
            return fit_set
        raise GhostError(f"Nothing is cross-validated yet. Materialize {recipe.scores_table.name} first.")

    def publish(self) -> None:
        """Make this the published fit set, unless one that was asked for later has got there first."""
        warehouse, recipe = self.warehouse, self.recipe
        with warehouse.lock(f"{recipe.name} fit set"):
            rival = self.published(warehouse, recipe)
            tables = recipe.summary_table, recipe.scores_table
            if (rival and rival._turn > self._turn) or all(
                warehouse.is_current(table, WHOLE, self.key) for table in tables
            ):
                return
            scores = self.scores()
            drafts = [(tables[0], recipe.scoring.summarise(scores), Notes()), (tables[1], scores, Notes())]
            warehouse.publish_together(WHOLE, self.key, drafts)
            warehouse.keep_only(recipe.scores_table, [WHOLE])

    @property
    def folder(self) -> Path:
        return self.warehouse.root / "training" / self.recipe.name / self.key

    @property
    def exists(self) -> bool:
        return read_header(self.folder / _ROWS, Facts) is not None

    @cached_property
    def facts(self) -> Facts:
        if header := read_header(self.folder / _ROWS, Facts):
            return header.notes
        raise GhostError(f"{self.folder} has lost its rows. Run again, to rebuild it.")

    def settings(self, current: BaseModel) -> Any:
        """Those of the fits, and for the rest the current ones."""
        return current.model_copy(update=self.facts.settings)

    @property
    def folds(self) -> dict[str, tuple[str, Fold]]:
        """Each fold to score and its variant, by label."""
        return {f"{v}-{fold.name}": (v, fold) for v, folds in self.facts.folds.items() for fold in folds}

    @property
    def stored(self) -> StoredRows:
        return StoredRows(self.folder / _ROWS, self.recipe.outline)

    def rows(self, weeks: Iterable[str] | None = None) -> pd.DataFrame:
        """Every column of some weeks, or of all."""
        return self.stored.take(self._positions(self.facts.weeks if weeks is None else weeks))

    def batches(self, weeks: Iterable[str]) -> Iterator[pd.DataFrame]:
        return self.stored.batches(self._positions(weeks))

    def _positions(self, weeks: Iterable[str]) -> np.ndarray:
        return np.flatnonzero(Fold(self.recipe.scoring.week, tuple(weeks)).holds_out(self.stored.outline))

    def validate(self, label: str, current: BaseModel) -> None:
        variant, fold = self.folds[label]

        def score(folder: Path) -> None:
            scores = self.recipe.validate(
                self.stored, fold, self.settings(current), variant, folder / "model"
            )
            scores.to_parquet(folder / "scores.parquet")

        self.make(label, score)

    def scores(self, variant: str | None = None) -> pd.DataFrame:
        labels = [k for k, (v, _) in self.folds.items() if variant is None or v == self.fit_label(variant)]
        pieces = [pd.read_parquet(self.folder / label / "scores.parquet") for label in labels]
        return pd.concat(pieces, ignore_index=True)

    def fit_label(self, variant: str) -> str:
        return variant if variant in self.facts.folds else next(iter(self.recipe.variants))

    def fitted(self, variant: str, current: BaseModel) -> Path:
        """The folder of a variant's model, which is fitted now if it has not been."""
        label, settings = self.fit_label(variant), self.settings(current)

        def fit(folder: Path) -> None:
            rows = self.stored.take(self.recipe.choose(self.stored.outline, settings, label))
            self.recipe.fit(rows, settings, label).save(folder / "model")

        return self.make(label, fit) / "model"

    def fold_of(self, rows: pd.DataFrame, variant: str | None = None) -> pd.Series:
        """For each row, the label of a fold whose model did not learn from its week (or match, or period)."""
        variant = variant or next(iter(self.recipe.variants))
        folds = {label: fold for label, (own, fold) in self.folds.items() if own == variant}
        # A week with no usable row is held out by no fold, and was learned by none.
        labels = pd.Series(next(iter(folds)), rows.index)
        for label, fold in folds.items():
            labels[fold.holds_out(rows)] = label
        return labels

    def fold_model(self, label: str) -> Any:
        return self.recipe.load(self.folder / label / "model")

    def has(self, label: str) -> bool:
        """Whether a folder of the fit set has been made, and is as it was made."""
        target = self.folder / label
        return target.is_dir() and self.warehouse.is_built(target, folder_key(target))

    def make(self, label: str, write: Callable[[Path], object]) -> Path:
        """A folder of the fit set, written once however many runs ask for it."""
        target = self.folder / label
        with self.warehouse.lock(f"{self.key} {label}"):
            if not self.has(label):
                shutil.rmtree(target, ignore_errors=True)
                with self.warehouse.staged(target) as draft:
                    draft.mkdir()
                    write(draft)
                    self.warehouse.note_key(target, folder_key(draft))
        return target

    @property
    def _turn(self) -> int:
        try:
            return int((self.folder / "turn").read_text())
        except OSError, ValueError:
            return 0

    @classmethod
    def _create(cls, warehouse: Warehouse, recipe: Recipe, parts: list[Header], settings: BaseModel) -> Self:
        # Another run may have replaced a part since, so the key is taken from what is read.
        read: list[Header] = []
        outlines: list[pa.Table] = []

        def pieces() -> Iterator[pa.Table]:
            paths = (warehouse.path(recipe.rows, header.part) for header in parts)
            for header, rows in read_parts(paths, recipe.rows.notes):
                read.append(header)
                yield rows

        def groups() -> Iterator[pa.Table]:
            for rows in regrouped(pieces()):
                outlines.append(outline_of(rows, recipe.outline))
                yield rows

        def header() -> Header[Facts]:
            outline = pa.concat_tables(outlines, promote_options="permissive").to_pandas()
            facts = Facts(
                settings=recipe.fit_settings(settings),
                data_version=_data_version(read),
                weeks=sorted({header.week for header in read}, key=week_order),
                folds=recipe.folds(outline, settings),
            )
            return Header(WHOLE, fit_set_key(recipe, read, settings), len(outline), facts)

        with TemporaryDirectory(dir=warehouse.staging) as scratch:
            # Every fit reads this file, so it is packed for speed.
            write_part(written := Path(scratch, _ROWS), recipe.rows, groups(), header, "lz4")
            fit_set = cls(warehouse, recipe, fit_set_key(recipe, read, settings))
            with warehouse.staged(fit_set.folder / _ROWS) as draft:
                written.replace(draft)
        return fit_set
