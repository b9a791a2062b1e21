import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import pytest
import requests

from ghost_platform.registry.records import Candidate, Evidence, RunRecord
from ghost_platform.registry.store import Registry
from ghost_platform.training.serving import Serving


@pytest.fixture(autouse=True)
def no_server(monkeypatch):
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def blank_database(tmp_path_factory):
    registry = Registry(tmp_path_factory.mktemp("blank"), local=True)
    registry.experiment_url("Default")
    return registry.folder / "mlflow.db"


@pytest.fixture
def registry(tmp_path, blank_database):
    (tmp_path / "mlflow").mkdir()
    shutil.copyfile(blank_database, tmp_path / "mlflow" / "mlflow.db")
    return Registry(tmp_path / "mlflow")


@pytest.fixture
def publish(tmp_path):
    """Publishes a model that is one text file holding its key."""

    def publish(registry, key, log_loss=3.0, simulated=False, fit=None):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        (folder / "key.txt").write_text(key)
        scores = pd.DataFrame(
            {"week": 1, "block": ["007", "NA"], "rows": 9, "log_loss": log_loss, "cover_90": 0.9}
        )
        evidence = Evidence(scores, {"flat": 1.0}, [1], simulated)
        run = RunRecord("toy", params={"key": key}, metrics={"log_loss": log_loss})
        candidate = Candidate(
            "toy", key, fit or key, folder, Serving("builtins:str", ["x"], {"y": 0}), run, evidence, "toys"
        )
        return registry.publish(candidate, lambda *_: scores)

    return publish


@pytest.fixture(scope="session")
def mlflow_command(tmp_path_factory):
    """Runs a real MLflow server on a free loopback port, and yields its URL."""

    @contextmanager
    def serve(*arguments, **environment):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        environment = os.environ | environment | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        command = ["mlflow", *arguments, "--host", "127.0.0.1", "--port", str(port)]
        server = subprocess.Popen(
            command, env=environment, cwd=tmp_path_factory.mktemp("cwd"), process_group=0
        )
        url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 180
        try:
            while True:
                assert server.poll() is None, "the server stopped"
                assert time.monotonic() < deadline, "the server did not start"
                with suppress(requests.ConnectionError):
                    if requests.get(f"{url}/health").ok:
                        break
                time.sleep(0.25)
            yield url
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()

    return serve
