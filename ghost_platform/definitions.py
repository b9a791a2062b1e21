"""The code location that Dagster's UI and daemon load, for the warehouse at GHOST_WAREHOUSE."""

import os

from ghost_platform.orchestration.definitions import build_definitions
from ghost_platform.storage.warehouse import Warehouse

defs = build_definitions(Warehouse(os.environ.get("GHOST_WAREHOUSE") or "warehouse"))
