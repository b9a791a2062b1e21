"""The pictures that a page carries, as `templates/shell/scene.js` and `replay.js` read them."""

import base64
import gzip
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ghost_platform.evaluation.scores import densest_cells
from ghost_platform.parallel import map_slices

REGION_LEVELS = (0.5, 0.9)
_UNKNOWN = -99999


def pack(galleries: Mapping[str, list[dict]], stages: Sequence[dict] = (), reels: Sequence[dict] = ()) -> str:
    """The footage as text that is safe inside a script element, whatever the names in it."""
    footage = {"galleries": galleries, "stages": stages, "reels": reels}
    text = json.dumps(footage, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=5, mtime=0)).decode()


def points(x: ArrayLike, y: ArrayLike) -> list[list[float]]:
    """For each row of the (rows, points) arrays, its known points as one flat list, to a tenth."""
    rows = np.stack([x, y], axis=-1).astype(float).round(1)
    return [
        row[known].ravel().tolist() for row, known in zip(rows, np.isfinite(rows).all(axis=-1), strict=True)
    ]


def region_runs(probabilities: np.ndarray) -> list[tuple[np.ndarray, ...]]:
    """For each density and region, the flat indices at which runs of its cells start and stop."""
    flat = probabilities.reshape(len(probabilities), -1)

    def outline(part: slice) -> Iterable[tuple[np.ndarray, ...]]:
        regions = []
        for inside in densest_cells(flat[part], REGION_LEVELS):
            changes = np.diff(inside, prepend=False, append=False)
            row, cell = np.divmod(np.flatnonzero(changes), changes.shape[1])
            regions.append(np.split(cell.astype(np.int16), np.flatnonzero(np.diff(row)) + 1))
        return zip(*regions, strict=True)

    return [runs for part in map_slices(outline, len(flat), max_rows=256) for runs in part]


def steps(values: Any, scale: int = 1) -> dict:
    """A column as whole-number differences between neighbours, which are small and so compress well."""
    whole = np.nan_to_num(np.rint(np.asarray(values, np.float64) * scale), nan=_UNKNOWN).astype(np.int64)
    return {"steps": np.diff(whole, prepend=0).tolist(), "scale": scale, "unknown": _UNKNOWN}
