import json
from dataclasses import replace

import mujoco
import numpy as np
import onnxruntime
import pytest
from scenemime_client import Client, Mode
from scenemime_policy.driving import SimulatedRobot, drive_take

from scenemime.errors import InputError
from scenemime.export import export
from scenemime.learn.evaluation import evaluate
from scenemime.learn.options import TrainSettings
from scenemime.learn.recipes import train
from scenemime.learn.rollouts import play
from scenemime.learn.settings import ROBOT
from scenemime.sim.kinematics import links_of
from scenemime.sim.mujoco_sim import compile_world
from scenemime.tasks import robots, senses
from scenemime.workspace import Workspace
from tests.policy_server.serving import in_thread
from tests.robot.toy import save_random_policy
from tests.samples import squat


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("rooms") / "room")
    squat(1.0).moved(1.0, np.array([1, 2, 0])).save(workspace.take("squat").motion)
    return workspace


@pytest.fixture(scope="module")
def policy(room, toy):
    return save_random_policy(room, toy)


def test_a_users_robot_trains_and_its_policy_needs_no_other_file(room, toy_file, tmp_path, monkeypatch):
    short = replace(ROBOT, ppo=replace(ROBOT.ppo, envs=32, minibatch=128), samples=1000, good_enough_mm=0)
    monkeypatch.setattr("scenemime.learn.recipes.ROBOT", short)
    settings = TrainSettings(character=str(toy_file), localised=False)
    assert train([room.root], tmp_path / "policy", settings).training["phases"]["scratch"]["samples"] > 0
    assert json.loads((tmp_path / "policy/policy.json").read_text())["localised"] is False
    assert evaluate(tmp_path / "policy", [room.root], runs=3)["clips"] == 3
    metrics = evaluate(tmp_path / "policy", [room.root], tmp_path / "rollouts")
    assert metrics["success"] == 1 and metrics["peak_torque_nm"] <= 90
    model = mujoco.MjModel.from_binary_path(str(tmp_path / "rollouts/squat-0/model.mjb"))
    data, rollout = mujoco.MjData(model), np.load(tmp_path / "rollouts/squat-0/rollout.npz")
    data.qpos, data.qvel = rollout["qpos"][0], rollout["qvel"][0]
    for data.ctrl in rollout["ctrl"]:
        mujoco.mj_step(model, data, int(rollout["substeps"]))
    np.testing.assert_allclose(data.qpos, rollout["qpos"][-1], atol=1e-9)
    with pytest.raises(InputError, match="another character"):
        train([room.root], tmp_path / "other", TrainSettings(start=str(tmp_path / "policy"), character="humanoid"))


def test_the_targets_for_no_action_carry_the_robot_closer_than_its_reference_angles_do(policy):
    library, errors = robots.RobotLibrary.of(policy[1].takes), []
    for holding in (library.holding, library.reference.qpos[:, 7:].astype(float)):
        library.__dict__["holding"] = holding
        (rollout,) = play(lambda rows: np.zeros((1, library.sizes.actions)), library, library.clips)
        errors.append(np.abs(rollout.qpos - library.reference.qpos[: len(rollout.qpos)])[:, 7:].mean())
    assert errors[0] < errors[1]


def test_randomised_robots_differ_in_model_noise_delay_and_pushes(policy):
    library = policy[1]
    task = library.task([1] * 16, rng=np.random.default_rng(0))
    for group in range(16):
        task.assign(group, 0)
    task.place(np.arange(16), np.zeros(16, int))
    models = [compile_world(world, 2) for world in library.worlds.values()]
    for values in zip(
        *((m.body("left_knee").mass[0], m.actuator_gainprm[0, 0], m.geom("floor").friction[0]) for m in models),
        strict=True,
    ):
        assert 0.05 < np.ptp(values) / np.mean(values) < 1.1
    noise = np.abs(task.observe()[:, : library.sizes.own]).max(0)
    bounds = np.array([senses.TERMS[term] for term in senses.term_of(library.robot)])
    assert (bounds / 3 < noise).all() and (noise <= bounds + robots.JOINT_OFFSET + 1e-5).all()
    arrived = (task.step(np.ones((16, library.sizes.actions), np.float32)).targets - library.holding[0]) / library.scale
    assert arrived.mean(1).min() < 0.05 and arrived.mean(1).max() > 0.6
    task.simulator.step, before = lambda targets: np.zeros(16, bool), task.simulator.qvel.copy()
    for _ in range(151):
        task.step(np.zeros((16, library.sizes.actions), np.float32))
    assert (task.simulator.qvel != before)[:, :6].all()


def test_without_a_position_estimate_the_actor_sees_neither_place_nor_speed(policy, toy):
    blind = replace(toy, localised=False)
    takes = [replace(take, world=replace(take.world, character=blind)) for take in policy[1].takes]
    for library, sees in ((policy[1], True), (robots.library_of(takes), False)):
        qpos, qvel = (np.repeat(part[5:6].astype(float), 2, 0) for part in library.reference[:2])
        qpos[1, :3] += 0.2
        qvel[1, :3] += 0.2
        rows = library.observe(
            np.zeros(2, int), np.full(2, 5), qpos, qvel, links_of(library.reference.frame[0], qpos, qvel)
        )
        assert (np.ptp(rows, axis=0).max() > 1e-4) == sees


def test_the_server_gives_the_trainers_targets_in_the_clients_order(room, policy):
    agent, library = policy
    (rollout,) = play(agent.act, library, library.clips)
    with in_thread(room.root.parent) as address, Client(address) as client:
        take = client.describe_take("squat", with_simulation=True)
        assert take.rate == 50 and all(joint.hinge for joint in take.joints)
        names, poses = [joint.name for joint in take.joints][::-1], np.c_[rollout.qpos[:, :7], rollout.qpos[:, :6:-1]]
        qpos, qvel = poses[9], np.r_[rollout.qvel[9, :6], rollout.qvel[9, :5:-1]]
        with client.follow(take, names, poses, deadline=60) as own:
            assert own.step(qpos, qvel, 9).reply.distance < 1e-5
        with client.follow(take, names, deadline=60) as controller:
            np.testing.assert_allclose(controller.step(qpos, qvel, 9).targets[::-1, 0], rollout.targets[9], atol=1e-4)
            held = controller.step(qpos + np.eye(len(qpos))[-1] * 90, qvel, 9)
            assert held.mode is Mode.HOLD and "left_hip" in held.problem
            assert abs(300 * (held.targets[-1, 0] - qpos[-1] - 90) - 8 * qvel[-1]) == pytest.approx(90)
        assert drive_take(client, "squat", "", 60, delay=0.02)["success"]
        robot = SimulatedRobot(take.simulation, delay=0.02)
    for step in range(3):
        robot.step(np.full(robot.model.nu, step / 10))
    assert robot.data.ctrl == pytest.approx(0.1)


def test_the_exported_onnx_gives_the_trainers_targets_from_beyondmimics_observation(room, policy, tmp_path):
    agent, library = policy
    arrays, file = export(room.root, "beyondmimic", tmp_path, policy=room.policy)
    session, (rollout,) = onnxruntime.InferenceSession(file), play(agent.act, library, library.clips)
    meta = {key: value.split(",") for key, value in session.get_modelmeta().custom_metadata_map.items()}
    order = np.array([library.robot.joints.index(name) for name in meta["joint_names"]])
    assert meta["joint_names"][:4] == ["left_hip", "right_hip", "chest", "left_roll"]
    default, scale = np.array(meta["default_joint_pos"], float), np.array(meta["action_scale"], float)
    state = rollout.qpos[9:10], rollout.qvel[9:10], rollout.links[9:10]
    trunk = senses.measure(library.reference.links, np.array([9]), library.robot.anchor, *state)[0, :15]
    obs = np.r_[np.ones(2 * len(order)), trunk, state[0][0, 7 + order] - default, state[1][0, 6 + order], default]
    actions, joints, *_ = session.run(None, {"obs": np.float32([obs]), "time_step": np.float32([[9]])})
    np.testing.assert_allclose(default + scale * actions[0], rollout.targets[9, order], atol=1e-4)
    np.testing.assert_allclose(joints[0], np.load(arrays)["joint_pos"][9], atol=1e-6)
    last = session.run(["joint_pos"], {"obs": np.float32([obs]), "time_step": np.float32([[1e6]])})[0][0]
    np.testing.assert_allclose(last, np.load(arrays)["joint_pos"][-1], atol=1e-6)
    with pytest.raises(InputError, match="robot's policy"):
        export(room.root, "bvh", tmp_path, simulated=True)
