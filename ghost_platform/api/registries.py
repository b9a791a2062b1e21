"""Finding the model registry that goes with a warehouse."""

import os
from pathlib import Path

from ghost_platform.registry.store import Registry
from ghost_platform.storage.warehouse import MANIFEST, Warehouse


def open_registry(warehouse: str | Path | None = None) -> Registry:
    """That of `warehouse`, `GHOST_WAREHOUSE` or `./warehouse`. Where there is no warehouse, none is made."""
    root = Path(warehouse or os.environ.get("GHOST_WAREHOUSE") or "warehouse").expanduser()
    return Registry.of(Warehouse(root)) if (root / MANIFEST).exists() else Registry(root / "mlflow")
