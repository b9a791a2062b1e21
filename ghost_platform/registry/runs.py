"""Writes one MLflow run, once, however often it is asked for or interrupted."""

import hashlib
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ghost_platform.registry.records import RunRecord

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import RunInfo


def log_run(
    client: "MlflowClient",
    experiment_id: str,
    key: str,
    record: RunRecord,
    add_files: Callable[[Path], None] | None = None,
) -> "RunInfo":
    """The finished run for `key`. `add_files` may put more artifacts in the folder that it is given."""
    from mlflow.entities import Metric, Param

    digest = hashlib.sha256(f"{record.name}\n{key}".encode()).hexdigest()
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
        _write_files(record, Path(scratch))
        if add_files:
            add_files(Path(scratch))
        tags = {**record.tags, "run_key": digest}
        info = client.create_run(experiment_id, tags=tags, run_name=record.name).info
        client.log_batch(info.run_id, metrics, params, synchronous=True)
        client.log_artifacts(info.run_id, scratch)
    client.set_terminated(info.run_id)
    return info


def _write_files(record: RunRecord, folder: Path) -> None:
    if record.card:
        (folder / "model_card.md").write_text(record.card, "utf-8")
    if record.weekly is not None:
        record.weekly.to_csv(folder / "weekly_scores.csv")
    for name, table in record.tables.items():
        table.to_csv(folder / name, index=False)
    for name, figure in record.figures.items():
        if isinstance(figure, bytes):
            (folder / name).write_bytes(figure)
        else:
            figure.savefig(folder / name)
