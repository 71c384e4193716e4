import os
import subprocess
from pathlib import Path

import pytest

from scenemime.sim.isaac.process import PYTHON_VARIABLE


@pytest.fixture(scope="session")
def python38():
    if not (python := os.environ.get("SCENEMIME_TEST_PYTHON38")):
        pytest.skip("source .ci/isaac-tools for a Python 3.8")
    return Path(python)


@pytest.fixture(scope="module")
def double(python38, tmp_path_factory):
    """Names an environment of Python 3.8 that has the double where a user's has Isaac Gym."""
    folder = tmp_path_factory.mktemp("isaac")
    subprocess.run([python38, "-m", "venv", "--system-site-packages", "--without-pip", folder], check=True)
    (folder / "lib/python3.8/site-packages/double.pth").write_text(f"{Path(__file__).parent / 'double'}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(PYTHON_VARIABLE, str(folder / "bin/python"))
        yield
