"""The weekly assets that turn a stored match into filtered keeper samples, and those into features."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import dagster as dg
import pandas as pd
from dagster import AssetExecutionContext as Context

from ghost_platform.errors import GhostError
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.rows.features import add_features
from ghost_platform.goalkeeper.rows.samples import keeper_samples
from ghost_platform.orchestration.building import weekly_table
from ghost_platform.orchestration.keeper_settings import KeeperSettings
from ghost_platform.orchestration.keeper_tables import FEATURES, FRAMES, MATCHES, SAMPLES
from ghost_platform.orchestration.keeper_weeks import GROUP, WEEKS, each_match, of_week
from ghost_platform.orchestration.stored_matches import stored_match
from ghost_platform.storage.keys import code_version, digest
from ghost_platform.storage.tables import Stamp, Table
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.tracking.match import Match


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
            return each_match(warehouse, matches, lambda match: self._build(warehouse, match, settings))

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

ASSETS = [derived.asset() for derived in DERIVED]
