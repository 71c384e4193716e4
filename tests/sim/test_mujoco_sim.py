import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenemime.sim.character import BODIES, NQ, NV, ORDER, Humanoid
from scenemime.sim.kinematics import COM, POS, ROT, VEL, frame_of, links_of
from scenemime.sim.mujoco_sim import MujocoSimulator, compile_world, scene_overlaps
from scenemime.sim.simulator import World
from scenemime.tasks.reference import states_of
from tests.samples import box, squat


def simulator_at(qpos, world, count=1):
    simulator = MujocoSimulator([count], 2)
    simulator.assign(0, world)
    simulator.qpos[:] = qpos
    return simulator


def test_the_humanoid_is_the_body():
    motion = squat()
    model = compile_world(World(Humanoid(motion.body)), 2)
    assert tuple(model.body(index).name for index in range(1, model.nbody)) == BODIES
    assert (model.nq, model.nv) == (NQ, NV)
    assert model.body_mass.sum() == pytest.approx(motion.body.mass, rel=0.005)
    links = links_of(frame_of(model), *states_of(motion))
    np.testing.assert_allclose(links[:, :COM, POS:ROT], motion.joints[:, ORDER], atol=1e-5)
    assert scene_overlaps(World(Humanoid(motion.body)), states_of(motion)[0]).max() < 0.002


@given(st.integers(0, 2**32 - 1))
def test_our_kinematics_are_mujocos(seed):
    rng, body = np.random.default_rng(seed), squat().body
    model = compile_world(World(Humanoid(body)), 2)
    data = mujoco.MjData(model)
    data.qpos, data.qvel = rng.normal(size=NQ), rng.normal(size=NV)
    mujoco.mj_normalizeQuat(model, data.qpos)
    mujoco.mj_forward(model, data)
    mujoco.mj_subtreeVel(model, data)
    links = links_of(frame_of(model), data.qpos[None], data.qvel[None])[0]
    np.testing.assert_allclose(links[:COM, :VEL], np.c_[data.xpos, data.xquat][1:], atol=1e-4)
    np.testing.assert_allclose(links[COM, POS:ROT], data.subtree_com[1], atol=1e-4)
    np.testing.assert_allclose(links[COM, VEL : VEL + 3], data.subtree_linvel[1], atol=1e-4)


def test_only_gravity_acts_in_the_air():
    qpos = states_of(squat())[0][0] + 5 * np.eye(NQ)[2]
    simulator = simulator_at(qpos, World(Humanoid(squat().body)))
    for _ in range(15):
        simulator.step(qpos[None, 7:])
    np.testing.assert_allclose(simulator.qvel[0, :3], [0, 0, -9.81 * 0.5], atol=0.01)


def test_a_seat_carries_the_humanoid_with_its_knees_under_a_table():
    pose = squat(depth=1.1)[30:32]
    hips, qpos = pose.root[0], states_of(pose)[0][0]
    top = hips[2] - 0.015 - pose.body.seat_depth
    seat, table = box((-0.25, -0.12, top - 0.05), (0.25, 0.25, top)), box((-0.5, -1.0, 0.42), (0.5, -0.45, 0.45))
    world = World(Humanoid(pose.body), (seat, table))
    simulator = simulator_at(qpos, world)
    for _ in range(12):
        assert not simulator.step(qpos[None, 7:]).any()
    assert simulator.qpos[0, 2] == pytest.approx(hips[2], abs=0.03)
    assert scene_overlaps(world, simulator.qpos).max() < 0.015


def test_a_broken_simulation_is_reported_and_harms_no_other():
    qpos = states_of(squat())[0][0]
    simulator = simulator_at(qpos, World(Humanoid(squat().body)), 3)
    simulator.qvel[1] = np.nan
    assert simulator.step(np.tile(qpos[7:], (3, 1))).tolist() == [False, True, False]
    np.testing.assert_array_equal(simulator.qpos[0], simulator.qpos[2])
