import os
import subprocess
import sys
from pathlib import Path

import ghost_platform

# Rights do not bind root, so the package is mounted read-only.
READ_ONLY = 'mount --bind "$1" "$1" && mount -o remount,ro,bind "$1" && shift && exec "$@"'
USE = """
import numba, numpy
from ghost_platform.evaluation.scores import density_levels
print(density_levels(numpy.array([[0.5, 0.5]]), [0]).round(2))
"""


def test_compiled_code_runs_with_the_package_and_the_home_folder_read_only(tmp_path, private_mounts):
    package = Path(ghost_platform.__file__).parent
    command = [*private_mounts, "sh", "-c", READ_ONLY, "sh", package]
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": package,
        "PYTHONPATH": package.parent,
        "TMPDIR": tmp_path,
    }
    result = subprocess.run([*command, sys.executable, "-c", USE], env=environment, capture_output=True)
    assert result.stdout.strip() == b"[0.25]", result.stderr.decode()
    assert list(tmp_path.iterdir()) == []
