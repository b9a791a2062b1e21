"""Opens an MLflow store: creates it whole or not at all, and follows the warehouse when it moves."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname
from uuid import uuid4

from filelock import FileLock

from ghost_platform.errors import GhostError

if TYPE_CHECKING:
    from mlflow import MlflowClient

# MLflow has no other switch for these, and reads some on import. The user's own values win.
for _name, _value in {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
}.items():
    os.environ.setdefault(_name, _value)

_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


class Connection:
    """The store at `MLFLOW_TRACKING_URI`, or else (and always, if `local`) SQLite in `folder`."""

    def __init__(self, folder: Path, local: bool = False) -> None:
        self.folder = Path(folder).resolve()
        self.artifact_root = self.folder / "artifacts"
        self.database = self.folder / "mlflow.db"
        own_uri = _sqlite_uri(self.database)
        self.tracking_uri = own_uri if local else os.environ.get("MLFLOW_TRACKING_URI") or own_uri
        self.is_own = self.tracking_uri == own_uri
        self.is_database = self.tracking_uri.startswith(_DATABASES)
        # Reentrant within a thread; the system releases it when its holder is killed.
        self._lock = FileLock(self.folder / "registry.lock")
        self._client: MlflowClient | None = None

    @property
    def exists(self) -> bool:
        return not self.is_own or self.database.exists()

    @property
    def address(self) -> str:
        """The tracking URI without its user and password, fit to show."""
        return re.sub(r"(?<=://)[^/]*@", "", self.tracking_uri)

    @contextmanager
    def reading(self) -> Iterator["MlflowClient"]:
        """A client whose failures reach the user as one message."""
        from mlflow.exceptions import MlflowException
        from sqlalchemy.exc import SQLAlchemyError

        try:
            self._client = self._client or self._open()
            yield self._client
        except (MlflowException, SQLAlchemyError) as error:
            cause = str(error).replace(self.tracking_uri, self.address).partition("\n")[0]
            raise GhostError(f"The MLflow store at {self.address} failed: {cause}") from error

    @contextmanager
    def writing(self) -> Iterator["MlflowClient"]:
        """As `reading`, for one process at a time."""
        with self._lock, self.reading() as client:
            yield client

    def experiment_id(self, name: str) -> str:
        with self.writing() as client:
            experiment = client.get_experiment_by_name(name)
            if experiment is None:
                # The random part lets a moved warehouse tell its own experiments from others in the database.
                location = (self.artifact_root / f"{name}-{uuid4().hex[:8]}").as_uri()
                return client.create_experiment(name, location if self.is_database else None)
            if experiment.lifecycle_stage == "deleted":
                client.restore_experiment(experiment.experiment_id)
            return experiment.experiment_id

    def _open(self) -> "MlflowClient":
        from mlflow import MlflowClient

        if self.is_own and self.exists:
            client = MlflowClient(self.tracking_uri, self.tracking_uri)
        elif self.is_database:
            if not self.tracking_uri.startswith("sqlite"):
                self._check_database()
            # MLflow creates its tables on first use, and two processes that do so at once crash.
            with self._lock:
                if not self.exists:
                    self._create_database()
                client = MlflowClient(self.tracking_uri, self.tracking_uri)
        else:
            return MlflowClient(self.tracking_uri, self.tracking_uri)
        self._follow_move(client)
        return client

    def _check_database(self) -> None:
        """Fail at once where the database is down: MLflow would retry for minutes."""
        import sqlalchemy as sql

        try:
            sql.create_engine(self.tracking_uri, poolclass=sql.NullPool).connect().close()
        except ModuleNotFoundError as error:
            raise GhostError(
                f"{self.address} needs the driver {error.name}. The `cluster` extra installs PostgreSQL's."
            ) from error

    def _create_database(self) -> None:
        """MLflow's migrations cannot resume after a kill, so they run on a scratch file."""
        from mlflow import MlflowClient

        with tempfile.TemporaryDirectory() as scratch:
            built = Path(scratch) / self.database.name
            MlflowClient(_sqlite_uri(built), _sqlite_uri(built))
            shutil.copyfile(built, self.database.with_suffix(".partial")).replace(self.database)

    def _follow_move(self, client: "MlflowClient") -> None:
        """Point MLflow's absolute paths at this folder. It has no call for that, so this is SQL."""
        import sqlalchemy as sql
        from mlflow.entities import ViewType

        for experiment in client.search_experiments(ViewType.ALL):
            old = experiment.artifact_location
            if (before := local_path(old)) is None:
                continue
            here = self.artifact_root / before.name
            # A copy of a warehouse must not take a shared database away from the original.
            if before == here or not (here.is_dir() and (self.is_own or not before.exists())):
                continue
            with sql.create_engine(self.tracking_uri, poolclass=sql.NullPool).begin() as transaction:
                for table, name in _PATH_COLUMNS:
                    column = sql.column(name, sql.String)
                    transaction.execute(
                        sql.update(sql.table(table, column))
                        .where(column.startswith(old, autoescape=True))
                        .values({name: sql.func.replace(column, old, here.as_uri())})
                    )


def local_path(uri: str) -> Path | None:
    """The path of a `file:` URI; None for any other."""
    parts = urlsplit(uri)
    return Path(url2pathname(parts.path)) if parts.scheme == "file" else None


def _sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/: ')}"
