import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real matches are not in ../shared/data")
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
