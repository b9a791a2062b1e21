"""Finding a goalkeeper model by name, folder or registry address."""

from functools import cache
from pathlib import Path
from typing import Self

from ghost_platform.errors import ArtifactError, InputError
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.storage.artifact import stored_folder

BUNDLED = Path(__file__).parents[1] / "goalkeeper" / "bundled"
# Names for the registry's champions. "default" alone is the bundled model.
CHAMPIONS = {
    "full": "models:/ghost-gk-full@champion",
    "ghost-gk-full": "models:/ghost-gk-full@champion",
    "ghost-gk-default": "models:/ghost-gk-default@champion",
}


class GhostGkModel(KeeperModel):
    """Where a league-average keeper would stand. Rows come from `keeper_features`; nulls mean unknown."""

    @classmethod
    def from_variant(cls, variant: str = "default", warehouse: str | Path | None = None) -> Self:
        """The bundled `"default"`, the registry's champion of `"full"`, or any `models:/…` address.

        The registry is that of `MLFLOW_TRACKING_URI`, `warehouse`, `GHOST_WAREHOUSE` or `./warehouse`.
        """
        if variant == "default":
            return cls.load(BUNDLED)
        if not _is_registered(variant):
            raise InputError(f'Unknown variant {variant!r}: use "default", "full" or a models:/ address.')
        from ghost_platform.api.registries import open_registry

        return cls.load(open_registry(warehouse).fetch(CHAMPIONS.get(variant, variant)))


def resolve_model(model: KeeperModel | str | Path, warehouse: str | Path | None = None) -> KeeperModel:
    """A model as it is, or the one that a variant's name, an address or a folder stands for."""
    if isinstance(model, KeeperModel):
        return model
    if model == "default":
        return _bundled()
    folder = Path(model).expanduser()
    # An export is often named after its model, and is then what the name means.
    if model != "full" and stored_folder(folder).is_dir():
        return GhostGkModel.load(folder)
    if isinstance(model, str) and _is_registered(model):
        return GhostGkModel.from_variant(model, warehouse)
    raise ArtifactError(f'No model at {model}: give "default", "full", a models:/ address or a model folder.')


def _is_registered(name: str) -> bool:
    return name in CHAMPIONS or name.startswith("models:/")


@cache
def _bundled() -> GhostGkModel:
    return GhostGkModel.load(BUNDLED)
