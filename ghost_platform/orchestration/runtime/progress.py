"""Progress bars for a run, drawn from Dagster's event log, so they show a cluster's work as well."""

import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import cast

import dagster as dg
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TaskID, TimeElapsedColumn
from sqlalchemy.exc import SQLAlchemyError

from ghost_platform.orchestration.factory.resources import TASK_DONE, TASKS

EVENTS = {dg.DagsterEventType(name) for name in ("STEP_START", "STEP_OUTPUT", "STEP_SUCCESS", "ENGINE_EVENT")}


@contextmanager
def showing_progress(instance: dg.DagsterInstance, tags: Mapping[str, str]) -> Iterator[None]:
    """Show a bar for each asset of the run that has these tags, or in a log a line for each step."""
    columns = SpinnerColumn(finished_text="✓"), "{task.description:<24}", BarColumn(), MofNCompleteColumn()
    ended = threading.Event()

    def follow() -> None:
        # If the event log fails, as on a full disk, the run itself says so.
        with suppress(SQLAlchemyError):
            _follow(instance, tags, bars, ended)

    console = Console(stderr=True)
    bars = Progress(*columns, TimeElapsedColumn(), console=console, refresh_per_second=4)
    with bars if console.is_interactive else nullcontext():
        follower = threading.Thread(target=follow)
        follower.start()
        try:
            yield
        finally:
            ended.set()
            follower.join()


def _follow(
    instance: dg.DagsterInstance, tags: Mapping[str, str], bars: Progress, ended: threading.Event
) -> None:
    tasks: dict[str, TaskID] = {}
    totals: dict[str, int] = {}
    cursor, last_look = None, False
    while not last_look:
        last_look = ended.wait(1)
        runs = instance.get_runs(dg.RunsFilter(tags=dict(tags)))
        # A run's event log is still being created until the run has started.
        if not runs or runs[0].status == dg.DagsterRunStatus.NOT_STARTED:
            continue
        page = instance.get_records_for_run(runs[0].run_id, cursor, EVENTS)
        cursor = page.cursor
        for event in (record.event_log_entry.get_dagster_event() for record in page.records):
            if not event.step_key:
                continue
            asset = re.split(r"[.\[]", event.step_key)[0]
            if asset not in tasks:
                tasks[asset], totals[asset] = bars.add_task(asset, total=1), 1
            stage = re.findall(r"\.(plan|build|judge)_", event.step_key)
            if stage == ["plan"] and event.is_successful_output:
                totals[asset] += cast(int, event.step_output_data.metadata[TASKS].value)
                bars.update(tasks[asset], total=totals[asset])
            elif (event.is_step_success and not stage) or (event.message or "").startswith(TASK_DONE):
                bars.advance(tasks[asset])
                if not bars.console.is_interactive:
                    done = bars.tasks[tasks[asset]].completed
                    bars.console.out(f"{time.strftime('%H:%M:%S')} {asset} {done:.0f}/{totals[asset]}")
