"""Finding a goalkeeper model by name, folder or registry address."""

from functools import cache
from pathlib import Path
from typing import Self, cast

import pandas as pd

from ghost_platform.errors import ArtifactError, InputError
from ghost_platform.goalkeeper.model import BUNDLED, KeeperModel
from ghost_platform.goalkeeper.shots.model import NAME as GOAL_NAME
from ghost_platform.goalkeeper.shots.model import GoalModel
from ghost_platform.storage.artifact import stored_folder

BUNDLED_NAMES = ("bundled", "default")
CHAMPIONS = {
    "champion": "models:/ghost-gk-full@champion",
    "full": "models:/ghost-gk-full@champion",
    "ghost-gk-full": "models:/ghost-gk-full@champion",
    "ghost-gk-default": "models:/ghost-gk-default@champion",
}


class GhostGkModel(KeeperModel):
    """Where a league-average keeper would stand. Rows come from `keeper_features`; nulls mean unknown."""

    @classmethod
    def from_variant(cls, variant: str = "bundled", warehouse: str | Path | None = None) -> Self:
        """The `"bundled"` model, your own `"champion"`, or any `models:/…` address.

        The registry is that of `MLFLOW_TRACKING_URI`, `warehouse`, `GHOST_WAREHOUSE` or `./warehouse`.
        """
        if variant in BUNDLED_NAMES:
            return _named(cls.load(BUNDLED), "bundled")
        if not _is_registered(variant):
            raise InputError(f'Unknown variant {variant!r}: use "bundled", "champion" or a models:/ address.')
        return _from_registry(cls, CHAMPIONS.get(variant, variant), warehouse)

    def adapt(self, rows: pd.DataFrame, quiet: bool = False) -> Self:
        """A copy tuned to the feed of these `keeper_features`. Prints held-out scores before and after."""
        from ghost_platform.goalkeeper.adapting import adapt, describe_adaptation

        adapted = adapt(self, rows)
        if not quiet:
            print(describe_adaptation(adapted))
        return adapted


def resolve_model(model: KeeperModel | str | Path, warehouse: str | Path | None = None) -> KeeperModel:
    """A model as it is, or the one that a variant's name, an address or a folder stands for."""
    if isinstance(model, KeeperModel):
        return model
    if model in BUNDLED_NAMES:
        return _bundled()
    if _is_folder(model):
        return GhostGkModel.load(Path(model).expanduser())
    if isinstance(model, str) and _is_registered(model):
        return GhostGkModel.from_variant(model, warehouse)
    raise ArtifactError(
        f'No model at {model}: give "bundled", "champion", a models:/ address or a model folder.'
    )


def resolve_goal_model(
    goal: GoalModel | str | Path | None, ghost: object = None, warehouse: str | Path | None = None
) -> GoalModel | None:
    """A goal model as it is, or the one that a folder, an address or "ghost-gk-goal" stands for.

    With none named, a `ghost` that is named in the registry brings that registry's champion, if it has one.
    """
    if isinstance(goal, GoalModel):
        return goal
    champion = f"models:/{GOAL_NAME}@champion"
    if goal is None:
        if not (isinstance(ghost, str) and _is_registered(ghost) and not _is_folder(ghost)):
            return None
        from ghost_platform.api.registries import open_registry

        has_one = open_registry(warehouse).champion(GOAL_NAME)
        return _from_registry(GoalModel, champion, warehouse) if has_one else None
    if _is_folder(goal):
        return GoalModel.load(Path(goal).expanduser())
    if goal == GOAL_NAME or str(goal).startswith("models:/"):
        return _from_registry(GoalModel, champion if goal == GOAL_NAME else str(goal), warehouse)
    raise ArtifactError(f'No goal model at {goal}: give "{GOAL_NAME}", a models:/ address or a folder.')


def _from_registry[Model: KeeperModel | GoalModel](
    kind: type[Model], address: str, warehouse: str | Path | None
) -> Model:
    from ghost_platform.api.registries import open_registry

    registry = open_registry(warehouse)
    # An alias can move, so the version is settled first.
    address = registry.resolve(address).uri
    return _named(cast(Model, kind.load(registry.fetch(address))), address)


def _named[Model: KeeperModel | GoalModel](model: Model, source: str) -> Model:
    model.source = source
    return model


def _is_folder(name: str | Path) -> bool:
    """An export is often named after its model, and is then what the name means."""
    return name != "full" and stored_folder(Path(name).expanduser()).is_dir()


def _is_registered(name: str) -> bool:
    return name in CHAMPIONS or name.startswith("models:/")


@cache
def _bundled() -> GhostGkModel:
    return GhostGkModel.from_variant("bundled")
