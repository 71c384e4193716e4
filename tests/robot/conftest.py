import pytest

from scenemime.sim.robot import load_robot
from tests.robot.toy import write_toy


@pytest.fixture(scope="session")
def toy_file(tmp_path_factory):
    return write_toy(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def toy(toy_file):
    return load_robot(str(toy_file))


@pytest.fixture
def g1(data, monkeypatch):
    monkeypatch.setenv("SCENEMIME_G1_MODEL", str(data / "g1/g1_model_mjlab/g1.xml"))
    return load_robot("g1")
