"""The model registry of a warehouse, for any model: publishing, promotion and fetching."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd
from pydantic import BaseModel

from ghost_platform.errors import ArtifactError, InputError
from ghost_platform.registry import runs
from ghost_platform.registry.connection import Connection, local_path, without_password
from ghost_platform.registry.packaging import ARTIFACT_PATH, save_pyfunc
from ghost_platform.registry.promotion import Contest
from ghost_platform.registry.records import (
    CHALLENGER,
    CHAMPION,
    Candidate,
    Decision,
    Publication,
    RunRecord,
    Scorer,
    Version,
)
from ghost_platform.registry.versions import OWNER, Copies, Lineage
from ghost_platform.storage.files import staged
from ghost_platform.storage.formats import upgrade_week
from ghost_platform.storage.keys import folder_key
from ghost_platform.storage.warehouse import FORMAT_VERSION, Manifest, Warehouse

if TYPE_CHECKING:
    from mlflow.entities import RunData

_FOLD_SCORES = "fold_scores.csv"
_MODEL_URI = re.compile(r"models:/(?P<name>[^/@]+)(?:[/@](?P<which>[^/@]+))?")


class _Published(BaseModel):
    key: str
    version: int
    run: str
    folder: Path | None
    decision: Decision


class _Ledger(BaseModel):
    """What the warehouse knows of its registry. All of it can be lost, and is then read again.

    Attributes:
        database: The state of our own database when `published` was read from it.
        published: Each model's challenger, which is the last version whose publication ran to its end.
        files: By run, the key of its files as they were written.
    """

    database: str = ""
    published: dict[str, _Published] = {}
    files: dict[str, str] = {}
    tags: Copies = {}


class Registry:
    """MLflow as `Connection` finds it. With a league in `manifest`, every name ends in `.LEAGUE`.

    It uses none of MLflow's global state, and imports it only when the store must be opened.
    """

    def __init__(self, folder: Path, local: bool = False, manifest: Manifest | None = None) -> None:
        self._connection = Connection(folder, local)
        self._manifest = manifest or Manifest(format_version=FORMAT_VERSION)
        self.folder = self._connection.folder
        self.tracking_uri, self.registry_uri = self._connection.tracking_uri, self._connection.registry_uri
        self.artifact_root, self.is_own = self._connection.artifact_root, self._connection.is_own

    @classmethod
    def of(cls, warehouse: Warehouse) -> Self:
        return cls(warehouse.mlflow, warehouse.is_demo, warehouse.manifest)

    def scoped(self, name: str) -> str:
        return f"{name}.{self._manifest.league}" if self._manifest.league and "." not in name else name

    def experiment_url(self, experiment: str) -> str:
        """The page of an experiment's runs. This creates the store, or mends its paths after a move."""
        return self._url(f"{self._connection.experiment_id(self.scoped(experiment))}/runs")

    def log_run(self, experiment: str, key: str, record: RunRecord) -> str:
        """Log a run that has no model, once for each `key`, and return its page."""
        with self._connection.writing() as client:
            run = runs.log_run(client, self._connection.experiment_id(self.scoped(experiment)), key, record)
            return self._url(f"{run.experiment_id}/runs/{run.run_id}")

    def mend(self) -> _Ledger:
        """Take in what users have done in MLflow's UI. It is not imported if its file is as we left it."""
        if not self._connection.exists:
            return _Ledger()
        ledger = self._ledger()
        return ledger if self.is_own and ledger.database == self._database_state() else self._note()

    def published(self, name: str, key: str) -> Publication | None:
        """The version with this key, if `publish` would have nothing to do."""
        ledger, name = self.mend(), self.scoped(name)
        if (last := ledger.published.get(name)) is None or last.key != key:
            return None
        if last.folder and folder_key(last.folder) != ledger.files.get(last.run.rpartition("/")[2]):
            return None
        return Publication(name, last.version, self._url(last.run), last.decision)

    def publish(self, candidate: Candidate, score: Scorer) -> Publication:
        """Register `candidate` as the challenger and decide its promotion.

        Each step is skipped if it is already done, so a call after a kill finishes the work. A key that
        returns after another gets a new decision, but no new version.
        """
        name = self.scoped(candidate.name)
        with self._connection.writing() as client:
            self.claim(name)
            if not any(version.key == candidate.key for version in self.versions(name)):
                self._register(name, candidate)
            version = next(version for version in self.versions(name) if version.key == candidate.key)
            self._restore_files(version, candidate)
            if version.decision is None or not {CHALLENGER, CHAMPION} & set(version.aliases):
                self._decide(candidate, version, score)
            client.set_registered_model_alias(name, CHALLENGER, str(version.number))
            last = self._note().published[name]
        return Publication(name, last.version, self._url(last.run), last.decision)

    def claim(self, name: str) -> None:
        """Refuse a model that another warehouse publishes into."""
        if self.is_own or (lineage := self._lineage(self.scoped(name))) is None:
            return
        if lineage.versions and not self._owns(lineage):
            raise InputError(
                f"{lineage.name} at {self._connection.address} belongs to another warehouse. Give this one "
                "names of its own with --league NAME."
            )

    def names(self) -> list[str]:
        """The models of this league that this project registered: a shared server holds others too."""
        if not self._connection.exists:
            return []
        with self._connection.reading() as client:
            found = page = client.search_registered_models(max_results=1000)
            while page.token:
                found += (page := client.search_registered_models(max_results=1000, page_token=page.token))
        known = {identity.partition("/")[0] for identity in self._ledger().tags}
        return sorted(
            model.name
            for model in found
            if (self.is_own or model.name in known or {OWNER, "settled_version"} & set(model.tags))
            and model.name.partition(".")[2] == self._manifest.league
        )

    def versions(self, name: str) -> list[Version]:
        """Every version of `name`, oldest first."""
        lineage = self._lineage(self.scoped(name))
        return lineage.versions if lineage else []

    def champion(self, name: str) -> Version | None:
        return next((version for version in self.versions(name) if CHAMPION in version.aliases), None)

    def find(self, name: str, which: str | int = CHAMPION) -> Version:
        """The version with this number or alias, or the `latest`."""
        known = self.versions(name)
        if not known:
            others = f" It has {', '.join(names)}." if (names := self.names()) else ""
            raise ArtifactError(
                f"There is no model {self.scoped(name)!r} in the registry at {self._connection.address}."
                f"{others} `ghost run DATA_DIR` trains and registers models; "
                "--warehouse or GHOST_WAREHOUSE says where."
            )
        for version in reversed(known):
            if str(which) in ("latest", str(version.number), *version.aliases):
                return version
        raise ArtifactError(f"{name} has no version or alias {str(which)!r}. See `ghost models list`.")

    def resolve(self, uri: str) -> Version:
        """The version at `models:/NAME@ALIAS` or `models:/NAME/VERSION`."""
        if (parts := _MODEL_URI.fullmatch(uri)) is None:
            raise InputError(f"{uri!r} is not a model address: write models:/NAME@ALIAS or models:/NAME/3.")
        return self.find(parts["name"], parts["which"] or CHAMPION)

    def run_data(self, version: Version) -> RunData:
        """The `params` and `metrics` of the run that made `version`."""
        with self._connection.reading() as client:
            return client.get_run(version.run_id).data

    def fetch(self, uri: str) -> Path:
        """The artifact folder of a model's address. Do not change it."""
        return self._download(self.resolve(uri), f"model/{ARTIFACT_PATH}")

    def weekly_scores(self, version: Version) -> pd.DataFrame:
        return self._read_csv(version, runs.WEEKLY_SCORES)

    def promote(self, name: str, which: str | int = CHALLENGER) -> Version:
        """Make a version the champion, whatever the gates said."""
        with self._changing(name) as lineage:
            lineage.make_champion((version := self._eligible(self.find(name, which))).number, is_by_hand=True)
        return version

    def rollback(self, name: str) -> Version:
        """Return to the champion that the present one replaced."""
        with self._changing(name) as lineage:
            if (champion := self.find(name)).replaced is None:
                raise InputError(f"Version {champion.number} of {name} replaced no earlier champion.")
            version = self._eligible(self.find(name, champion.replaced))
            lineage.roll_back()
        return version

    @contextmanager
    def _changing(self, name: str) -> Iterator[Lineage]:
        name = self.find(name, "latest").name
        with self._connection.writing():
            lineage = self._lineage(name)
            assert lineage
            yield lineage
            lineage.write()
            self._note()

    def _lineage(self, name: str) -> Lineage | None:
        if not self._connection.exists:
            return None
        with self._connection.reading() as client:
            found = client.search_registered_models(f"name = {name!r}")
            return Lineage(client, found[0], self._ledger().tags) if found else None

    def _owns(self, lineage: Lineage) -> bool:
        owner, manifest = lineage.tags.get(OWNER), self._manifest
        return self.is_own or owner == manifest.id or (owner is None and manifest.predates_ids)

    def _eligible(self, version: Version) -> Version:
        if version.simulated and not all(other.simulated for other in self.versions(version.name)):
            raise InputError(
                f"Version {version.number} of {version.name} was trained on simulated matches, "
                "and cannot be the champion for real ones."
            )
        return version

    def _register(self, name: str, candidate: Candidate) -> None:
        with self._connection.writing() as client:
            experiment_id = self._connection.experiment_id(self.scoped(candidate.experiment))
            add_model = partial(_add_model, candidate)
            run = runs.log_run(client, experiment_id, f"{name}/{candidate.key}", candidate.run, add_model)
            if self._lineage(name) is None:
                client.create_registered_model(name, tags={OWNER: self._manifest.id})
            client.set_registered_model_tag(name, OWNER, self._manifest.id)
            lineage = self._lineage(name)
            assert lineage
            lineage.create_version(candidate, run)

    def _restore_files(self, version: Version, candidate: Candidate) -> None:
        """Write a version's files again if they are no longer as they were written."""
        if (model := local_path(version.source)) is None:
            return
        ledger, folder = self._ledger(), model.parent
        if written := ledger.files.get(version.run_id):
            is_whole = folder_key(folder) == written
        else:
            is_same = folder_key(model / ARTIFACT_PATH) == folder_key(candidate.folder)
            is_whole = is_same and all(path.exists() for path in (model / "MLmodel", folder / _FOLD_SCORES))
        if not is_whole:
            shutil.rmtree(folder, ignore_errors=True)
            with staged(folder, self.folder) as draft:
                draft.mkdir()
                runs.write_files(candidate.run, draft, partial(_add_model, candidate))
        ledger.files[version.run_id] = folder_key(folder)
        self._keep(ledger)

    def _decide(self, candidate: Candidate, version: Version, score: Scorer) -> None:
        contest = Contest(
            candidate.evidence,
            candidate.fit,
            lambda rival, weeks: score(self.fetch(rival.uri) if rival else candidate.folder, weeks),
            lambda rival: self._read_csv(rival, _FOLD_SCORES),
        )
        with self._changing(version.name) as lineage:
            known = {other.number: other for other in lineage.versions if other.number != version.number}
            champion = self.champion(version.name)
            last = champion.decision if champion else None
            decision = contest.decide(champion, known.get(last.best or 0) if last else None, lineage.rejected)

            earlier = [
                self.run_data(other).params for other in known.values() if other.number < version.number
            ]
            change = runs.what_changed(earlier[-1] if earlier else {}, self.run_data(version).params)
            verdict = "promoted" if decision.promoted else "not promoted"
            run = lineage.client.get_run(version.run_id).info
            if run.lifecycle_stage == "active":
                title = f"v{version.number} {verdict}, {candidate.run.name}: {change}"
                lineage.client.update_run(run.run_id, name=title)
                for tag, value in {"version": version.number, "verdict": decision.summary}.items():
                    lineage.client.set_tag(run.run_id, tag, value)
            lineage.record(version.number, decision)
            if decision.promoted:
                lineage.make_champion(version.number)

    def _read_csv(self, version: Version, name: str) -> pd.DataFrame:
        converters = {"week": lambda week: upgrade_week(version.name, week), "block": str}
        try:
            return pd.read_csv(path := self._download(version, name), converters=converters)
        except ValueError as error:
            raise ArtifactError(f"{path} is damaged: {error}") from error

    def _download(self, version: Version, path: str) -> Path:
        """An artifact of the version's run: in place if it is on this file system, else from a cache."""
        model = local_path(version.source)
        target = (model.parent if model else self.folder / "downloads" / version.run_id) / path
        if not model and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with (
                self._connection.writing() as client,
                tempfile.TemporaryDirectory(dir=self.folder) as scratch,
            ):
                if not target.exists():
                    Path(client.download_artifacts(version.run_id, path, scratch)).replace(target)
        if not target.exists():
            raise ArtifactError(
                f"{target} is missing, though {version.uri} is registered. A new run writes the newest "
                "version's files again; `ghost models promote` makes that one the champion."
            )
        return target

    def _url(self, page: str) -> str:
        own = f"http://127.0.0.1:{self._manifest.mlflow_port}"
        site = (
            without_password(self.tracking_uri).rstrip("/") if self.tracking_uri.startswith("http") else own
        )
        # Without the query, the UI opens on its pages for language models.
        return f"{site}/#/experiments/{page}?workflowType=machine_learning"

    def _database_state(self) -> str:
        status = self._connection.database.stat()
        return f"{self.folder}:{self._manifest.league}:{status.st_size}:{status.st_mtime_ns}"

    def _ledger(self) -> _Ledger:
        try:
            return _Ledger.model_validate_json((self.folder / "published.json").read_bytes())
        except OSError, ValueError:
            return _Ledger()

    def _keep(self, ledger: _Ledger) -> None:
        with staged(self.folder / "published.json", self.folder) as draft:
            draft.write_text(ledger.model_dump_json(), encoding="utf-8")

    def _note(self) -> _Ledger:
        """Put right what has been tidied away in MLflow, and note what is published."""
        with self._connection.writing() as client:
            ledger = self._ledger()
            ledger.published = {}
            for lineage in filter(self._owns, filter(None, map(self._lineage, self.names()))):
                ledger.tags |= lineage.write()
                for version in lineage.versions:
                    if CHALLENGER in version.aliases and version.decision:
                        model, run = local_path(version.source), client.get_run(version.run_id).info
                        ledger.published[lineage.name] = _Published(
                            key=version.key,
                            version=version.number,
                            run=f"{run.experiment_id}/runs/{run.run_id}",
                            folder=model.parent if model else None,
                            decision=version.decision,
                        )
            ledger.database = self._database_state() if self.is_own else ""
            self._keep(ledger)
        return ledger


def _add_model(candidate: Candidate, folder: Path) -> None:
    save_pyfunc(candidate.folder, candidate.serving, folder / "model")
    candidate.evidence.scores.to_csv(folder / _FOLD_SCORES, index=False)
