"""A match in the warehouse: publishing its tables, and getting the same match back from them."""

import shutil
from dataclasses import replace

import pandas as pd

from ghost_platform.errors import GhostError
from ghost_platform.orchestration.soccer.tables import (
    EVENTS,
    FRAMES,
    MATCH_TABLES,
    MATCHES,
    QUALITY,
    MatchNotes,
    Origin,
)
from ghost_platform.providers.reader import RawMatch
from ghost_platform.storage.code import code_version
from ghost_platform.storage.keys import digest
from ghost_platform.storage.tables import Header, Table, WeekNotes
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.tracking.identity import play_of
from ghost_platform.tracking.match import Match
from ghost_platform.tracking.quality import quality_table
from ghost_platform.tracking.schemas import Events, Frames, match_row


def is_stored(warehouse: Warehouse, match_id: str, key: str) -> bool:
    return all(warehouse.is_current(table, match_id, key) for table in MATCH_TABLES)


def store_match(warehouse: Warehouse, match: Match, key: str, where: WeekNotes, origin: Origin) -> None:
    """Publish all of a match's tables, or, if any breaks its schema or the disk is full, none."""
    info, frames, week = match.info, match.frames, where.week
    players = pd.DataFrame(list(info.player_names.items()), columns=["player_id", "name"], dtype="str")
    labels = {"game_id": info.match_id, "match_week": week}
    rows = [
        frames.assign(match_week=pd.Series(week, frames.index, pd.CategoricalDtype([week]))),
        (EVENTS.typed() if match.events is None else match.events).assign(**labels),
        players.assign(**labels),
        quality_table(match).assign(**labels),
        MATCHES.typed([match_row(info) | labels]),
    ]
    notes = MatchNotes(
        **where.model_dump(),
        origin=origin,
        info=info,
        ends=match.ends.to_dict("list"),
        has_events=match.events is not None,
        has_visibility=bool(frames["visibility"].notna().any()),
        categories={name: list(c.cat.categories) for name, c in frames.select_dtypes("category").items()},
        remarks=match.notes,
        play=play_of(match),
        built_by=code_version(__name__),
    )
    drafts = zip(MATCH_TABLES, rows, [*[where] * (len(rows) - 1), notes], strict=True)
    warehouse.publish_together(info.match_id, key, list(drafts))


def stored_match(warehouse: Warehouse, match_id: str) -> Match:
    with warehouse.lock(f"match {match_id}"):
        header = warehouse.header(MATCHES, match_id)
        if header is None or not is_sound(warehouse, header):
            return rebuilt_match(warehouse, match_id)
        frames = warehouse.read(FRAMES, [match_id], list(Frames.to_schema().columns))
        events = warehouse.read(EVENTS, [match_id], list(Events.to_schema().columns))
    for name, categories in header.notes.categories.items():
        frames[name] = frames[name].astype("category").cat.set_categories(pd.Index(categories, dtype="str"))
    ends = pd.DataFrame(header.notes.ends).astype({"period_id": "int8"})
    return Match(header.notes.info, frames, events if header.notes.has_events else None, ends)


def is_sound(warehouse: Warehouse, header: Header[MatchNotes]) -> bool:
    """Whether all its tables are there, as today's code would write them."""
    return header.notes.built_by == code_version(__name__) and is_stored(warehouse, header.part, header.key)


def rebuilt_match(warehouse: Warehouse, match_id: str) -> Match:
    """The match that today's code makes of its stored frames and events."""
    header = warehouse.header(MATCHES, match_id)
    needed: list[Table] = [FRAMES, EVENTS, MATCHES]
    lost = [table for table in needed if not warehouse.header(table, match_id)]
    if header is None or lost:
        raise GhostError(
            f"{warehouse.path(lost[0], match_id)} is lost or damaged. Run on the folder of its files, "
            f"or take it out with `ghost remove {match_id}`."
        )
    notes, quality = (
        header.notes,
        warehouse.read(QUALITY, [match_id] if warehouse.header(QUALITY, match_id) else []),
    )
    dropped = quality[quality["topic"] == "dropped"]
    raw = RawMatch(
        warehouse.read(FRAMES, [match_id]),
        warehouse.read(EVENTS, [match_id]) if notes.has_events else None,
        {
            (period, team): far
            for period, team, far in pd.DataFrame(notes.ends)[
                ["period_id", "team_id", "defends_far_goal"]
            ].itertuples(index=False)
        },
        dict(zip(dropped["measure"], map(int, dropped["value"]), strict=True)),
        quality.loc[quality["topic"] == "notes", "detail"].tolist(),
    )
    match = raw.build(notes.info)
    return replace(match, notes=tuple(dict.fromkeys(match.notes)))


def rebuild(warehouse: Warehouse, match_id: str) -> Match:
    """Store a match again without its files."""
    match = rebuilt_match(warehouse, match_id)
    header, frames = warehouse.header(MATCHES, match_id), warehouse.header(FRAMES, match_id)
    assert header and frames
    if len(match.frames) < frames.rows:
        # Today's checks leave more out, and these may be the only copy.
        path = warehouse.path(FRAMES, match_id)
        shutil.copy2(path, warehouse.aside(path))
    content = header.notes.content or header.key
    where = WeekNotes(week=header.week, content=content)
    store_match(warehouse, match, digest(content, code_version(__name__)), where, header.notes.origin)
    return match
