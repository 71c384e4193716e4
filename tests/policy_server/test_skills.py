"""A served skill takes a goal in place of a reference."""

import json

import numpy as np
import psutil
import pytest
from click.testing import CliRunner
from scenemime_client import Client, Mode, PolicyError
from scenemime_client.v1 import policy_pb2 as pb
from scenemime_policy.commands import drive
from scenemime_policy.driving import SimulatedRobot

from tests.policy_server.serving import PATIENCE, RawStream, ends_with, in_process
from tests.skills.furnished import SEAT, TOP, write_room

TO = [(SEAT.real, SEAT.imag)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with in_process("sit", write_room(tmp_path_factory.mktemp("lounge"))) as (address, process):
        yield address, process


@pytest.fixture(scope="module")
def sitter(server):
    with Client(server[0]) as client:
        yield client


def test_a_robot_sits_down_from_its_own_pose_in_its_own_order_of_joints(sitter, server):
    assert sitter.describe_policy().skill == "sit"
    made_up = sitter.plan(TO, start=(2.4, 1.2), heading=3.0, with_simulation=True)
    robot, joints = SimulatedRobot(made_up.simulation), [joint.name for joint in made_up.joints][::-1]
    robot.data.qpos[:2] += 0.1

    def own(values, root):
        return np.r_[values[:root], values[root:].reshape(len(joints), -1)[::-1].ravel()]

    plan = sitter.plan(TO, own(robot.data.qpos, 7), joints)
    with sitter.follow(plan, joints, deadline=PATIENCE) as controller:
        for frame in range(plan.frames):
            command = controller.step(own(robot.data.qpos, 7), own(robot.data.qvel, 6), frame)
            assert command.mode is Mode.POLICY
            robot.step(command.targets[::-1])
    assert list(plan.aim.position) == pytest.approx([*TO[0], TOP + 0.09], abs=0.02)
    assert np.linalg.norm(robot.data.qpos[:3] - plan.aim.position) < 0.1
    assert not any("libtorch" in region.path for region in psutil.Process(server[1].pid).memory_maps())


def test_drive_takes_a_goal(server, monkeypatch):
    monkeypatch.delenv("SCENEMIME_TOKEN", raising=False)
    monkeypatch.setattr("scenemime_policy.driving.time.sleep", lambda seconds: None)
    arguments = f"{server[0]} --to 1 2 --start 2.2 1.3 --heading 180 --deadline-ms 60000 --json"
    result = json.loads(CliRunner().invoke(drive, arguments.split()).stdout)
    assert result["success"]
    assert 0 < result["final_error_cm"] < 10


@pytest.mark.parametrize(
    ("points", "fields", "words"),
    [
        ([], {}, "1 to 200 points"),
        ([(0, 0)] * 201, {}, "at most 200"),
        ([(np.nan, 0)], {}, "finite"),
        ([(3, 3)], {}, "0.00 m high"),
        (TO, {"qpos": np.zeros(5)}, "needs 91 values"),
        (TO, {"start": TO[0]}, "not on free floor"),
        (TO, {"heading": np.inf}, "finite"),
    ],
)
def test_a_bad_goal_is_refused(sitter, points, fields, words):
    with pytest.raises(PolicyError, match=words):
        sitter.plan(points, **fields)


def test_a_goal_needs_a_skill_and_no_motion(server, address):
    goal = pb.Goal(points=[pb.Point(x=1, y=2)])
    with RawStream(address) as stream, ends_with("FAILED_PRECONDITION", "no skill"):
        stream.start(goal=goal)
    with RawStream(server[0]) as stream, ends_with("INVALID_ARGUMENT", "not both"):
        stream.start(goal=goal, motion=pb.Motion(frames=[pb.Pose()]))
    with RawStream(server[0]) as stream:
        assert stream.start(take="", goal=goal).frames > 60
