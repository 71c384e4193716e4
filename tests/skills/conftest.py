import pytest

from scenemime.skills.folder import find_skill
from tests.skills.furnished import write_room


@pytest.fixture(scope="session")
def sit():
    return find_skill("sit")


@pytest.fixture(scope="session")
def follow():
    return find_skill("follow")


@pytest.fixture(scope="session")
def lounge(tmp_path_factory):
    return write_room(tmp_path_factory.mktemp("skills") / "lounge")
