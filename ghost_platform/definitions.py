"""The code location that Dagster's UI and daemon load, for the warehouse at GHOST_WAREHOUSE."""

from ghost_platform.orchestration.definitions import build_definitions
from ghost_platform.storage.warehouse import Warehouse, usual_root

defs = build_definitions(Warehouse(usual_root()))
