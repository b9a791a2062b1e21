"""One registered model as MLflow stores it: its versions, and who has been champion.

Users may delete any tag or alias in MLflow's UI. So each tag has a copy in the warehouse, and a champion that
has been moved or removed there is read from the aliases as they are.
"""

import json
from typing import TYPE_CHECKING

import pandas as pd

from ghost_platform.registry.records import CHAMPION, Candidate, Decision, Version
from ghost_platform.storage.formats import upgrade_week

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import RunInfo
    from mlflow.entities.model_registry import ModelVersion, RegisteredModel

OWNER = "ghost_warehouse"
_MOST_REMEMBERED = 100
_OUR_TAGS = {OWNER, "champions", "rejected_fits", "content_key", "fit", "simulated", "support"}
_OUR_TAGS |= {"training_weeks", "decision"}

Copies = dict[str, dict[str, str]]


class Lineage:
    """A registered model, as it was when read. A change of champion reaches MLflow through `write`.

    Attributes:
        champions: The versions that have served, in order. A rollback drops the last.
        rejected: The fits that a person has taken out of service.
    """

    def __init__(self, client: MlflowClient, model: RegisteredModel, copies: Copies) -> None:
        self.client, self.name, self._model = client, model.name, model
        self._stored = {int(v.version): v for v in client.search_model_versions(f"name = {model.name!r}")}
        self._tags = {n: copies.get(_identity(v), {}) | v.tags for n, v in sorted(self._stored.items())}
        self.tags = copies.get(_identity(model), {}) | model.tags
        self.rejected: list[str] = json.loads(self.tags.get("rejected_fits", "[]"))
        promoted = [n for n, tags in self._tags.items() if "replaced" in tags or _was_promoted(tags)]
        served = json.loads(self.tags["champions"]) if "champions" in self.tags else promoted
        self.champions: list[int] = [number for number in served if number in self._stored]
        if (alias := model.aliases.get(CHAMPION)) and self.champions[-1:] != [int(alias)]:
            self._succeed(int(alias), is_by_hand=True)

    @property
    def versions(self) -> list[Version]:
        """Oldest first."""
        return [self._parse(number) for number in self._tags]

    def make_champion(self, number: int, is_by_hand: bool = False) -> None:
        if self.champions[-1:] != [number]:
            self._succeed(number, is_by_hand)

    def roll_back(self) -> None:
        self._swap_favour(self.champions.pop(), self.champions[-1])

    def create_version(self, candidate: Candidate, run: RunInfo) -> int:
        """Register the model of a finished run. The version and its tags appear in one transaction."""
        tags = {
            "content_key": candidate.key,
            "fit": candidate.fit,
            "simulated": json.dumps(bool(candidate.evidence.simulated)),
            "support": candidate.evidence.support,
            "training_weeks": json.dumps([str(week) for week in candidate.evidence.training_weeks]),
        }
        return int(
            self.client.create_model_version(self.name, f"{run.artifact_uri}/model", run.run_id, tags).version
        )

    def record(self, number: int, decision: Decision) -> None:
        self._tags[number]["decision"] = decision.to_json()
        self.client.set_model_version_tag(self.name, str(number), "decision", decision.to_json())

    def write(self) -> Copies:
        """Make MLflow's alias, tags and descriptions say what is true. Gives the tags, to be kept."""
        client, model = self.client, self._model
        self.tags["champions"] = json.dumps(self.champions[-_MOST_REMEMBERED:])
        self.tags["rejected_fits"] = json.dumps(self.rejected[-_MOST_REMEMBERED:])
        if self.champions and str(model.aliases.get(CHAMPION)) != str(self.champions[-1]):
            client.set_registered_model_alias(self.name, CHAMPION, str(self.champions[-1]))
        for key, value in _ours(self.tags).items() - model.tags.items():
            client.set_registered_model_tag(self.name, key, value)
        for version in self.versions:
            stored, number = self._stored[version.number], str(version.number)
            for key, value in _ours(self._tags[version.number]).items() - stored.tags.items():
                client.set_model_version_tag(self.name, number, key, value)
            # What a user has written below the rule is theirs.
            own, rule, theirs = (stored.description or "").partition("\n\n---")
            if version.decision and own != (description := self._describe(version, version.decision)):
                is_ours = not own or own.startswith(("Champion", "Not ", "Former champion"))
                client.update_model_version(
                    self.name,
                    number,
                    description + (rule + theirs if is_ours else f"\n\n---\n{stored.description}"),
                )
        copies = {_identity(self._stored[number]): _ours(tags) for number, tags in self._tags.items()}
        return copies | {_identity(model): _ours(self.tags)}

    def _succeed(self, number: int, is_by_hand: bool) -> None:
        # Going back to an older version is a verdict on the newer; going forward is none on the older.
        if is_by_hand and self.champions:
            self._swap_favour(self.champions[-1] if number < self.champions[-1] else None, number)
        self.champions.append(number)

    def _swap_favour(self, loser: int | None, winner: int) -> None:
        lost, won = (self._tags.get(number or 0, {}).get("fit") for number in (loser, winner))
        self.rejected = [fit for fit in dict.fromkeys([*self.rejected, lost]) if fit and fit != won]

    def _describe(self, version: Version, decision: Decision) -> str:
        if CHAMPION in version.aliases:
            lines = ["Champion." if decision.promoted else "Champion, by a person's choice."]
        else:
            lines = ["Former champion." if version.number in self.champions else "Not the champion."]
        if decision.promoted == (version.number in self.champions):
            lines[0] += f" When it was registered: {decision.summary}"
        return "\n\n".join([*lines, *map(str, decision.gates)])

    def _parse(self, number: int) -> Version:
        stored, tags, is_champion = self._stored[number], self._tags[number], self.champions[-1:] == [number]
        aliases = {alias for alias, target in self._model.aliases.items() if int(target) == number}
        return Version(
            name=self.name,
            number=number,
            aliases=tuple(sorted(aliases - {CHAMPION} | ({CHAMPION} if is_champion else set()))),
            key=tags.get("content_key", ""),
            run_id=stored.run_id or "",
            source=stored.source or "",
            created=pd.Timestamp(stored.creation_timestamp, unit="ms", tz="UTC"),
            training_weeks=tuple(
                upgrade_week(self.name, w) for w in json.loads(tags.get("training_weeks", "[]"))
            ),
            simulated=json.loads(tags.get("simulated", "false")),
            decision=Decision.from_json(tags["decision"]) if "decision" in tags else None,
            replaced=self.champions[-2] if is_champion and len(self.champions) > 1 else None,
            support=tags.get("support", ""),
            fit=tags.get("fit", ""),
        )


def _identity(stored: ModelVersion | RegisteredModel) -> str:
    """With its time, so that one that is deleted and made again inherits nothing."""
    return f"{stored.name}/{getattr(stored, 'version', '')}/{stored.creation_timestamp}"


def _ours(tags: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if key in _OUR_TAGS}


def _was_promoted(tags: dict[str, str]) -> bool:
    return "decision" in tags and Decision.from_json(tags["decision"]).promoted
