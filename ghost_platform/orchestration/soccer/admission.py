"""Whether a match may join those in the warehouse, and under which ids its people and teams do."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping

from ghost_platform.errors import InputError
from ghost_platform.orchestration.soccer.tables import MATCHES, MatchNotes, Origin
from ghost_platform.storage.tables import read_header
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.tracking.identity import is_same_name, play_of, same_plays, scope_of
from ghost_platform.tracking.match import Match
from ghost_platform.tracking.sides import rename_ids


class Admission:
    """The stored matches' plays and ids. Use it under the lock `admission`, until the match is stored."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self._files: set[str] = set()
        self._notes: dict[str, MatchNotes] = {}
        # For teams and for players, each id's name in each scope that uses it.
        self._holders: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))

    def admit(self, match: Match, origin: Origin) -> Match:
        """The match, with any id that means someone else here made its own. A rival or a twin is refused."""
        self._catch_up()
        match_id, play, place = match.info.match_id, play_of(match), origin.files[0]
        twins = same_plays(play, {other: notes.play for other, notes in self._notes.items()})
        if (header := self.warehouse.header(MATCHES, match_id)) and match_id not in twins:
            old, new = header.notes.info, match.info
            has_moved = set(header.notes.origin.files).isdisjoint(origin.files)
            is_alike = old.kickoff == new.kickoff or old.team_names == new.team_names
            # A release that kept no path of the ball leaves only the facts to go by.
            if (has_moved and header.notes.play) or not is_alike:
                raise InputError(
                    f"{place} is another match than the {match_id} that came from "
                    f'{header.notes.origin.files[0]}. Give it its own "match_id" in a match.json, '
                    f"or first run `ghost remove {match_id}`."
                )
        for twin in twins:
            if twin != match_id and (other := self.warehouse.header(MATCHES, twin)):
                raise InputError(
                    f"{place} has the same play as match {twin}, from {other.notes.origin.files[0]}. "
                    "Under two ids it would be scored by models that learned it. `ghost remove` one of them."
                )
        info = match.info
        teams, players = (
            self._own_id(kind, names, scope_of(info))
            for kind, names in (("team_id", info.team_names), ("player_id", info.player_names))
        )
        ids = {kind: list(match.frames[kind].cat.categories) for kind in ("team_id", "player_id")}
        is_clear = all(teams(id_) == id_ for id_ in ids["team_id"]) and all(
            players(id_) == id_ for id_ in ids["player_id"]
        )
        self._files.discard(self.warehouse.path(MATCHES, match_id).name)
        return match if is_clear else rename_ids(match, teams, players)

    def _own_id(self, kind: str, names: Mapping[str, str], scope: str) -> Callable[[str], str]:
        holders = self._holders[kind]

        def own(id_: str) -> str:
            qualified, others = f"{id_} ({scope})", dict(holders.get(id_, {}))
            others.pop(scope, None)
            is_taken = any(not is_same_name(name, names.get(id_, "")) for name in others.values())
            return qualified if is_taken or qualified in holders else id_

        return own

    def _catch_up(self) -> None:
        """Read the headers that are new since the last look, which other runs may have written."""
        folder = self.warehouse.tables / MATCHES.name
        for name in set(os.listdir(folder) if folder.exists() else ()) - self._files:  # noqa: PTH208
            self._files.add(name)
            if header := read_header(folder / name, MatchNotes):
                notes = self._notes[header.part] = header.notes
                for kind, names in (
                    ("team_id", notes.info.team_names),
                    ("player_id", notes.info.player_names),
                ):
                    for id_ in notes.categories[kind]:
                        self._holders[kind][id_][scope_of(notes.info)] = names.get(id_, "")
