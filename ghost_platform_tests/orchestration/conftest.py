import shutil
from types import SimpleNamespace

import pytest

from ghost_platform_tests.orchestration.seasons import run, season


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Two weeks taken to registered models, in a warehouse that held only a README. Tests only read it."""
    folder = tmp_path_factory.mktemp("trained")
    data, warehouse = season(folder / "data", weeks=2), folder / "warehouse"
    warehouse.mkdir()
    (warehouse / "README.md").write_text("Run-time state.")
    return SimpleNamespace(data=data, warehouse=warehouse, output=run(data, warehouse).output)


@pytest.fixture
def copied(trained, tmp_path):
    """The same data and warehouse in another place, to change."""
    return SimpleNamespace(
        data=shutil.copytree(trained.data, tmp_path / "data"),
        warehouse=shutil.copytree(trained.warehouse, tmp_path / "warehouse"),
    )
