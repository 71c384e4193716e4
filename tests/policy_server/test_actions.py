"""What is served is what the trainer would have done."""

import asyncio

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenemime_client.v1 import policy_pb2 as pb
from scenemime_policy.batching import MAX_BATCH, Batcher, Question, answer_all
from scenemime_policy.driving import SimulatedRobot
from scenemime_policy.network import SMALL_BYTES, Network
from scenemime_policy.track import Track
from scipy.spatial.transform import Rotation

from scenemime.learn.policy import Policy
from scenemime.learn.rollouts import play
from scenemime.sim.character import DRIVEN
from scenemime.sim.kinematics import COM
from scenemime.tasks.observations import HEIGHTS
from scenemime.tasks.takes import clips_of
from scenemime.workspace import PolicyPaths
from tests.policy_server.drives import random_state, torques
from tests.policy_server.serving import RawStream, save_policy


@pytest.fixture(scope="module")
def played(room, library):
    """The trainer's rollouts of both takes, and its observations and actions (steps, takes, ...)."""
    agent, observations, actions = Policy.load(room.policy).agent, [], []

    def act(seen):
        observations.append(seen)
        actions.append(agent.act(seen))
        return actions[-1]

    return list(play(act, library, clips_of(library.takes, None))), np.array(observations), np.array(actions)


def test_served_actions_and_targets_equal_the_trainers(address, played):
    rollouts, observations, actions = played
    assert np.ptp(observations[0, 0, -HEIGHTS:]) > 0.25, "the box must be in sight"
    for index, rollout in enumerate(rollouts):
        assert len(rollout.targets) > 10
        with RawStream(address) as stream:
            frames = stream.start(rollout.take.name).frames
            for frame, expected in enumerate(rollout.targets):
                reply = stream.step(rollout.qpos[frame], rollout.qvel[frame], frame).targets
                np.testing.assert_allclose(reply.action, actions[frame, index], rtol=0, atol=1e-4)
                np.testing.assert_allclose(reply.rotations, expected, rtol=0, atol=1e-4)
                misses = np.linalg.norm(rollout.links[frame, :COM, :3] - rollout.reference[frame], axis=1)
                assert reply.distance == pytest.approx(misses.mean(), abs=1e-5)
                assert reply.progress == frame / (frames - 1)


def test_a_ready_observation_gives_the_trainers_action(client, played):
    _, observations, actions = played
    np.testing.assert_allclose(client.act(observations[5, 0]), actions[5, 0], rtol=0, atol=1e-4)


def test_the_described_simulation_moves_as_the_trainers_does(client, played):
    rollout = played[0][0]
    simulation = client.describe_take("squat", with_simulation=True).simulation
    robot = SimulatedRobot(simulation)
    assert 'type="mesh"' in simulation.mjcf
    np.testing.assert_array_equal(robot.data.qpos, rollout.qpos[0])
    # From a later state: in the first the soles graze the floor, and MJCF's rounding decides whether they touch.
    robot.data.qpos, robot.data.qvel = rollout.qpos[4], rollout.qvel[4]
    robot.step(rollout.targets[4])
    np.testing.assert_allclose(robot.data.qpos, rollout.qpos[5], atol=1e-3)
    misses = np.linalg.norm(rollout.links[5, :COM, :3] - rollout.reference[5], axis=1)
    assert robot.distance(5) == pytest.approx(misses.mean(), abs=1e-3)


def reordered(values, root, order):
    return np.r_[values[:root], values[root:].reshape(len(order), -1)[order].ravel()]


@given(order=st.permutations(range(len(DRIVEN))))
def test_a_robot_may_keep_its_own_order_of_joints(address, stream, first_state, order):
    qpos, qvel = random_state(np.random.default_rng(0), first_state[0], np.ones(len(DRIVEN)))
    expected = np.reshape(stream.step(qpos, qvel).targets.rotations, (-1, 4))
    with RawStream(address) as own:
        own.start(joints=[DRIVEN[joint] for joint in order])
        reply = own.step(reordered(qpos, 7, order), reordered(qvel, 6, order)).targets
    np.testing.assert_array_equal(np.reshape(reply.rotations, (-1, 4)), expected[order])


def test_a_clients_own_motion_is_followed_like_a_take(address, library, played):
    (_, turned), _, actions = played
    order = np.arange(len(DRIVEN))[::-1]
    poses = [pb.Pose(qpos=reordered(pose, 7, order)) for pose in library.reference.qpos[library.reference.first[1] :]]
    with RawStream(address) as stream:
        assert stream.start("squat").frames == 61
        assert stream.start("squat", motion=pb.Motion(frames=poses), joints=DRIVEN[::-1]).frames == 20
        for frame in (0, 10):
            state = reordered(turned.qpos[frame], 7, order), reordered(turned.qvel[frame], 6, order)
            np.testing.assert_allclose(stream.step(*state, frame).targets.action, actions[frame, 1], atol=1e-4)


@given(seed=st.integers(0, 2**32), frame=st.integers(0, 2**32 - 1), haste=st.floats(0, 0.999))
def test_targets_stay_within_the_described_limits(client, stream, first_state, seed, frame, haste):
    joints = client.describe_take("squat").joints
    speeds = haste * np.array([joint.max_speed for joint in joints])
    qpos, qvel = random_state(np.random.default_rng(seed), first_state[0], speeds)
    targets = np.reshape(stream.step(qpos, qvel, frame).targets.rotations, (-1, 4))
    np.testing.assert_allclose(np.linalg.norm(targets, axis=1), 1, atol=1e-6)
    assert (np.linalg.norm(torques(joints, qpos, qvel, targets), axis=1) <= [j.max_torque + 1e-3 for j in joints]).all()


@pytest.mark.parametrize("metres", [0.45, 0.55, 5000])
def test_a_robot_far_off_its_reference_is_told(stream, first_state, metres):
    qpos, qvel = first_state
    reply = stream.step(np.r_[qpos[0] + metres, qpos[1:]], qvel).targets
    assert reply.distance == pytest.approx(metres, rel=1e-4)
    assert reply.off_reference == (metres > 0.5)


def test_beyond_its_end_a_take_holds_its_last_frame(stream, first_state):
    last, beyond = stream.step(*first_state, 60).targets, stream.step(*first_state, 1000).targets
    assert (beyond.progress, beyond.rotations) == (1, last.rotations)


@pytest.mark.parametrize("large", [False, True])
def test_robots_that_arrive_together_share_a_batch_and_keep_their_own_answers(room, library, tmp_path, large):
    if large:
        save_policy(tmp_path, library.takes[0].motion.body, actor=(2048, 1024))
    paths = PolicyPaths(tmp_path if large else room.policy)
    assert (paths.onnx.stat().st_size > SMALL_BYTES) == large
    network, tracks, rng = (
        Network(paths, library.sizes),
        [Track(take) for take in library.takes],
        np.random.default_rng(0),
    )
    states = [random_state(rng, library.reference.qpos[0], np.ones(len(DRIVEN))) for _ in range(MAX_BATCH + 3)]
    questions = [Question(tracks[index % 3 > 0], index % 20, *state) for index, state in enumerate(states)]

    async def ask():
        batcher = Batcher(network)
        gone, *replies = [batcher.ask(question) for question in questions]
        gone.cancel()
        return await asyncio.gather(*replies), [await answer_all(network, [question]) for question in questions[1:]]

    together, alone = asyncio.run(ask())
    assert [answer.batch_size for answer in together] == [MAX_BATCH] * (MAX_BATCH - 1) + [3] * 3
    for answer, [expected] in zip(together, alone, strict=True):
        np.testing.assert_allclose(answer.targets, expected.targets, atol=1e-5)
        assert answer.distance == expected.distance


def test_the_described_gains_are_those_of_the_model(client, first_state):
    description = client.describe_take("squat", with_simulation=True)
    robot, rng = SimulatedRobot(description.simulation), np.random.default_rng(1)
    qpos, qvel = random_state(rng, first_state[0], np.ones(len(DRIVEN)))
    targets = Rotation.random(len(DRIVEN), rng).as_quat(scalar_first=True)
    robot.data.qpos, robot.data.qvel, robot.model.qpos_spring[7:] = qpos, qvel, targets.ravel()
    mujoco.mj_forward(robot.model, robot.data)
    expected = torques(description.joints, qpos, qvel, targets).ravel()
    np.testing.assert_allclose((robot.data.qfrc_spring + robot.data.qfrc_damper)[6:], expected, atol=0.05)
