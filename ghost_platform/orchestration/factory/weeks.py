"""A pipeline's weeks: building one, reporting on it, and knowing which ones Dagster has to hear of again."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ghost_platform.orchestration.factory.pipeline import Intake, Pipeline, Site, Stage
from ghost_platform.orchestration.runtime.instance import dagster_home
from ghost_platform.registry.publishing import screen_week
from ghost_platform.storage.keys import digest
from ghost_platform.storage.tables import Header, SchemaViolation, Table
from ghost_platform.storage.warehouse import file_name
from ghost_platform.training.drift import drift_table, held_weeks
from ghost_platform.training.recipe import Recipe

NO_WEEK = "files"
"""Stands for the files whose week is not known."""


@dataclass(frozen=True)
class Report:
    """How a week's work ended. `state` stands for its inputs before the work and its tables after."""

    week: str
    state: str
    failures: dict[str, list[str]] = field(default_factory=dict)
    day: date = field(default_factory=lambda: datetime.now(UTC).date())

    def keep(self, site: Site) -> None:
        """Beside Dagster's own records, so that both are lost together."""
        with site.warehouse.staged(_path(site, self.week)) as draft:
            draft.write_bytes(_REPORT.dump_json(self))


_REPORT = TypeAdapter(Report)


def weekly_stages(pipeline: Pipeline) -> list[Stage]:
    return [*pipeline.source.stages, *(Stage([drift_table(model)], model.code) for model in pipeline.models)]


def build_week(site: Site, intake: Intake, week: str) -> Report:
    """Do a week's work, and judge its rows for drift."""
    failures: dict[str, list[str]] = {}
    for error in intake.build(week) if week in intake.weeks else ():
        failures.setdefault("schema" if isinstance(error, SchemaViolation) else "complete", []).append(
            str(error)
        )
    for model in site.pipeline.models:
        screen_week(site.warehouse, site.registry, model, week, parts_in(site, intake, model.rows, week))
    return Report(week, week_state(site, intake, week), failures)


def files_report(intake: Intake) -> Report:
    return Report(NO_WEEK, digest(intake.problems, str(intake.shown)))


def parts_in(site: Site, intake: Intake, table: Table, week: str) -> list[Header]:
    headers = (site.warehouse.header(table, part) for part in {week, *intake.weeks.get(week, ())})
    return sorted(
        (header for header in headers if header and header.week == week), key=lambda header: header.part
    )


def week_state(site: Site, intake: Intake, week: str) -> str:
    stages = weekly_stages(site.pipeline)
    keys = [[header.key for header in parts_in(site, intake, t, week)] for s in stages for t in s.tables]
    accepted = [key for key in site.warehouse.manifest.accepted if [key] in keys]
    return digest(intake.inputs(week), keys, [stage.code for stage in stages], accepted)


def last_report(site: Site, week: str) -> Report | None:
    try:
        return _REPORT.validate_json(_path(site, week).read_bytes())
    except OSError, ValueError:
        return None


def forget(site: Site, week: str) -> None:
    _path(site, week).unlink(missing_ok=True)


def weeks_due(site: Site, intake: Intake, known: Iterable[str], retry: bool) -> dict[str, str]:
    """The state of each week that is not as Dagster last heard. One that failed is due again the next day."""
    due, today = {}, datetime.now(UTC).date()
    for week in {*intake.weeks, *known}:
        state, last = week_state(site, intake, week), last_report(site, week)
        if last is None or last.state != state or (last.failures and (retry or last.day < today)):
            due[week] = state
    return due


def counts(parts: list[Header]) -> dict[str, Any]:
    """A week's rows, with those that are excluded by reason."""
    excluded = sum((Counter(getattr(header.notes, "excluded", {})) for header in parts), Counter[str]())
    rows = sum(header.rows for header in parts)
    shown = {"dagster/partition_row_count": rows} | (
        {"usable_rows": rows - excluded.total()} if excluded else {}
    )
    return shown | {f"excluded/{reason}": count for reason, count in excluded.most_common()}


def drift_warnings(site: Site, model: Recipe, week: str) -> list[str]:
    header = site.warehouse.header(drift_table(model), week)
    if header and header.notes.held:
        return held_warnings(site, [week])
    return [f"{week}: {header.notes.message}"] if header and header.notes.slipped else []


def held_warnings(site: Site, weeks: Container[str]) -> list[str]:
    return [
        f"{week}: {header.notes.message} It stays out of training until its files are corrected, or you run "
        f"`ghost accept {week}`."
        for week, header in held_weeks(site.warehouse).items()
        if week in weeks
    ]


def _path(site: Site, week: str) -> Path:
    return dagster_home(site.warehouse) / "reported" / site.pipeline.name / f"{file_name(week)}.json"
