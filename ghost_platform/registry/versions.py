"""Registered versions and their aliases, as MLflow stores them."""

import json
from typing import TYPE_CHECKING

import pandas as pd

from ghost_platform.registry.records import CHALLENGER, CHAMPION, Candidate, Decision, Version

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import RunInfo
    from mlflow.entities.model_registry import ModelVersion, RegisteredModel

# On a registered model: the version whose publication last ran to its end, or 0.
_SETTLED = "settled_version"


def ghost_models(client: "MlflowClient") -> dict[str, "RegisteredModel"]:
    """The models that this project registered: a shared server holds others too."""
    found = client.search_registered_models(f"tags.{_SETTLED} LIKE '%'", max_results=1000)
    return {model.name: model for model in found}


def read_versions(client: "MlflowClient", name: str) -> list[Version]:
    """Every version of `name`, oldest first."""
    if (model := ghost_models(client).get(name)) is None:
        return []
    versions = [_parse(stored, model) for stored in client.search_model_versions(f"name = {name!r}")]
    return sorted(versions, key=lambda version: version.number)


def settled_keys(client: "MlflowClient") -> dict[str, str]:
    """For each model, the content key of its last complete publication."""
    return {
        name: version.key
        for name, model in ghost_models(client).items()
        for version in read_versions(client, name)
        if str(version.number) == model.tags[_SETTLED]
    }


def create_version(client: "MlflowClient", candidate: Candidate, run: "RunInfo") -> None:
    """Register the model of a finished run. The version and its tags appear in one transaction."""
    if candidate.name not in ghost_models(client):
        client.create_registered_model(candidate.name, tags={_SETTLED: "0"})
    tags = {
        "content_key": candidate.key,
        "simulated": json.dumps(bool(candidate.evidence.simulated)),
        "support": candidate.evidence.support,
        "training_weeks": json.dumps([str(week) for week in candidate.evidence.training_weeks]),
    }
    client.create_model_version(candidate.name, f"{run.artifact_uri}/model", run.run_id, tags)


def record_decision(client: "MlflowClient", version: Version, decision: Decision) -> None:
    description = "\n\n".join([decision.summary, *(gate.detail for gate in decision.gates)])
    client.update_model_version(version.name, str(version.number), description)
    client.set_model_version_tag(version.name, str(version.number), "decision", decision.to_json())


def crown(client: "MlflowClient", version: Version, champion: Version | None) -> None:
    """Make `version` the champion, and remember whom a rollback returns to."""
    if champion:
        client.set_model_version_tag(version.name, str(version.number), "replaced", champion.number)
    client.set_registered_model_alias(version.name, CHAMPION, str(version.number))


def challenge(client: "MlflowClient", version: Version) -> None:
    """Make `version` the challenger. Until `settle`, no version of its model counts as published."""
    client.set_registered_model_tag(version.name, _SETTLED, 0)
    client.set_registered_model_alias(version.name, CHALLENGER, str(version.number))


def settle(client: "MlflowClient", version: Version) -> None:
    client.set_registered_model_tag(version.name, _SETTLED, version.number)


def _parse(stored: "ModelVersion", model: "RegisteredModel") -> Version:
    tags, number = stored.tags, int(stored.version)
    return Version(
        name=stored.name,
        number=number,
        aliases=tuple(sorted(alias for alias, target in model.aliases.items() if int(target) == number)),
        key=tags.get("content_key", ""),
        run_id=stored.run_id or "",
        source=stored.source or "",
        created=pd.Timestamp(stored.creation_timestamp, unit="ms", tz="UTC"),
        training_weeks=tuple(json.loads(tags.get("training_weeks", "[]"))),
        simulated=json.loads(tags.get("simulated", "false")),
        decision=Decision.from_json(tags["decision"]) if "decision" in tags else None,
        replaced=int(tags["replaced"]) if "replaced" in tags else None,
        support=tags.get("support", ""),
    )
