"""One run of the NFL pipeline from the command line, on a season or on some of its weeks."""

from pathlib import Path

from ghost_platform.errors import InputError
from ghost_platform.nfl import tables
from ghost_platform.nfl.expected_points import load_utility
from ghost_platform.nfl.settings import NflSettings, NflSource
from ghost_platform.orchestration.nfl_keys import Season
from ghost_platform.orchestration.runner import Outcome, run_job
from ghost_platform.providers.big_data_bowl import SIMULATED_MARKER, find_weeks
from ghost_platform.storage.warehouse import Warehouse


def run_nfl(warehouse: Warehouse, folder: Path, settings: NflSettings, span: range | None = None) -> Outcome:
    """Take a folder's files to play values and models; or, given a span of weeks, those weeks to catches."""
    found = find_weeks(folder)
    weeks = [week for week in found if span is None or week in span]
    if not weeks:
        raise InputError(f"{folder} has none of those weeks. It has {', '.join(map(str, found))}.")
    load_utility(settings.utility)
    simulated = (folder / SIMULATED_MARKER).is_file()
    if warehouse.simulated is not None:
        warehouse.admit(simulated)
    source = NflSource(data_dir=str(folder.resolve()))
    covered = [str(week) for week in range(weeks[0], weeks[-1] + 1)]
    outcome = run_job(warehouse, "nfl_ingest", {"nfl_source": source}, covered)
    held = sorted(map(int, warehouse.stamps(tables.CATCHES)))
    if span is not None or not held:
        return outcome

    warehouse.remember("nfl_source", source.model_dump())
    warehouse.remember("nfl_settings", settings.model_dump())
    if kept := [str(week) for week in held if week not in found]:
        outcome.warnings.append(
            f"{folder} has no file for week(s) {', '.join(kept)}; their earlier catches are used."
        )
    if shortage := Season(warehouse, settings).shortage():
        outcome.failures.append(f"{shortage} The tables nfl_catches and nfl_plays are published.")
        return outcome
    covered = [str(week) for week in range(held[0], held[-1] + 1)]
    trained = run_job(warehouse, "nfl_train", {"nfl_settings": settings}, covered)
    return Outcome(
        outcome.failures + trained.failures,
        outcome.warnings + trained.warnings,
        outcome.metadata | trained.metadata,
    )
