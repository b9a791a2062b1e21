"""Finding the model registry that goes with a warehouse."""

from pathlib import Path

from ghost_platform.registry.store import Registry
from ghost_platform.storage.warehouse import MANIFEST, Warehouse, usual_root


def open_registry(warehouse: str | Path | None = None) -> Registry:
    """That of `warehouse`, `GHOST_WAREHOUSE` or `./warehouse`. Where there is no warehouse, none is made."""
    root = usual_root(warehouse)
    return Registry.of(Warehouse(root)) if (root / MANIFEST).exists() else Registry(root / "mlflow")
