"""Writes one MLflow run, once, however often it is asked for or interrupted."""

import hashlib
import math
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ghost_platform.registry.records import RunRecord

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import RunInfo

WEEKLY_SCORES = "weekly_scores.csv"
_DATA_PARAMETERS = ("data_version", "training_rows", "training_weeks", "folds", "held_out")


def log_run(
    client: MlflowClient,
    experiment_id: str,
    key: str,
    record: RunRecord,
    add_files: Callable[[Path], None] | None = None,
) -> RunInfo:
    """The finished run for `key`. `add_files` may put more artifacts in the folder that it is given."""
    from mlflow.entities import Metric, Param

    digest = hashlib.sha256(key.encode()).hexdigest()
    for run in client.search_runs([experiment_id], f"tags.run_key = '{digest}'"):
        if run.info.status == "FINISHED":
            return run.info
        client.delete_run(run.info.run_id)

    points = [(name, value, 0) for name, value in record.metrics.items()]
    if record.weekly is not None:
        for name, values in record.weekly.items():
            points += [(f"weekly/{name}", value, step) for step, value in enumerate(values, start=1)]
    now_ms = round(time.time() * 1000)
    metrics = [
        Metric(name, float(value), now_ms, step) for name, value, step in points if math.isfinite(value)
    ]
    params = [Param(name, str(value)) for name, value in record.params.items()]

    with tempfile.TemporaryDirectory() as scratch:
        write_files(record, Path(scratch), add_files)
        tags = {**record.tags, "run_key": digest}
        info = client.create_run(experiment_id, tags=tags, run_name=record.name).info
        client.log_batch(info.run_id, metrics, params, synchronous=True)
        client.log_artifacts(info.run_id, scratch)
    client.set_terminated(info.run_id)
    return info


def write_files(record: RunRecord, folder: Path, add_files: Callable[[Path], None] | None) -> None:
    if record.card:
        (folder / "model_card.md").write_text(record.card, "utf-8")
    if record.weekly is not None:
        record.weekly.to_csv(folder / WEEKLY_SCORES)
    for name, table in record.tables.items():
        table.to_csv(folder / name, index=False)
    for name, image in record.figures.items():
        (folder / name).write_bytes(image)
    if add_files:
        add_files(folder)


def what_changed(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """A few words on how two versions' parameters differ."""
    if not before:
        return "first fit"
    changed = [name for name in after if name in before and before[name] != after[name]]
    words = [f"{name} {after[name]:.20}" for name in changed if name not in _DATA_PARAMETERS]
    if "training_weeks" in changed:
        words.insert(0, f"{int(after['training_weeks']) - int(before['training_weeks']):+} week(s)")
    elif "data_version" in changed and not words:
        words = ["changed data"]
    return ", ".join(words[:3]) or "new code"
