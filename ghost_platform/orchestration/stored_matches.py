"""A match in the warehouse: publishing its tables, and getting the same match back from them."""

from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from ghost_platform.errors import GhostError
from ghost_platform.orchestration.keeper_tables import EVENTS, FRAMES, MATCHES, PLAYERS, QUALITY
from ghost_platform.storage.tables import Stamp
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.tracking.match import Match, MatchInfo
from ghost_platform.tracking.quality import quality_table
from ghost_platform.tracking.schemas import Events, Frames, match_row

# `matches` is last: its row says that the match is there.
MATCH_TABLES = (FRAMES, EVENTS, PLAYERS, QUALITY, MATCHES)
_INFO = TypeAdapter(MatchInfo)


def is_stored(warehouse: Warehouse, match_id: str, key: str) -> bool:
    return all(warehouse.is_current(table, match_id, key) for table in MATCH_TABLES)


def store_match(warehouse: Warehouse, match: Match, key: str, week: str, origin: dict[str, Any]) -> None:
    """Publish all of a match's tables, or, if any breaks its schema or the disk is full, none."""
    info, frames = match.info, match.frames
    no_events = pd.DataFrame(
        {name: pd.Series(dtype=str(c.dtype)) for name, c in Events.to_schema().columns.items()}
    )
    players = pd.DataFrame(list(info.player_names.items()), columns=["player_id", "name"])
    labels = {"game_id": info.match_id, "match_week": week}
    rows = [
        frames.assign(match_week=pd.Series(week, frames.index, pd.CategoricalDtype([week]))),
        (no_events if match.events is None else match.events).assign(**labels),
        players.assign(**labels),
        quality_table(match).assign(**labels),
        pd.DataFrame([match_row(info) | labels]),
    ]
    facts = {
        "origin": origin,
        "info": _INFO.dump_python(info, mode="json"),
        "ends": match.ends.to_dict("list"),
        "has_events": match.events is not None,
        "has_visibility": bool(frames["visibility"].notna().any()),
        # Parquet keeps only the categories that are used, and columns must share theirs.
        "categories": {
            name: list(column.cat.categories) for name, column in frames.select_dtypes("category").items()
        },
    }
    drafts = [
        (table, table_rows, {"week": week} | (facts if table is MATCHES else {}))
        for table, table_rows in zip(MATCH_TABLES, rows, strict=True)
    ]
    warehouse.publish_together(info.match_id, key, drafts)


def stored_info(stamp: Stamp) -> MatchInfo:
    """A match's facts, from its stamp in `matches`."""
    return _INFO.validate_python(stamp.notes["info"])


def stored_match(warehouse: Warehouse, match_id: str) -> Match:
    with warehouse.lock(f"match {match_id}"):
        stamp = warehouse.stamp(MATCHES, match_id)
        if stamp is None or not is_stored(warehouse, match_id, stamp.key):
            raise GhostError(f"Match {match_id} is not wholly in the warehouse. Ingest its week again.")
        frames = warehouse.read(FRAMES, [match_id], list(Frames.to_schema().columns))
        events = warehouse.read(EVENTS, [match_id], list(Events.to_schema().columns))
    for name, categories in stamp.notes["categories"].items():
        frames[name] = frames[name].astype("category").cat.set_categories(pd.Index(categories, dtype="str"))
    ends = pd.DataFrame(stamp.notes["ends"]).astype({"period_id": "int8"})
    return Match(stored_info(stamp), frames, events if stamp.notes["has_events"] else None, ends)
