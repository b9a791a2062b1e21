"""Which edits and upgrades make a stage run again."""

import shutil
from importlib.metadata import version

import pytest

from ghost_platform.storage import code

STAGES = {
    "frames table": ("ghost_platform.providers.frames", "ghost_platform.providers.source"),
    "metrica": ("ghost_platform.providers.via_kloppy.metrica",),
    "nfl": ("ghost_platform.nfl.catches",),
    "ghost": ("ghost_platform.goalkeeper.recipe",),
}


@pytest.fixture
def changed(tmp_path, monkeypatch):
    """Gives the stages whose keys differ from those at the start, in a copy of the package."""
    shutil.copytree(
        code.ROOT / code.PACKAGE, tmp_path / code.PACKAGE, ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(code, "ROOT", tmp_path)

    def keys():
        code.code_version.cache_clear()
        code._read.cache_clear()
        return {stage: code.code_version(*modules) for stage, modules in STAGES.items()}

    before = keys()
    yield lambda: [stage for stage, key in keys().items() if key != before[stage]]
    code.code_version.cache_clear()


def test_an_edit_redoes_the_stages_that_run_it_and_a_comment_none(changed, tmp_path):
    reader = tmp_path / "ghost_platform/providers/big_data_bowl/editions.py"
    reader.write_text(reader.read_text().replace('"""', '"""Reworded. ', 1) + "\n# A comment.\n")
    assert changed() == []
    reader.write_text(reader.read_text() + "LAST_WEEK = 30\n")
    assert changed() == ["nfl"]


def test_an_upgrade_redoes_the_stages_that_use_the_library(changed, monkeypatch):
    monkeypatch.setattr(code, "version", lambda name: "99" if name == "kloppy" else version(name))
    assert changed() == ["metrica"]
