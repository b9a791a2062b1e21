"""The model registry of a warehouse, for any sport: publishing, promotion and fetching."""

import json
import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ghost_platform.errors import ArtifactError, InputError
from ghost_platform.registry import promotion, runs, versions
from ghost_platform.registry.connection import Connection, local_path
from ghost_platform.registry.packaging import ARTIFACT_PATH, save_pyfunc
from ghost_platform.registry.records import (
    CHALLENGER,
    CHAMPION,
    Candidate,
    ChampionScorer,
    Decision,
    Gate,
    Publication,
    RunRecord,
    Version,
)

if TYPE_CHECKING:
    from mlflow.entities import RunData

LOCAL_UI_URL = "http://127.0.0.1:5000"
_FOLD_SCORES = "fold_scores.csv"
_MODEL_URI = re.compile(r"models:/(?P<name>[^/@]+)(?:[/@](?P<which>[^/@]+))?")


class Registry:
    """MLflow at `MLFLOW_TRACKING_URI`, or else (and always, if `local`) in `folder`.

    It uses none of MLflow's global state, and imports it only when the store must be opened.
    """

    def __init__(self, folder: Path, local: bool = False) -> None:
        self._connection = Connection(folder, local)
        self.folder = self._connection.folder
        self.tracking_uri = self._connection.tracking_uri
        self.artifact_root = self._connection.artifact_root
        self._receipt = self.folder / "published.json"

    def prepare(self) -> None:
        """Create the store, or mend its paths after a move, before another program opens it."""
        with self._connection.reading():
            pass

    def log_run(self, experiment: str, key: str, record: RunRecord) -> str:
        """Log a run that has no model, once for each `key`, and return its page."""
        with self._connection.writing() as client:
            run = runs.log_run(client, self._connection.experiment_id(experiment), key, record)
            self._write_receipt()
            return self._run_url(run.run_id)

    def is_published(self, name: str, key: str) -> bool:
        """Whether `publish` would do nothing. MLflow is not imported if its file is as we left it."""
        if not self._connection.exists:
            return False
        if self._connection.is_own and self._receipt.exists():
            receipt = json.loads(self._receipt.read_bytes())
            if receipt["stamp"] == self._stamp():
                return receipt["keys"].get(name) == key
        with self._connection.writing():
            return self._write_receipt().get(name) == key

    def publish(self, candidate: Candidate, score_champion: ChampionScorer) -> Publication:
        """Register `candidate` as the challenger and decide its promotion.

        Each step is skipped if it is already done, so a call after a kill finishes the work. A key that
        returns after another gets a new decision, but no new version.
        """
        with self._connection.writing() as client:
            version = self._version_of(candidate) or self._register(candidate)
            decision = version.decision
            if decision is None or not self.is_published(candidate.name, candidate.key):
                versions.challenge(client, version)
                if decision is None or CHAMPION not in version.aliases:
                    decision = self._decide(candidate, version, score_champion)
                versions.settle(client, version)
                self._write_receipt()
            return Publication(version.name, version.number, self._run_url(version.run_id), decision)

    def names(self) -> list[str]:
        if not self._connection.exists:
            return []
        with self._connection.reading() as client:
            return sorted(versions.ghost_models(client))

    def versions(self, name: str) -> list[Version]:
        """Every version of `name`, oldest first."""
        if not self._connection.exists:
            return []
        with self._connection.reading() as client:
            return versions.read_versions(client, name)

    def champion(self, name: str) -> Version | None:
        return next((version for version in self.versions(name) if CHAMPION in version.aliases), None)

    def find(self, name: str, which: str | int = CHAMPION) -> Version:
        """The version with this number or alias, or the `latest`."""
        known = self.versions(name)
        if not known:
            others = f" It has {', '.join(names)}." if (names := self.names()) else ""
            raise ArtifactError(
                f"There is no model {name!r} in the registry at {self._connection.address}.{others} "
                "`ghost run DATA_DIR` trains and registers models; --warehouse or GHOST_WAREHOUSE says where."
            )
        for version in reversed(known):
            if str(which) in ("latest", str(version.number), *version.aliases):
                return version
        raise ArtifactError(f"{name} has no version or alias {str(which)!r}. See `ghost models list`.")

    def run_data(self, version: Version) -> "RunData":
        """The `params` and `metrics` of the run that made `version`."""
        with self._connection.reading() as client:
            return client.get_run(version.run_id).data

    def fetch(self, uri: str) -> Path:
        """The artifact folder of `models:/NAME@ALIAS` or `models:/NAME/VERSION`. Do not change it."""
        if (parts := _MODEL_URI.fullmatch(uri)) is None:
            raise InputError(f"{uri!r} is not a model address: write models:/NAME@ALIAS or models:/NAME/3.")
        return self._download(self.find(parts["name"], parts["which"] or CHAMPION), f"model/{ARTIFACT_PATH}")

    def promote(self, name: str, which: str | int = CHALLENGER) -> Version:
        """Make a version the champion, whatever the gates said."""
        with self._connection.writing() as client:
            version = self._eligible(self.find(name, which))
            if CHAMPION not in version.aliases:
                versions.crown(client, version, self.champion(name))
            return version

    def rollback(self, name: str) -> Version:
        """Return to the champion that the present one replaced."""
        with self._connection.writing() as client:
            champion = self.find(name)
            if champion.replaced is None:
                raise InputError(f"Version {champion.number} of {name} replaced no earlier champion.")
            version = self._eligible(self.find(name, champion.replaced))
            versions.crown(client, version, None)
            return version

    def _eligible(self, version: Version) -> Version:
        if version.simulated and not all(other.simulated for other in self.versions(version.name)):
            raise InputError(
                f"Version {version.number} of {version.name} was trained on simulated matches, "
                "and cannot be the champion for real ones."
            )
        return version

    def _version_of(self, candidate: Candidate) -> Version | None:
        return next((v for v in self.versions(candidate.name) if v.key == candidate.key), None)

    def _register(self, candidate: Candidate) -> Version:
        def add_model(folder: Path) -> None:
            save_pyfunc(candidate.folder, candidate.serving, folder / "model")
            candidate.evidence.scores.to_csv(folder / _FOLD_SCORES, index=False)

        with self._connection.writing() as client:
            experiment_id = self._connection.experiment_id(candidate.experiment)
            run = runs.log_run(
                client, experiment_id, f"{candidate.name}/{candidate.key}", candidate.run, add_model
            )
            versions.create_version(client, candidate, run)
        return self.find(candidate.name, "latest")

    def _decide(self, candidate: Candidate, version: Version, score_champion: ChampionScorer) -> Decision:
        def compare(rival: Version) -> Gate:
            return promotion.champion_gate(
                candidate.evidence,
                rival,
                lambda weeks: score_champion(self.fetch(rival.uri), weeks),
                lambda: pd.read_csv(
                    self._download(rival, _FOLD_SCORES), converters={"week": str, "block": str}
                ),
            )

        champion = self.champion(version.name)
        decision = promotion.decide(candidate.evidence, champion, compare)
        with self._connection.writing() as client:
            versions.record_decision(client, version, decision)
            if decision.promoted:
                versions.crown(client, version, champion)
        return decision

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
            raise ArtifactError(f"{target} is missing, though {version.uri} is registered.")
        return target

    def _run_url(self, run_id: str) -> str:
        with self._connection.reading() as client:
            experiment_id = client.get_run(run_id).info.experiment_id
        site = self._connection.address.rstrip("/") if self.tracking_uri.startswith("http") else LOCAL_UI_URL
        # Without the query, the UI opens on its pages for language models.
        return f"{site}/#/experiments/{experiment_id}/runs/{run_id}?workflowType=machine_learning"

    def _stamp(self) -> str:
        status = self._connection.database.stat()
        return f"{status.st_size}:{status.st_mtime_ns}"

    def _write_receipt(self) -> dict[str, str]:
        """Read what is published, and note it beside our own database for `is_published`."""
        with self._connection.writing() as client:
            keys = versions.settled_keys(client)
            if self._connection.is_own:
                partial = self._receipt.with_suffix(".partial")
                partial.write_text(json.dumps({"stamp": self._stamp(), "keys": keys}))
                partial.replace(self._receipt)
        return keys
