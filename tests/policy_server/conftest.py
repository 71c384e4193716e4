import shutil

import pytest
from scenemime_client import Client

from scenemime.scene.collision import write_collision
from scenemime.tasks.takes import load_takes
from scenemime.tasks.tracking import Library
from scenemime.workspace import Workspace
from tests.policy_server.serving import RawStream, in_thread, save_policy
from tests.samples import box, squat, take_of


@pytest.fixture(scope="session")
def room(tmp_path_factory):
    """A workspace with a box, two takes and a policy, alone in its folder."""
    workspace, step = Workspace(tmp_path_factory.mktemp("published") / "room"), box([-2, -1.1, 0], [2, -0.7, 0.3])
    motion = squat()
    motion.save(workspace.take("squat").motion)
    motion[:20].moved(1.0, [0.2, -0.1, 0]).save(workspace.take("turned").motion)
    write_collision(workspace.scene.collision, [step])
    take_of(motion, step).ground.save(workspace.scene.heightmap)
    save_policy(workspace.policy, motion.body)
    return workspace


@pytest.fixture
def own_room(room, tmp_path):
    """A copy that a test may change."""
    return Workspace(shutil.copytree(room.root, tmp_path / "published" / "room"))


@pytest.fixture(scope="session")
def library(room):
    return Library.of(load_takes([room.root]))


@pytest.fixture(scope="session")
def first_state(library):
    return library.reference.qpos[0].astype(float), library.reference.qvel[0].astype(float)


@pytest.fixture(scope="module")
def address(room):
    with in_thread(room.root.parent) as address:
        yield address


@pytest.fixture(scope="module")
def client(address):
    with Client(address) as client:
        yield client


@pytest.fixture(scope="module")
def stream(address):
    """A started stream, which a module's tests share: none of them may harm it."""
    with RawStream(address) as stream:
        stream.start()
        yield stream
