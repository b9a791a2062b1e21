"""The warehouse folder: its format, its locks, and publishing and reading its tables.

Nothing in it is ever changed in place, so any number of runs and readers can share it, and a killed run
leaves only whole files.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from ghost_platform.errors import InputError
from ghost_platform.storage import files
from ghost_platform.storage.keys import digest
from ghost_platform.storage.tables import Stamp, Table, read_part, read_stamp, write_part

FORMAT_VERSION = 1
MANIFEST = "warehouse.json"
DEMO_FOLDER = "demo"
WHOLE = "all"
"""The one part of a table that is not split."""


class Warehouse:
    """Opens the warehouse at `root`, making it if it is new."""

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).expanduser().resolve()
        self.tables = self.root / "tables"
        self.staging = self.root / "staging"
        self.mlflow = self.root / "mlflow"
        self.reports = self.root / "reports"
        if (version := self._manifest()["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"{self.root} is a warehouse of format {version}, and this release reads format "
                f"{FORMAT_VERSION}. Upgrade ghost-platform."
            )
        self.staging.mkdir(parents=True, exist_ok=True)
        if not (self.root / MANIFEST).exists():
            with self._editing_manifest():
                pass

    @classmethod
    def existing(cls, root: Path | str) -> "Warehouse":
        """The warehouse at `root` for reading, or the demo's inside it while it has no tables of its own."""
        root = Path(root).expanduser()
        for folder in (root, root / DEMO_FOLDER):
            if any(folder.glob("tables/*/*.parquet")):
                return cls(folder)
        raise InputError(f"{root} holds no tables yet. Fill it with `ghost run DATA_DIR` or `ghost demo`.")

    def lock(self, name: str) -> FileLock:
        """A lock between processes, which its holder may take again, and which is released if it dies."""
        return FileLock(self.root / "locks" / _file_name(name), is_singleton=True)

    def staged(self, target: Path) -> AbstractContextManager[Path]:
        """A path to write a file or a new folder at; it is renamed to `target` once the block has ended."""
        return files.staged(target, self.staging)

    @contextmanager
    def building(self, target: Path, key: str) -> Iterator[Path]:
        """Like `staged`, for a file that cannot carry its own key. The key is kept beside it."""
        with self.staged(target) as draft:
            yield draft
            _key_file(target).unlink(missing_ok=True)
        _key_file(target).write_text(key, encoding="utf-8")

    def is_built(self, target: Path, key: str) -> bool:
        return target.exists() and _key_file(target).exists() and _key_file(target).read_text() == key

    def publish(self, table: Table, part: str, rows: pd.DataFrame, /, key: str, **notes: Any) -> None:
        """Validate `rows`, then make them the table's `part` in one step. `notes` go into its stamp."""
        self.publish_together(part, key, [(table, rows, notes)])

    def publish_together(
        self, part: str, key: str, drafts: Sequence[tuple[Table, pd.DataFrame, dict[str, Any]]]
    ) -> None:
        """Publish one part of several tables, in order, once all have been validated and written."""
        with ExitStack() as stack:
            for table, rows, notes in reversed(drafts):
                draft = stack.enter_context(self.staged(self.path(table, part)))
                write_part(draft, table, table.validate(rows), Stamp(part, key, len(rows), notes))

    def remove(self, table: Table, part: str) -> None:
        self.path(table, part).unlink(missing_ok=True)

    def path(self, table: Table, part: str) -> Path:
        return self.tables / table.name / f"{_file_name(part)}.parquet"

    def stamp(self, table: Table, part: str = WHOLE) -> Stamp | None:
        return read_stamp(self.path(table, part))

    def stamps(self, table: Table) -> dict[str, Stamp]:
        """The stamp of every published part, in order of part."""
        found = filter(None, map(read_stamp, (self.tables / table.name).glob("*.parquet")))
        return {stamp.part: stamp for stamp in sorted(found, key=lambda stamp: stamp.part)}

    def is_current(self, table: Table, part: str, key: str) -> bool:
        stamp = self.stamp(table, part)
        return stamp is not None and stamp.key == key

    def read(
        self, table: Table, parts: Iterable[str] | None = None, columns: list[str] | None = None
    ) -> pd.DataFrame:
        """The rows of some parts, or of all. With no parts, an empty table."""
        parts = self.stamps(table) if parts is None else parts
        pieces = [read_part(self.path(table, part), columns)[1] for part in parts]
        if not pieces:
            return pd.DataFrame(columns=columns or list(table.columns))
        return pd.concat(pieces, ignore_index=True)

    @property
    def simulated(self) -> bool | None:
        """Whether the data here is simulated; None until there is some."""
        return self._manifest().get("simulated")

    @property
    def is_demo(self) -> bool:
        """A demo keeps its models to itself, even where an MLflow server is configured."""
        return self.root.name == DEMO_FOLDER and bool(self.simulated)

    def admit(self, simulated: bool) -> None:
        """Refuse data of the other kind: the first to arrive makes a warehouse real or simulated for good."""
        if self.simulated is None:
            with self._editing_manifest() as manifest:
                manifest.setdefault("simulated", simulated)
        if self.simulated != simulated:
            offered, held = ("simulated", "real") if simulated else ("real", "simulated")
            raise InputError(
                f"this data is {offered} and {self.root} holds {held} data. They are never mixed: "
                "choose another --warehouse."
            )

    def remember(self, name: str, settings: dict[str, Any]) -> None:
        """Keep a run's settings, for the runs that no one starts by hand."""
        if self.recall(name) != settings:
            with self._editing_manifest() as manifest:
                manifest.setdefault("settings", {})[name] = settings

    def recall(self, name: str) -> dict[str, Any]:
        return self._manifest().get("settings", {}).get(name, {})

    def _manifest(self) -> dict[str, Any]:
        path = self.root / MANIFEST
        try:
            return json.loads(path.read_bytes())
        except FileNotFoundError:
            return {"format_version": FORMAT_VERSION}
        except ValueError as error:
            raise InputError(f"{path} is not valid JSON: {error}") from error

    @contextmanager
    def _editing_manifest(self) -> Iterator[dict[str, Any]]:
        with self.lock(MANIFEST), self.staged(self.root / MANIFEST) as draft:
            manifest = self._manifest()
            yield manifest
            draft.write_text(json.dumps(manifest, indent=2), encoding="utf-8")


def _key_file(target: Path) -> Path:
    return target.with_name(f".{target.name}.key")


def _file_name(name: str) -> str:
    # Names come from users' files. The key keeps apart those that differ only in case or punctuation.
    return f"{re.sub(r'[^A-Za-z0-9-]', '_', name)[:48]}-{digest(name)[:8]}"
