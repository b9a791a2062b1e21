"""Providers' files to the tables of each match, and on to any rows that are derived from one match.

Work is keyed, locked and published match by match, so memory holds one match, a bad match stops no other,
and a match that moves to another week replaces itself.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from os.path import exists, getsize
from pathlib import Path
from typing import Any

import pandas as pd

from ghost_platform.errors import GhostError, InputError
from ghost_platform.orchestration.factory import display
from ghost_platform.orchestration.factory.pipeline import GONE, Intake, Site, Source, Stage
from ghost_platform.orchestration.soccer import stored
from ghost_platform.orchestration.soccer.admission import Admission
from ghost_platform.orchestration.soccer.inventory import (
    Arrival,
    Inventory,
    MatchFolder,
    listing_of,
    naming,
    sources_in,
    take_inventory,
)
from ghost_platform.orchestration.soccer.tables import FRAMES, MATCH_TABLES, MATCHES, Origin
from ghost_platform.parallel import thread_count
from ghost_platform.storage.code import code_version
from ghost_platform.storage.keys import digest
from ghost_platform.storage.tables import Table, WeekNotes
from ghost_platform.storage.warehouse import Warehouse, file_name
from ghost_platform.tracking.match import Match

# A small match keeps one core busy, under the interpreter's lock. So many repay starting other processes.
MANY_MATCHES, SMALL_MATCH_BYTES, MOST_PROCESSES = 40, 20_000_000, 4


@dataclass(frozen=True)
class Derived:
    """A table whose part for a match is made from the match, the settings, and the earlier tables' parts."""

    table: Table[WeekNotes]
    derive: Callable[[Match, Any, Mapping[str, pd.DataFrame]], pd.DataFrame]
    modules: Sequence[str]
    settings: Sequence[str] = ()


class Matches(Source):
    folder = MatchFolder

    def __init__(self, *derived: Derived) -> None:
        self.derived = derived
        self.stages = [Stage(MATCH_TABLES, code_version(stored.__name__))]
        self.stages += [Stage([each.table], code_version(*each.modules)) for each in derived]

    def listing(self, warehouse: Warehouse, folder: MatchFolder) -> str:
        return digest([listing_of(s) for s in sources_in(warehouse, folder) if all(map(exists, s.files))])

    def look(self, site: Site, folder: MatchFolder | None) -> MatchIntake:
        return MatchIntake(self.derived, site, folder)

    def remove(self, site: Site, matches: Sequence[str]) -> None:
        """Take matches out, and keep their files from bringing them back. One that was refused counts too."""
        warehouse, folder = site.warehouse, site.folder
        contents = {match: header.notes.content for match, header in warehouse.headers(MATCHES).items()}
        arrivals = take_inventory(warehouse, folder).arrivals if folder.data_dir else {}
        for match in matches:
            if not contents.get(match) and match in arrivals:
                contents[match] = arrivals[match].content
            if match not in contents and not any(warehouse.path(t, match).exists() for t in self._tables):
                raise InputError(f"There is no match {match} in {warehouse.root}. Nothing was removed.")
        with warehouse.editing() as manifest:
            manifest.removed |= {match: contents.get(match, "") for match in matches}
        for match in matches:
            self._delete(warehouse, match)

    def _delete(self, warehouse: Warehouse, match_id: str) -> None:
        with warehouse.lock(f"match {match_id}"):
            for table in self._tables:
                warehouse.remove(table, match_id)
            _picture(warehouse, match_id).unlink(missing_ok=True)

    @property
    def _tables(self) -> list[Table]:
        return [table for stage in reversed(self.stages) for table in stage.tables]

    def prune(self, site: Site, folder: MatchFolder, in_span: Callable[[str], bool] | None) -> list[str]:
        """Take out the folder's matches whose files are gone. One that moved or is unreadable stays."""
        intake, headers = self.look(site, folder), site.warehouse.headers(MATCHES)
        gone = [
            match
            for match, files in without_files(site.warehouse).items()
            if match not in intake.arrivals
            and Path(files[0]).is_relative_to(folder.data_dir)
            and any(map(_is_deleted, files))
            and (in_span is None or in_span(headers[match].week))
        ]
        for match in gone:
            self._delete(site.warehouse, match)
        return gone


def _is_deleted(file: str) -> bool:
    try:
        Path(file).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def without_files(warehouse: Warehouse) -> dict[str, list[str]]:
    """The stored matches that have lost a file, with all their files."""
    origins = {match: header.notes.origin.files for match, header in warehouse.headers(MATCHES).items()}
    return {match: files for match, files in origins.items() if not all(map(exists, files))}


class MatchIntake(Intake):
    def __init__(self, derived: Sequence[Derived], site: Site, folder: MatchFolder | None) -> None:
        self.derived, self.warehouse, self.settings = derived, site.warehouse, site.settings
        inventory = take_inventory(self.warehouse, folder) if folder else Inventory()
        self.arrivals, self.admission = inventory.arrivals, Admission(self.warehouse)
        places = {(arrival.week, match) for match, arrival in self.arrivals.items()}
        tables: list[Table] = [FRAMES, MATCHES, *(each.table for each in derived)]
        for table in tables:
            places |= {(header.week, match) for match, header in self.warehouse.headers(table).items()}
        weeks = defaultdict(list)
        for week, match in sorted(places):
            weeks[week].append(match)
        self.weeks = dict(weeks)
        if folder is None:
            return

        gone = {
            match: files
            for match, files in without_files(self.warehouse).items()
            if match not in self.arrivals
        }
        # What is left of a stored match, when its tracking is deleted, is no new match that lacks it.
        remains = {file for files in gone.values() for file in files}
        self.problems = list(
            dict.fromkeys(
                cause for source, cause in inventory.refused if not remains.issuperset(map(str, source.files))
            )
        )
        root = Path(folder.data_dir).expanduser().resolve()
        is_known = any(Path(file).is_relative_to(root) for file in remains) or self.warehouse.manifest.removed
        if not (self.arrivals or inventory.refused or is_known):
            raise InputError(f"No matches were found in {root}. `ghost inspect PATH` shows how one is read.")
        self.shown = {"folder": str(root), "matches": len(self.arrivals)} | (
            {GONE: ", ".join(gone)} if gone else {}
        )

    @cached_property
    def is_behind(self) -> bool:  # type: ignore[override]
        headers = self.warehouse.headers(MATCHES).values()
        return any(not stored.is_sound(self.warehouse, s) or self._stale(s.part, s.key) for s in headers)

    def inputs(self, week: str) -> object:
        arrivals = [self.arrivals[match] for match in self.weeks.get(week, ()) if match in self.arrivals]
        return [(arrival.listing, arrival.key) for arrival in arrivals], list(self._keys(""))

    def build(self, week: str) -> Iterator[GhostError]:
        for match_id in self.weeks[week]:
            try:
                with self.warehouse.lock(f"match {match_id}"):
                    self._derive(match_id, self._ingest(match_id))
            except GhostError as error:
                yield error if match_id in str(error) else type(error)(f"match {match_id}: {error}")

    def share_out[Done](self, work: Callable[[str], Done], weeks: Sequence[str]) -> list[Done]:
        small = {
            week: {m: self.arrivals[m] for m in self.weeks.get(week, ()) if self._is_small_and_new(m, week)}
            for week in weeks
        }
        processes = min(thread_count(), MOST_PROCESSES, len(weeks))
        if processes < 2 or sum(map(len, small.values())) < MANY_MATCHES:
            return super().share_out(work, weeks)
        from joblib import Parallel, delayed

        # `work` then finds little left to do, and reports the errors.
        jobs = (delayed(_build)(self._of(week, own), week) for week, own in small.items())
        return list(map(work, Parallel(processes, return_as="generator")(jobs)))

    def describe(self, week: str) -> dict[str, Any]:
        headers = (self.warehouse.header(MATCHES, match) for match in self.weeks.get(week, ()))
        own = [header for header in headers if header and header.week == week]
        pictures = {s.part: path for s in own if (path := _picture(self.warehouse, s.part)).exists()}
        rows = [
            {
                "match": s.part,
                "teams": " v ".join(s.notes.info.team_names.values()),
                "notes": "; ".join(s.notes.remarks),
            }
            for s in own
        ]
        shown = {
            f"orientation of {match}": display.picture(path.read_bytes()) for match, path in pictures.items()
        }
        return {"matches": display.records(rows)} | shown

    def _is_small_and_new(self, match_id: str, week: str) -> bool:
        arrival = self.arrivals.get(match_id)
        if not arrival or arrival.week != week or stored.is_stored(self.warehouse, match_id, arrival.key):
            return False
        return sum(map(getsize, filter(exists, arrival.source.files))) <= SMALL_MATCH_BYTES

    def _of(self, week: str, arrivals: dict[str, Arrival]) -> MatchIntake:
        """A copy with only these arrivals, to send to another process."""
        own = copy(self)
        own.arrivals, own.weeks, own.admission = arrivals, {week: list(arrivals)}, Admission(self.warehouse)
        return own

    def _ingest(self, match_id: str) -> Match | None:
        """Bring the match's own tables up to date. Gives the match if that took reading it."""
        warehouse, arrival, header = (
            self.warehouse,
            self.arrivals.get(match_id),
            self.warehouse.header(MATCHES, match_id),
        )
        if arrival is None or warehouse.manifest.removed.get(match_id) == arrival.content:
            is_there = any(
                warehouse.header(t, match_id) for t in (*MATCH_TABLES, *(d.table for d in self.derived))
            )
            return (
                stored.rebuild(warehouse, match_id)
                if is_there and not (header and stored.is_sound(warehouse, header))
                else None
            )
        origin = Origin(files=list(map(str, arrival.source.files)))
        if header and stored.is_stored(warehouse, match_id, arrival.key):
            if header.notes.origin != origin:
                notes = header.notes.model_copy(update={"origin": origin})
                warehouse.publish(MATCHES, match_id, warehouse.read(MATCHES, [match_id]), header.key, notes)
            return None
        match = _load(arrival)
        with warehouse.lock("admission"):
            match = self.admission.admit(match, origin)
            stored.store_match(
                warehouse, match, arrival.key, WeekNotes(week=arrival.week, content=arrival.content), origin
            )
        # Event data states its ends, and comes by the thousand.
        if not match.info.snapshots or match_id == self.weeks[arrival.week][0]:
            from ghost_platform.reports.orientation import plot_orientation

            with warehouse.staged(_picture(warehouse, match_id)) as draft:
                draft.write_bytes(display.png(plot_orientation(match)))
        return match

    def _derive(self, match_id: str, match: Match | None) -> None:
        header = self.warehouse.header(MATCHES, match_id)
        if header is None or not (stale := self._stale(match_id, header.key)):
            return
        match, made = match or stored.stored_match(self.warehouse, match_id), dict[str, pd.DataFrame]()
        for each in self.derived:
            if each.table.name not in stale:
                made[each.table.name] = self.warehouse.read(each.table, [match_id])
                continue
            rows = made[each.table.name] = each.derive(match, self.settings, made).assign(
                match_week=header.week
            )
            excluded = rows["excluded"].value_counts().to_dict() if "excluded" in rows else {}
            notes = WeekNotes(week=header.week, content=header.notes.content, excluded=excluded)
            self.warehouse.publish(each.table, match_id, rows, stale[each.table.name], notes)

    def _keys(self, key: str) -> Iterator[str]:
        for each in self.derived:
            yield (
                key := digest(
                    key, code_version(*each.modules), [getattr(self.settings, name) for name in each.settings]
                )
            )

    def _stale(self, match_id: str, key: str) -> dict[str, str]:
        """The key that each derived table should have, where it has another."""
        wanted = zip((each.table for each in self.derived), self._keys(key), strict=True)
        return {
            table.name: own for table, own in wanted if not self.warehouse.is_current(table, match_id, own)
        }


def _build(intake: MatchIntake, week: str) -> str:
    for _ in intake.build(week):
        pass
    return week


def _load(arrival: Arrival) -> Match:
    try:
        match = arrival.source.load()
        if listing_of(arrival.source) != arrival.listing:
            raise GhostError(
                "its files changed while they were being read. Run again once the copy has ended."
            )
    except Exception as error:  # Even a reader's own fault is one bad match, not the end of the season.
        cause = error if isinstance(error, GhostError | OSError) else repr(error)
        raise GhostError(naming(arrival.source, cause)) from error
    return match


def _picture(warehouse: Warehouse, match_id: str) -> Path:
    return warehouse.reports / "orientation" / f"{file_name(match_id)}.png"
