"""Starting Dagster's UI and daemon and MLflow's UI together on this machine, and stopping them together."""

import os
import re
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import dagster as dg
import requests
from filelock import Timeout

from ghost_platform.errors import GhostError
from ghost_platform.orchestration.runtime.instance import (
    close_killed_runs,
    dagster_home,
    open_instance,
    set_aside_damaged_history,
)
from ghost_platform.registry.store import Registry
from ghost_platform.storage.catalog import refresh_catalog
from ghost_platform.storage.warehouse import Warehouse

HOST = "127.0.0.1"
STOP_SECONDS = 10


@dataclass
class Servers:
    warehouse: Warehouse
    dagster_url: str
    mlflow_url: str
    shown_settings: dict
    warnings: list[str]
    logs: dict[subprocess.Popen, Path] = field(default_factory=dict)

    def check(self) -> None:
        for process, log in self.logs.items():
            if process.poll() is not None:
                raise GhostError(f"{log.stem} stopped with status {process.returncode}; see {log}.")

    def keep_current(self) -> None:
        """Show new settings in the launchpad, and follow a champion that is moved in MLflow's UI."""
        self.check()
        with suppress(GhostError, requests.RequestException):
            if (settings := self.warehouse.manifest.settings) != self.shown_settings:
                with requests.Session() as session:
                    session.trust_env = False
                    reload = {"query": "mutation { reloadWorkspace { __typename } }"}
                    session.post(f"{self.dagster_url}/graphql", json=reload, timeout=180).raise_for_status()
                self.shown_settings = settings
            if (registry := Registry.of(self.warehouse)).is_own:
                registry.mend()


@contextmanager
def serving(
    warehouse: Warehouse, experiment: str, dagster_port: int | None, mlflow_port: int | None
) -> Iterator[Servers]:
    """Run the servers for as long as the block does. It starts once both UIs answer."""
    with ExitStack() as stack:
        try:
            stack.enter_context(warehouse.lock("daemon").acquire(blocking=False))
        except Timeout:
            raise GhostError(f"`ghost ui` is already running on {warehouse.root}.") from None
        warnings = warehouse.prepare() + set_aside_damaged_history(warehouse)
        location = ["--module-name", "ghost_platform.definitions", "--working-directory", str(warehouse.root)]
        ports = [_port(dagster_port, "--dagster-port", 3000)]
        commands = {
            "dagster-webserver": ["--host", HOST, "--port", str(ports[0]), *location],
            "dagster-daemon": ["run", *location],
        }
        refresh_catalog(warehouse)
        with open_instance(warehouse) as instance:
            close_killed_runs(warehouse, instance, daemon_died=True)
            if not Registry.of(warehouse).tracking_uri.startswith("http"):
                with warehouse.editing() as manifest:
                    manifest.mlflow_port = _port(mlflow_port, "--mlflow-port", 5000, manifest.mlflow_port)
                ports.append(manifest.mlflow_port)
                commands["mlflow"] = ["server", "--host", HOST, "--port", str(ports[1]), "--workers", "1"]
                _point_links(instance, ports[1])
        registry = Registry.of(warehouse)
        environment = os.environ | {
            "GHOST_WAREHOUSE": str(warehouse.root),
            "DAGSTER_HOME": str(dagster_home(warehouse)),
            "DAGSTER_DISABLE_TELEMETRY": "1",
            # In the environment, because a command line would show a database's password to every user.
            "MLFLOW_BACKEND_STORE_URI": registry.tracking_uri,
            "MLFLOW_REGISTRY_STORE_URI": registry.registry_uri,
            "MLFLOW_ARTIFACTS_DESTINATION": str(registry.artifact_root),
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }
        urls = f"http://{HOST}:{ports[0]}", registry.experiment_url(experiment)
        servers = Servers(warehouse, *urls, warehouse.manifest.settings, warnings)
        stack.callback(_stop, servers)
        (warehouse.root / "logs").mkdir(exist_ok=True)
        for program, arguments in commands.items():
            log = warehouse.root / "logs" / f"{program}.log"
            process = subprocess.Popen(
                [Path(sysconfig.get_path("scripts")) / program, *arguments],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stack.enter_context(log.open("wb")),
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            servers.logs[process] = log
        while not all(map(_answers, ports)):
            servers.check()
            time.sleep(0.3)
        yield servers


def _port(chosen: int | None, option: str, *usual: int) -> int:
    """The port that was asked for; or else the first usual one that is free, or any that is."""
    if chosen and _answers(chosen):
        raise GhostError(f"Port {chosen} is in use. Choose another with {option}.")
    if port := chosen or next((port for port in usual if not _answers(port)), None):
        return port
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def _point_links(instance: dg.DagsterInstance, port: int) -> None:
    """Record each asset's last materialization again, if it links to MLflow on another port."""
    for event in instance.get_latest_materialization_events(instance.get_asset_keys()).values():
        if event and (made := event.asset_materialization):
            links = {
                name: dg.MetadataValue.url(re.sub(rf"(?<=//{HOST}:)\d+", str(port), entry.url or ""))
                for name, entry in made.metadata.items()
                if isinstance(entry, dg.UrlMetadataValue)
            }
            if (metadata := {**made.metadata, **links}) != made.metadata:
                instance.report_runless_asset_event(
                    dg.AssetMaterialization(made.asset_key, metadata=metadata, tags=made.tags)
                )


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _end_with_offspring(server: int, by_force: bool) -> None:
    """A server's workers, and the runs that it launched, go with it."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(server)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(server, signal.SIGKILL if by_force else signal.SIGTERM)


def _stop(servers: Servers) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    for by_force in (False, True):
        for process in servers.logs:
            _end_with_offspring(process.pid, by_force)
        for process in servers.logs:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0.1))
