"""Opens an MLflow store: creates it whole or not at all, and follows the warehouse when it moves."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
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
# The experiment is last, since it is by its path that a move is noticed.
_PATH_COLUMNS = (
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
    ("runs", "artifact_uri"),
    ("experiments", "artifact_location"),
)


class Connection:
    """The stores at `MLFLOW_TRACKING_URI` and `MLFLOW_REGISTRY_URI`, or else SQLite in `folder`.

    With `local`, it is always the latter.
    """

    def __init__(self, folder: Path, local: bool = False) -> None:
        self.folder = Path(folder).resolve()
        self.artifact_root = self.folder / "artifacts"
        self.database = self.folder / "mlflow.db"
        own_uri = _sqlite_uri(self.database)
        named = {} if local else os.environ
        self.tracking_uri = named.get("MLFLOW_TRACKING_URI") or own_uri
        self.registry_uri = named.get("MLFLOW_REGISTRY_URI") or self.tracking_uri
        self._own_uri = own_uri
        self.is_own = self.tracking_uri == self.registry_uri == own_uri
        self.is_database = self.tracking_uri.startswith(_DATABASES)
        # Reentrant within a thread; the system releases it when its holder is killed.
        self._lock = FileLock(self.folder / "registry.lock")
        self._client: MlflowClient | None = None

    @property
    def exists(self) -> bool:
        return not self.is_own or self.database.exists()

    @property
    def address(self) -> str:
        """Where the models are, fit to show."""
        return without_password(self.registry_uri)

    @contextmanager
    def reading(self) -> Iterator[MlflowClient]:
        """A client whose failures reach the user as one message."""
        from mlflow.exceptions import MlflowException
        from sqlalchemy.exc import SQLAlchemyError

        try:
            self._client = self._client or self._open()
            yield self._client
        except (MlflowException, SQLAlchemyError) as error:
            cause = without_password(str(error)).partition("\n")[0]
            stores = " or ".join(
                {without_password(uri): "" for uri in (self.tracking_uri, self.registry_uri)}
            )
            raise GhostError(f"The MLflow store at {stores} failed: {cause}") from error

    @contextmanager
    def writing(self) -> Iterator[MlflowClient]:
        """As `reading`, for one process at a time."""
        with self._lock, self.reading() as client:
            yield client

    def experiment_id(self, name: str) -> str:
        with self.writing() as client:
            experiment = client.get_experiment_by_name(name)
            if experiment is None:
                # The random part lets a moved warehouse tell its own experiments from others in the database.
                location = (self.artifact_root / f"{name}-{uuid4().hex[:8]}").as_uri()
                # Without the tag, the UI opens it on its pages for language models.
                tags = {"mlflow.experimentKind": "custom_model_development"}
                return client.create_experiment(name, location if self.is_database else None, tags)
            if experiment.lifecycle_stage == "deleted":
                client.restore_experiment(experiment.experiment_id)
            return experiment.experiment_id

    def _open(self) -> MlflowClient:
        from mlflow import MlflowClient

        uris = self.tracking_uri, self.registry_uri
        for uri in set(uris):
            if uri.startswith(_DATABASES) and not uri.startswith("sqlite"):
                _check_database(uri)
        # MLflow creates its tables on first use, and two processes that do so at once crash.
        may_create = any(uri.startswith(_DATABASES) for uri in uris) and not (self.is_own and self.exists)
        with self._lock if may_create else nullcontext():
            if self._own_uri in uris and not self.database.exists():
                self._create_database()
            client = MlflowClient(*uris)
        if self.is_database:
            self._follow_move(client)
        return client

    def _create_database(self) -> None:
        """MLflow's migrations cannot resume after a kill, so they run on a scratch file."""
        from mlflow import MlflowClient

        with tempfile.TemporaryDirectory() as scratch:
            built = Path(scratch) / self.database.name
            MlflowClient(_sqlite_uri(built), _sqlite_uri(built))
            shutil.copyfile(built, self.database.with_suffix(".partial")).replace(self.database)

    def _follow_move(self, client: MlflowClient) -> None:
        """Point MLflow's absolute paths at this folder. It has no call for that, so this is SQL."""
        import sqlalchemy as sql
        from mlflow.entities import ViewType

        for experiment in client.search_experiments(ViewType.ALL):
            old = experiment.artifact_location
            if (before := local_path(old)) is None:
                continue
            here = self.artifact_root / before.name
            # A copy of a warehouse must not take a shared database away from the original.
            is_ours = self.tracking_uri == self._own_uri and before.parent.name == self.artifact_root.name
            if before == here or not (is_ours or (here.is_dir() and not before.exists())):
                continue
            for table, name in _PATH_COLUMNS:
                uri, column = (
                    self.registry_uri if table == "model_versions" else self.tracking_uri,
                    sql.column(name, sql.String),
                )
                if uri.startswith(_DATABASES):
                    with sql.create_engine(uri, poolclass=sql.NullPool).begin() as transaction:
                        transaction.execute(
                            sql.update(sql.table(table, column))
                            .where(column.startswith(old, autoescape=True))
                            .values({name: sql.func.replace(column, old, here.as_uri())})
                        )


def _check_database(uri: str) -> None:
    """Fail at once where the database is down: MLflow would retry for minutes."""
    import sqlalchemy as sql

    try:
        sql.create_engine(uri, poolclass=sql.NullPool).connect().close()
    except ModuleNotFoundError as error:
        raise GhostError(
            f"{without_password(uri)} needs the driver {error.name}. The `cluster` extra has PostgreSQL's."
        ) from error


def without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def local_path(uri: str) -> Path | None:
    """The path of a `file:` URI; None for any other."""
    parts = urlsplit(uri)
    return Path(url2pathname(parts.path)) if parts.scheme == "file" else None


def _sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/: ')}"
