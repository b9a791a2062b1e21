"""Ingestion: the assets that take providers' files to the tables of each match, week by week.

Work is keyed, locked and published match by match, so memory holds one match, a bad match stops no other,
and a match that moves to another week replaces itself.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import dagster as dg
from dagster import AssetExecutionContext as Context

from ghost_platform.errors import GhostError
from ghost_platform.orchestration import display
from ghost_platform.orchestration.building import Result, step_asset, weekly_table
from ghost_platform.orchestration.inventory import Arrival, Inventory, naming, take_inventory
from ghost_platform.orchestration.keeper_tables import FEATURES, FRAMES, MATCHES, QUALITY, SAMPLES
from ghost_platform.orchestration.stored_matches import MATCH_TABLES, is_stored, store_match
from ghost_platform.storage.keys import listing_key
from ghost_platform.storage.tables import Stamp, Table
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.tracking.match import Match

WEEKS = dg.DynamicPartitionsDefinition(name="match_week")
GROUP = "goalkeeper_data"


def of_week(warehouse: Warehouse, table: Table, week: str) -> dict[str, Stamp]:
    return {match: stamp for match, stamp in warehouse.stamps(table).items() if stamp.notes["week"] == week}


def matches_to_ingest(warehouse: Warehouse, inventory: Inventory) -> dict[str, str]:
    """The week of each match that is new, changed, or gone from the folder that it came from."""
    stored = warehouse.stamps(MATCHES)
    gone = {
        match: stamp.notes["week"]
        for match, stamp in stored.items()
        if match not in inventory.arrivals
        and stamp.notes["origin"]["folder"] == str(inventory.folder)
        and inventory.refused_files.isdisjoint(stamp.notes["origin"]["files"])
    }
    # A run that was killed while publishing a new match can leave its frames without its row in `matches`.
    gone |= {
        match: stamp.notes["week"] for match, stamp in warehouse.stamps(FRAMES).items() if match not in stored
    }
    return gone | {
        match: arrival.week
        for match, arrival in inventory.arrivals.items()
        if match not in stored
        or stored[match].notes["origin"] != _origin(inventory, arrival)
        or not is_stored(warehouse, match, arrival.key)
    }


def _origin(inventory: Inventory, arrival: Arrival) -> dict[str, Any]:
    return {"folder": str(inventory.folder), "files": [str(path) for path in arrival.source.files]}


@lru_cache(maxsize=1)
def _survey(context: Context) -> tuple[Inventory, dict[str, str]]:
    """One look at the data folder for each step, however many weeks it covers."""
    inventory = take_inventory(context.resources.warehouse, context.resources.matches.data_dir)
    return inventory, matches_to_ingest(context.resources.warehouse, inventory)


def each_match(
    warehouse: Warehouse, matches: Iterable[str], work: Callable[[str], None]
) -> Iterator[GhostError]:
    for match in sorted(matches):
        try:
            with warehouse.lock(f"match {match}"):
                work(match)
        except GhostError as error:
            yield error


def _ingest_week(context: Context, week: str) -> Iterator[GhostError]:
    warehouse = context.resources.warehouse
    inventory, due = _survey(context)

    def ingest(match_id: str) -> None:
        arrival, stamp = inventory.arrivals.get(match_id), warehouse.stamp(MATCHES, match_id)
        if arrival is None:
            if stamp is None or stamp.notes["origin"]["folder"] == str(inventory.folder):
                for table in (FEATURES, SAMPLES, *MATCH_TABLES):
                    warehouse.remove(table, match_id)
        elif stamp and is_stored(warehouse, match_id, arrival.key):
            notes = stamp.notes | {"origin": _origin(inventory, arrival)}
            warehouse.publish(MATCHES, match_id, warehouse.read(MATCHES, [match_id]), stamp.key, **notes)
        else:
            match = _load(arrival)
            store_match(warehouse, match, arrival.key, week, _origin(inventory, arrival))
            context.log_event(dg.AssetObservation(FRAMES.name, partition=week, metadata=_orientation(match)))

    return each_match(warehouse, (match for match in due if due[match] == week), ingest)


def _load(arrival: Arrival) -> Match:
    try:
        match = arrival.source.load()
        if listing_key(arrival.source.files) != arrival.listing:
            raise GhostError(
                "its files changed while they were being read. Run again once the copy has ended."
            )
    except Exception as error:  # Even a reader's own fault is one bad match, not the end of the season.
        cause = error if isinstance(error, GhostError | OSError) else repr(error)
        raise GhostError(naming(arrival.source, cause)) from error
    return match


def _orientation(match: Match) -> dict[str, Any]:
    from ghost_platform.reports.orientation import plot_orientation

    return {"match": match.info.match_id, "orientation": display.picture(plot_orientation(match))}


def _describe_frames(context: Context, week: str) -> dict[str, Any]:
    warehouse = context.resources.warehouse
    quality = warehouse.read(QUALITY, of_week(warehouse, QUALITY, week)).drop(columns=["topic", "match_week"])
    parts = of_week(warehouse, FRAMES, week)
    return {
        "matches": len(parts),
        "dagster/partition_row_count": sum(stamp.rows for stamp in parts.values()),
        "quality": display.records(quality.to_dict("records")),
    }


def _list_files(context: Context, _: list) -> Result:
    inventory, due = _survey(context)
    shown = {"folder": str(inventory.folder), "matches": len(inventory.arrivals), "to_ingest": len(due)}
    return Result(shown, {"readable": inventory.problems})


match_files = step_asset(
    "match_files",
    finish=_list_files,
    description="The matches in the data folder, each with its provider, id and week.",
    group=GROUP,
    resources=["matches"],
    checks={"readable": "Every match in the folder has an id and a date, and belongs in this warehouse."},
)
frames = weekly_table(
    FRAMES,
    weeks=WEEKS,
    is_stale=lambda context, week: week in _survey(context)[1].values(),
    build=_ingest_week,
    describe=_describe_frames,
    group=GROUP,
    deps=["match_files"],
    resources=["matches"],
)
ASSETS = [match_files, frames]
