"""Brings a model of an older format up to the present one. The figures here are history: never edit them."""

from typing import Any

import numpy as np

FORMAT_VERSION = 2

Arrays = dict[str, dict[str, np.ndarray]]


def upgrade(parts: Arrays, metadata: dict[str, Any]) -> None:
    """Add, in place, what the release that wrote the model kept in its code."""
    if metadata["format_version"] == 1:
        {"goalkeeper": _keeper_from_1, "nfl": _nfl_from_1}[metadata["kind"]](parts, metadata)
    metadata["format_version"] = FORMAT_VERSION


def upgrade_week(model: str, week: str) -> str:
    """A week as a registered model has it. Format 1 named the NFL's by number, and read only 2018."""
    return f"2018-{week:0>2}" if model.startswith("nfl-") and week.isdigit() else week


def _keeper_from_1(parts: Arrays, metadata: dict[str, Any]) -> None:
    mirrored = {}
    for name in metadata["feature_names"]:
        is_signed = name.endswith(("_y", "_vy", "_angle")) and "spread" not in name
        formula = f"{name} - 34" if is_signed and name.endswith("_y") and "trend" not in name else name
        mirrored[f"{formula} - {name[-1]}" if "_ago_" in name else formula] = -1 if is_signed else 1
    mirrored |= dict.fromkeys(["sine", "sine * closeness", "sine * deepest_defender_x"], -1)
    mirrored |= dict.fromkeys(["x / distance", "log(distance + 3)", "abs(y)", "closeness"], 1)
    for name in ("ball_x", "ball_vx", "defending_centroid_vx", "phase", "ball_2000ms_ago_x"):
        mirrored[f"isnan({name})"] = 1
    mirrored |= {"isnan(ball_trend_1s_x)": 1, "isnan(defending_trend_1s_x)": 1}
    terms = {
        "x": "ball_x",
        "y": "ball_y - 34",
        "distance": "maximum(hypot(x, y), 0.5)",
        "sine": "y / distance",
        "closeness": "exp(-distance / 15)",
    }
    metadata["inputs"] = {"terms": terms, "mirrored": mirrored}

    nodes = 0.9 * np.sinh(np.linspace(-3.0, 3.0, 20))
    _add(parts, "forest", nodes=nodes, reach=1.7 * np.gradient(nodes), uniform_share=1e-5)
    _add(parts, "network", input_limit=5.0)
    _add(parts, "scale", input_limit=5.0)
    _add(parts, "point", trees_share=0.3, origin_m=np.array([12, 0], np.float32), unit_m=4.0)
    _add(parts, "scatter", limits_m=[0.1, 15.0], own_widths=[[[1.0, 1.0], [0.0, 0.0]]])
    _add(parts, "scatter", new_widths=[[[1.4, 1.4], [0.55, 0.55]]])
    # It knew no feeds. A model of snapshots took all continuous tracking for a new one.
    metadata["new_feed_flag"] = "continuous_tracking" if metadata["snapshots_only"] else None


def _nfl_from_1(parts: Arrays, metadata: dict[str, Any]) -> None:
    metadata["settings"]["tree_catches"] = 0
    _add(parts, "grid", floor=1e-20)
    if metadata["model"] == "nfl-yac":
        _add(parts, "grid", yards=np.arange(-10.0, 113), goal_padding=2)
    else:
        _add(parts, "grid", x=np.arange(-10.0, 111), y=np.arange(-28.0, 29), offsets=np.arange(-30.0, 31))


def _add(parts: Arrays, part: str, **constants: Any) -> None:
    parts.setdefault(part, {}).update({name: np.asarray(value) for name, value in constants.items()})
