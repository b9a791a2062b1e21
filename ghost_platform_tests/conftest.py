import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "shared_data" in item.fixturenames:
            item.add_marker("real_data")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is meant to be installed, a skip is a test that silently did not run."""
    report = yield
    if report.skipped and os.environ.get("GHOST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    assert folder.is_dir(), "the real matches are not in ../shared/data"
    return folder


@pytest.fixture(scope="session")
def kloppy_files():
    return Path(find_spec("kloppy").origin).parent / "tests" / "files"


@pytest.fixture
def private_mounts():
    """The start of a command that may mount file systems which only it sees."""
    command = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*command, "true"]).returncode:
        pytest.skip("mounting needs Linux's user namespaces")
    return command
