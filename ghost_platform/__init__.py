"""Learn where a league-average player would stand, and grade real players against it."""

from importlib import import_module
from typing import Any

from ghost_platform.compiling import ensure_a_cache

ensure_a_cache()

# Imported on first use, so that `ghost --help` does not wait for pandas and numba.
_HOMES = {
    "GhostError": "errors",
    "GhostGkDensity": "goalkeeper.densities",
    "GhostGkModel": "api.model",
    "GhostGkSettings": "goalkeeper.settings",
    "GoalModel": "goalkeeper.shots.model",
    "Match": "tracking.match",
    "add_ghost_gk": "api.ghosts",
    "compute_ghost_gk": "api.ghosts",
    "keeper_features": "api.ghosts",
    "load_match": "providers.loading",
    "match_report": "api.pages",
    "plot_ghost": "api.plots",
    "plot_shot": "api.plots",
    "score_match": "api.scoring",
    "score_shots": "api.scoring",
    "shot_features": "api.scoring",
    "similar_keepers": "api.verdicts",
    "summarise": "api.verdicts",
    "summarise_shots": "goalkeeper.shots.summaries",
    "unusual_episodes": "goalkeeper.grading.episodes",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
