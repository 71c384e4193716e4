import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenemime.errors import InputError
from scenemime.robot.feet import WIDER
from scenemime.robot.retarget import retarget
from scenemime.sim.kinematics import COM, VEL, frame_of, links_of, sole_points
from scenemime.sim.mujoco_sim import compile_world
from scenemime.sim.robot import load_robot
from scenemime.sim.simulator import World
from scenemime.tasks.reference import support_points
from tests.robot.toy import DESCRIPTION, write_toy
from tests.samples import box, squat, take_of


def deepest(robot, hulls, poses):
    model, depths = compile_world(World(robot, tuple(hulls)), 1), []
    data = mujoco.MjData(model)
    for data.qpos in poses:
        mujoco.mj_fwdPosition(model, data)
        depths.append(-data.contact.dist.min(initial=0))
    return max(depths)


def seated(height):
    """A squat that pauses at its deepest, and a seat under it."""
    low = squat(depth=0.9)[30:31]
    motion = type(low)(low.body, *(np.repeat(part, 30, 0) for part in (low.root, low.rotations, low.contacts)))
    x, y, z = support_points(motion)[0, 4]
    motion.root[:, 2] += (height or z) - z
    motion.contacts[:, 0] = True
    return take_of(motion, box((x - 0.3, y - 0.08, (height or z) - 0.08), (x + 0.3, y + 0.4, height or z)))


@given(st.integers(0, 2**32 - 1))
def test_our_kinematics_of_hinges_are_mujocos(toy, seed):
    rng, data = np.random.default_rng(seed), mujoco.MjData(toy.model)
    data.qpos, data.qvel = rng.normal(size=toy.model.nq), rng.normal(size=toy.model.nv)
    mujoco.mj_normalizeQuat(toy.model, data.qpos)
    mujoco.mj_forward(toy.model, data)
    mujoco.mj_subtreeVel(toy.model, data)
    links = links_of(frame_of(toy.model), data.qpos[None], data.qvel[None])[0]
    np.testing.assert_allclose(links[:COM, :VEL], np.c_[data.xpos, data.xquat][1:], atol=1e-4)
    np.testing.assert_allclose(links[COM, VEL : VEL + 3], data.subtree_linvel[1], atol=1e-4)


@settings(max_examples=5)
@given(st.floats(-3, 3), st.floats(0, 0.5), st.sampled_from([30, 50]))
def test_the_feet_stay_in_the_footprints_on_a_platform_within_all_limits(toy, yaw, height, rate):
    motion = squat(1.0, 0.9).moved(yaw, np.array([1, 2, height]))
    take = take_of(motion, box((0, 1, -0.1), (2, 3, height)))
    result = retarget(motion, toy, take.world.hulls, take.ground, rate)
    soles = sole_points(toy, toy.links(result.poses)).mean(2)
    prints = support_points(motion)[0, :4].reshape(2, 2, 3).mean(1)
    assert (len(result.poses), result.problems) == (rate + 1, [])
    assert np.linalg.norm(soles - prints, axis=-1).max() < WIDER + 0.01
    assert np.abs(soles[..., 2] - height).max() < 0.004 > deepest(toy, take.world.hulls, result.poses)
    assert np.ptp(result.poses[:, 2]) > 0.1
    np.testing.assert_array_equal(result.poses[:, 7:], result.poses[:, 7:].clip(*toy.ranges))


def test_a_slow_motor_is_not_asked_for_more(tmp_path):
    slow = load_robot(str(write_toy(tmp_path, drives=[DESCRIPTION["drives"][0] | {"speed": 1.0}])))
    assert 0.6 < np.abs(np.diff(retarget(squat(1.0, 0.9), slow).poses[:, 7:], axis=0)).max() * 30 <= 1.0


def test_a_long_take_has_no_seam(toy):
    poses = retarget(squat(21.0), toy).poses
    assert len(poses) == 631 and np.abs(np.diff(poses, 2, axis=0))[540:].max() < 0.01


@pytest.mark.parametrize(("height", "problems"), [(None, []), (0.75, ["cannot reach the seat from 0.0 to 1.0 s"])])
def test_it_sits_on_a_seat_that_it_can_reach_and_names_one_that_it_cannot(toy, height, problems):
    take = seated(height)
    result = retarget(take.motion, toy, take.world.hulls, take.ground)
    assert result.problems[:1] == problems
    assert deepest(toy, take.world.hulls, result.poses) < 0.007


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"anchor": "head"}, "has no link head"),
        ({"model": "gone.xml"}, "no such file"),
        ({"model": "toy.json"}, r"toy\.json"),
        ({"rate": 0}, "rate"),
        ({"colour": "red"}, "colour"),
        ({"acted": "("}, "acted"),
        ({"drives": [DESCRIPTION["drives"][0] | {"joints": ".*_knee"}]}, "matches the joint left_hip"),
    ],
)
def test_a_wrong_description_is_named(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        load_robot(str(write_toy(tmp_path, **changes)))
