"""The weekly assets: provider files to frames, frames to filtered samples, and samples to features.

Work is keyed, locked and published match by match, so memory holds one match, a bad match stops no other,
and a match that moves to another week replaces itself.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import dagster as dg
import pandas as pd
from dagster import AssetExecutionContext as Context

from ghost_platform.errors import GhostError
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.features import add_features
from ghost_platform.goalkeeper.samples import keeper_samples
from ghost_platform.orchestration import display
from ghost_platform.orchestration.building import Result, step_asset, weekly_table
from ghost_platform.orchestration.inventory import Arrival, Inventory, naming, take_inventory
from ghost_platform.orchestration.keeper_settings import KeeperSettings
from ghost_platform.orchestration.keeper_tables import FEATURES, FRAMES, MATCHES, QUALITY, SAMPLES
from ghost_platform.orchestration.stored_matches import MATCH_TABLES, is_stored, store_match, stored_match
from ghost_platform.storage.keys import code_version, digest, listing_key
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


def _each_match(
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
            for table in (FEATURES, SAMPLES, *MATCH_TABLES):
                warehouse.remove(table, match_id)
        elif stamp and is_stored(warehouse, match_id, arrival.key):
            notes = stamp.notes | {"origin": _origin(inventory, arrival)}
            warehouse.publish(MATCHES, match_id, warehouse.read(MATCHES, [match_id]), stamp.key, **notes)
        else:
            match = _load(arrival)
            store_match(warehouse, match, arrival.key, week, _origin(inventory, arrival))
            context.log_event(dg.AssetObservation(FRAMES.name, partition=week, metadata=_orientation(match)))

    return _each_match(warehouse, (match for match in due if due[match] == week), ingest)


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


@dataclass(frozen=True)
class Derived:
    """A table whose part for a match is made from that match and its part of `upstream`."""

    table: Table
    upstream: Table
    after: str
    derive: Callable[[Warehouse, Match, KeeperSettings], pd.DataFrame]

    def due(self, warehouse: Warehouse, settings: KeeperSettings) -> dict[str, set[str]]:
        """The matches with work left, by week. One that has moved is in both its weeks."""
        above, own = warehouse.stamps(self.upstream), warehouse.stamps(self.table)
        due: dict[str, set[str]] = {}
        for match, stamp in [*above.items(), *own.items()]:
            if match not in above or match not in own or own[match].key != self._key(above[match], settings):
                due.setdefault(stamp.notes["week"], set()).add(match)
        return due

    def asset(self) -> dg.AssetsDefinition:
        due = lru_cache(maxsize=1)(
            lambda context: self.due(context.resources.warehouse, context.resources.keeper)
        )

        def build(context: Context, week: str) -> Iterator[GhostError]:
            warehouse, settings = context.resources.warehouse, context.resources.keeper
            matches = due(context).get(week, ())
            return _each_match(warehouse, matches, lambda match: self._build(warehouse, match, settings))

        return weekly_table(
            self.table,
            weeks=WEEKS,
            is_stale=lambda context, week: week in due(context),
            build=build,
            describe=lambda context, week: count_rows(of_week(context.resources.warehouse, self.table, week)),
            group=GROUP,
            deps=[self.after],
            resources=["keeper"],
        )

    def _key(self, upstream: Stamp, settings: KeeperSettings) -> str:
        return digest(upstream.key, settings.sample_hz, settings.grid_depth_m, code_version("goalkeeper"))

    def _build(self, warehouse: Warehouse, match_id: str, settings: KeeperSettings) -> None:
        if (above := warehouse.stamp(self.upstream, match_id)) is None:
            warehouse.remove(self.table, match_id)
        elif not warehouse.is_current(self.table, match_id, key := self._key(above, settings)):
            week = above.notes["week"]
            try:
                rows = self.derive(warehouse, stored_match(warehouse, match_id), settings).assign(
                    match_week=week
                )
                excluded = {str(reason): int(n) for reason, n in rows["excluded"].value_counts().items()}
                warehouse.publish(self.table, match_id, rows, key, week=week, excluded=excluded)
            except GhostError as error:
                raise type(error)(f"match {match_id}: {error}") from error


def count_rows(parts: dict[str, Stamp]) -> dict[str, int]:
    """Counts of samples or features, with the exclusions by reason."""
    excluded = sum((Counter(stamp.notes["excluded"]) for stamp in parts.values()), Counter[str]())
    rows = sum(stamp.rows for stamp in parts.values())
    counts = {
        "matches": len(parts),
        "dagster/partition_row_count": rows,
        "usable_rows": rows - excluded.total(),
    }
    return counts | {f"excluded/{reason}": count for reason, count in excluded.most_common()}


def _samples(_: Warehouse, match: Match, settings: KeeperSettings) -> pd.DataFrame:
    return keeper_samples(match, settings.sample_hz, Grid(settings.grid_depth_m))


def _features(warehouse: Warehouse, match: Match, _: KeeperSettings) -> pd.DataFrame:
    rows = add_features(match, warehouse.read(SAMPLES, [match.info.match_id]))
    return rows.assign(provider=match.info.provider, simulated=match.info.simulated)


DERIVED = (
    Derived(SAMPLES, MATCHES, FRAMES.name, _samples),
    Derived(FEATURES, SAMPLES, SAMPLES.name, _features),
)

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
ASSETS = [match_files, frames, *(derived.asset() for derived in DERIVED)]
