import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ghost_platform.storage.artifact import load_artifact, save_artifact

KILLED_SAVE = """
import os, sys
from pathlib import Path
from ghost_platform.storage.artifact import save_artifact
Path.replace = lambda *paths: os._exit(9)
save_artifact(Path(sys.argv[1]), "toy", {}, {"name": "killed"})
"""


def save(folder, name):
    save_artifact(folder, "toy", {"part": {"values": np.arange(3)}}, {"name": name})


def stored(folder):
    return load_artifact(folder, "toy")[1]["name"]


@pytest.mark.parametrize("step", ["pathlib.Path.write_bytes", "os.fsync", "pathlib.Path.replace"])
@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failed_save_leaves_the_old_model(tmp_path, monkeypatch, step, error):
    def fail(*arguments):
        raise error

    save(tmp_path / "model", "old")
    monkeypatch.setattr(step, fail)
    with pytest.raises(error):
        save(tmp_path / "model", "new")
    assert stored(tmp_path / "model") == "old"
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_kill_between_the_renames_leaves_the_old_model_until_the_next_save(tmp_path):
    folder = tmp_path / "model"
    save(folder, "old")
    for _ in range(2):
        killed = subprocess.run([sys.executable, "-c", KILLED_SAVE, folder], cwd=Path(__file__).parents[2])
        assert (killed.returncode, stored(folder)) == (9, "old")
    save(folder, "new")
    assert stored(folder) == "new"
    assert not list(tmp_path.glob(".model*"))
