"""Starting Dagster's UI and daemon and MLflow's UI together on this machine, and stopping them together."""

import os
import signal
import socket
import subprocess
import sysconfig
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout

from ghost_platform.errors import GhostError
from ghost_platform.orchestration.instance import close_killed_runs, dagster_home, open_instance
from ghost_platform.orchestration.resources import registry_of
from ghost_platform.storage.catalog import refresh_catalog
from ghost_platform.storage.warehouse import Warehouse

HOST = "127.0.0.1"
STOP_SECONDS = 10


@dataclass(frozen=True)
class Servers:
    dagster_url: str
    mlflow_url: str
    logs: dict[subprocess.Popen, Path]

    def check(self) -> None:
        for process, log in self.logs.items():
            if process.poll() is not None:
                raise GhostError(f"{log.stem} stopped with status {process.returncode}; see {log}.")


@contextmanager
def serving(warehouse: Warehouse, dagster_port: int, mlflow_port: int) -> Iterator[Servers]:
    """Run the servers for as long as the block does. It starts once both UIs answer."""
    registry = registry_of(warehouse)
    has_own_server = registry.tracking_uri.startswith("http")
    ports = {"--dagster-port": dagster_port} | ({} if has_own_server else {"--mlflow-port": mlflow_port})
    location = ["--module-name", "ghost_platform.definitions", "--working-directory", str(warehouse.root)]
    commands = {
        "dagster-webserver": ["--host", HOST, "--port", str(dagster_port), *location],
        "dagster-daemon": ["run", *location],
    }
    if not has_own_server:
        commands["mlflow"] = ["server", "--host", HOST, "--port", str(mlflow_port), "--workers", "1"]

    with ExitStack() as stack:
        try:
            stack.enter_context(warehouse.lock("daemon").acquire(blocking=False))
        except Timeout:
            raise GhostError(f"`ghost ui` is already running on {warehouse.root}.") from None
        for option, port in ports.items():
            if _answers(port):
                raise GhostError(f"Port {port} is in use. Choose another with {option}.")
        refresh_catalog(warehouse)
        with open_instance(warehouse) as instance:
            close_killed_runs(warehouse, instance, daemon_died=True)
        if not has_own_server:
            registry.prepare()
        environment = os.environ | {
            "GHOST_WAREHOUSE": str(warehouse.root),
            "DAGSTER_HOME": str(dagster_home(warehouse)),
            "DAGSTER_DISABLE_TELEMETRY": "1",
            # In the environment, because a command line would show a database's password to every user.
            "MLFLOW_BACKEND_STORE_URI": registry.tracking_uri,
            "MLFLOW_ARTIFACTS_DESTINATION": str(registry.artifact_root),
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }
        mlflow_url = "at MLFLOW_TRACKING_URI" if has_own_server else f"http://{HOST}:{mlflow_port}"
        servers = Servers(f"http://{HOST}:{dagster_port}", mlflow_url, {})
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
        while not all(map(_answers, ports.values())):
            servers.check()
            time.sleep(0.3)
        yield servers


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _stop(servers: Servers) -> None:
    # Each server leads a process group, which also holds its workers and the runs that it launched.
    deadline = time.monotonic() + STOP_SECONDS
    for request in (signal.SIGTERM, signal.SIGKILL):
        for process in servers.logs:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, request)
        for process in servers.logs:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0.1))
