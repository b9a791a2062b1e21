"""The warehouse folder: its format, its locks, and publishing and reading its tables.

Nothing in it is ever changed in place, so any number of runs and readers can share it, and a killed run
leaves only whole files.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd
import pyarrow as pa
from filelock import FileLock
from pydantic import BaseModel, ValidationError

from ghost_platform.errors import InputError
from ghost_platform.storage import files
from ghost_platform.storage.keys import digest
from ghost_platform.storage.tables import Header, Notes, Table, read_header, read_parts, write_part

FORMAT_VERSION = 2
MANIFEST = "warehouse.json"
DEMO_FOLDER = "demo"
SET_ASIDE = "set-aside"
WHOLE = "all"
"""The one part of a table that is not split."""

Draft = tuple[Table, pd.DataFrame, Notes]


class Manifest(BaseModel):
    """What a warehouse is, and what people have decided for it.

    Attributes:
        id: Tells its models from another warehouse's, in a registry that both use.
        predates_ids: Whether it may have registered models that carry no id.
        accepted: The content of each week that a person has let into training.
        removed: The content of each match that a person took out, so that its files do not bring it back.
    """

    format_version: int
    id: str = ""
    predates_ids: bool = False
    league: str = ""
    simulated: bool | None = None
    settings: dict[str, dict[str, Any]] = {}
    settings_asked_at: dict[str, float] = {}
    accepted: list[str] = []
    removed: dict[str, str] = {}
    mlflow_port: int = 5000


class Warehouse:
    """Opens the warehouse at `root`, making it if it is new."""

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).expanduser().resolve()
        self.tables = self.root / "tables"
        self.staging = self.root / "staging"
        self.mlflow = self.root / "mlflow"
        self.reports = self.root / "reports"
        if re.search(r"\?|%[0-9A-Fa-f]{2}", str(self.root)):
            # Dagster puts the path into a URL as it is, and would write to another place.
            raise InputError(
                f"{self.root} cannot be a warehouse: its path has a ?, or a % before two hex digits, which "
                "Dagster's database misreads. Rename the folder."
            )
        if (version := self.manifest.format_version) > FORMAT_VERSION:
            raise InputError(
                f"{self.root} is a warehouse of format {version}, and this release reads format "
                f"{FORMAT_VERSION}. Upgrade ghost-platform."
            )
        self.staging.mkdir(parents=True, exist_ok=True)
        if not (self.root / MANIFEST).exists():
            with self.editing():
                pass

    @classmethod
    def existing(cls, root: Path | str | None) -> Warehouse:
        """The warehouse at `root` for reading, or the demo's inside it while it has no tables of its own."""
        root = usual_root(root)
        for folder in (root, root / DEMO_FOLDER):
            if any(folder.glob("tables/*/*.parquet")):
                return cls(folder)
        raise InputError(f"{root} holds no tables yet. Fill it with `ghost run DATA_DIR` or `ghost demo`.")

    def lock(self, name: str) -> FileLock:
        """A lock between processes, which its holder may take again, and which is released if it dies."""
        return FileLock(self.root / "locks" / file_name(name), is_singleton=True, poll_interval=0.003)

    def staged(self, target: Path) -> AbstractContextManager[Path]:
        """A path to write a file or a new folder at; it is renamed to `target` once the block has ended."""
        return files.staged(target, self.staging)

    @contextmanager
    def building(self, target: Path, key: str) -> Iterator[Path]:
        """Like `staged`, for a file that cannot carry its own key. The key is kept beside it."""
        with self.staged(target) as draft:
            yield draft
            _key_file(target).unlink(missing_ok=True)
        self.note_key(target, key)

    def note_key(self, target: Path, key: str) -> None:
        _key_file(target).write_text(key, encoding="utf-8")

    def is_built(self, target: Path, key: str) -> bool:
        return (
            target.exists() and _key_file(target).exists() and _key_file(target).read_bytes() == key.encode()
        )

    def publish[N: Notes](
        self, table: Table[N], part: str, rows: pd.DataFrame, key: str, notes: N | None = None
    ) -> None:
        """Validate `rows`, then make them the table's `part` in one step."""
        self.publish_together(part, key, [(table, rows, notes or table.notes())])

    def publish_together(self, part: str, key: str, drafts: Sequence[Draft]) -> None:
        """Publish one part of several tables, in order, once all have been validated and written."""
        with ExitStack() as stack:
            for table, rows, notes in reversed(drafts):
                draft = stack.enter_context(self.staged(self.path(table, part)))
                write_part(draft, table, [table.checked(rows)], partial(Header, part, key, len(rows), notes))

    def remove(self, table: Table, part: str) -> None:
        self.path(table, part).unlink(missing_ok=True)

    def keep_only(self, table: Table, parts: Iterable[str]) -> None:
        for part in set(self.headers(table)) - set(parts):
            self.remove(table, part)

    def path(self, table: Table, part: str) -> Path:
        return self.tables / table.name / f"{file_name(part)}.parquet"

    def header[N: Notes](self, table: Table[N], part: str = WHOLE) -> Header[N] | None:
        return read_header(self.path(table, part), table.notes)

    def headers[N: Notes](self, table: Table[N]) -> dict[str, Header[N]]:
        """The header of every published part, in order of part."""
        found = (_own_header(path, table.notes) for path in (self.tables / table.name).glob("*.parquet"))
        return {header.part: header for header in sorted(filter(None, found), key=lambda header: header.part)}

    def is_current(self, table: Table, part: str, key: str) -> bool:
        header = self.header(table, part)
        return header is not None and header.key == key

    def read(
        self, table: Table, parts: Iterable[str] | None = None, columns: list[str] | None = None
    ) -> pd.DataFrame:
        """The rows of some parts, or of all. With no parts, an empty table."""
        parts = self.headers(table) if parts is None else parts
        pieces = [rows for _, rows in read_parts((self.path(table, part) for part in parts), Notes, columns)]
        if not pieces:
            return pd.DataFrame(columns=columns or list(table.columns))
        return pa.concat_tables(pieces, promote_options="permissive").to_pandas()

    def read_each(self, table: Table) -> Iterator[pd.DataFrame]:
        """One part after another, for a table that need not fit in memory. With no parts, an empty table."""
        return (self.read(table, parts) for parts in [[part] for part in self.headers(table)] or [[]])

    def prepare(self) -> list[str]:
        """Make ready for a run: take this release's format, and clear `tables` of damaged and stray files.

        Returns:
            What was set aside, in words.
        """
        if self.manifest.format_version < FORMAT_VERSION:
            with self.editing() as manifest:
                manifest.format_version, manifest.id = FORMAT_VERSION, manifest.id or uuid4().hex
                manifest.predates_ids = True
        files.remove_abandoned(self.staging)
        with self.lock(SET_ASIDE):
            return [
                f"{path} is damaged, or is not one of the table's own files. "
                f"It is now {path.replace(self.aside(path))}."
                for path in sorted(self.tables.glob("*/*.parquet"))
                if not _own_header(path, Notes) and path.exists()
            ]

    def aside(self, path: Path) -> Path:
        """A place to move or copy one of its files to, where no run reads or deletes it."""
        target = self.root / SET_ASIDE / f"{datetime.now(UTC):%Y%m%d-%H%M%S}" / path.relative_to(self.root)
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    @property
    def simulated(self) -> bool | None:
        """Whether the data here is simulated; None until there is some."""
        return self.manifest.simulated

    @property
    def is_demo(self) -> bool:
        """A demo keeps its models to itself, even where an MLflow server is configured."""
        return self.root.name == DEMO_FOLDER and bool(self.simulated)

    def admit(self, simulated: bool) -> None:
        """Refuse data of the other kind: the first to arrive makes a warehouse real or simulated for good."""
        if self.simulated is None:
            with self.editing() as manifest:
                manifest.simulated = simulated if manifest.simulated is None else manifest.simulated
        if self.simulated != simulated:
            offered, held = ("simulated", "real") if simulated else ("real", "simulated")
            raise InputError(
                f"this data is {offered} and {self.root} holds {held} data. They are never mixed: "
                "choose another --warehouse."
            )

    def remember(
        self, name: str, model: type[BaseModel], changes: Mapping[str, Any], asked_at: float | None = None
    ) -> None:
        """Change some of the settings kept under `name`, unless someone has asked for others since."""
        asked_at = asked_at or time.time()
        with self.editing() as manifest:
            if changes and asked_at > manifest.settings_asked_at.get(name, 0):
                try:
                    settings = model(**{**self.recall(name, model).model_dump(), **changes})
                except ValidationError as error:
                    problem = error.errors()[0]
                    raise InputError(
                        f"{problem['loc'][0]} is {problem['input']}: {problem['msg']}."
                    ) from error
                manifest.settings[name] = settings.model_dump(mode="json", exclude_defaults=True)
                manifest.settings_asked_at[name] = asked_at

    def recall[Settings: BaseModel](self, name: str, model: type[Settings]) -> Settings:
        """The settings kept under `name`, less any that this release no longer has."""
        kept = self.manifest.settings.get(name, {})
        return model(**{key: value for key, value in kept.items() if key in model.model_fields})

    @property
    def manifest(self) -> Manifest:
        path = self.root / MANIFEST
        try:
            return Manifest.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return Manifest(format_version=FORMAT_VERSION, id=uuid4().hex)
        except ValueError as error:
            raise InputError(
                f"{path} is damaged. Restore it, or delete it and give your settings again."
            ) from error

    @contextmanager
    def editing(self) -> Iterator[Manifest]:
        """The manifest, which is written back if the block ends well."""
        with self.lock(MANIFEST), self.staged(self.root / MANIFEST) as draft:
            manifest = self.manifest
            yield manifest
            draft.write_text(manifest.model_dump_json(indent=2, exclude_defaults=True), encoding="utf-8")


def usual_root(root: Path | str | None = None) -> Path:
    """`root`, or else `GHOST_WAREHOUSE`, or else ./warehouse."""
    return Path(root or os.environ.get("GHOST_WAREHOUSE") or "warehouse").expanduser()


def _own_header[N: Notes](path: Path, notes: type[N]) -> Header[N] | None:
    """None for a copy of a part under another name, too."""
    header = read_header(path, notes)
    return header if header and path.stem == file_name(header.part) else None


def _key_file(target: Path) -> Path:
    return target.with_name(f".{target.name}.key")


@cache
def file_name(name: str) -> str:
    # Names come from users' files. The key keeps apart those that differ only in case or punctuation.
    return f"{re.sub(r'[^A-Za-z0-9-]', '_', name)[:48]}-{digest(name)[:8]}"
