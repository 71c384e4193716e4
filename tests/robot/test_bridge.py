"""The example bridge, against a stand-in for Unitree's SDK that answers each command with a state."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest

from scenemime.workspace import Workspace
from tests.policy_server.serving import in_thread
from tests.robot.toy import save_random_policy
from tests.samples import squat

MODULES = "", ".core.channel", ".idl.default", ".idl.unitree_hg.msg.dds_", ".utils.crc"


def test_the_bridge_needs_a_locator_turns_the_imu_into_the_room_and_ends_damped(toy, tmp_path, monkeypatch):
    room, sdk, sent = Workspace(tmp_path / "room"), MagicMock(), []
    squat(1.0)[:6].moved(1.0, np.zeros(3)).save(room.take("squat").motion)
    first = save_random_policy(room, toy)[1].reference.qpos[0]
    for module in MODULES:
        monkeypatch.setitem(sys.modules, f"unitree_sdk2py{module}", sdk)
    monkeypatch.setattr("builtins.input", print)
    monkeypatch.delenv("SCENEMIME_TOKEN", raising=False)
    bridge = runpy.run_path(Path(__file__).parents[2] / "examples/robot/unitree_bridge.py")["bridge"]
    bridge.__globals__.update(SECONDS_TO_POSE=0.1, STALE_SECONDS=600, DEADLINE_STEPS=3000)
    imu = SimpleNamespace(quaternion=bridge.__globals__["turned"](first[3:7], 2.0), gyroscope=np.zeros(3))
    motors = [SimpleNamespace(q=angle, dq=0.0) for angle in first[7:]]
    state = SimpleNamespace(imu_state=imu, motor_state=motors, mode_machine=5)
    sdk.ChannelSubscriber().Init = lambda handler, _: handler(state)
    sdk.unitree_hg_msg_dds__LowCmd_().motor_cmd = [SimpleNamespace() for _ in motors]
    sdk.ChannelPublisher().Write = lambda command: sent.append([(m.q, m.kp, m.kd) for m in command.motor_cmd])
    with in_thread(tmp_path) as address:
        with pytest.raises(SystemExit, match="position"):
            bridge("lo", address, "squat")
        assert not sent
        bridge("lo", address, "squat", lambda: (first[:3], np.zeros(3)))
    assert len(sent) == 5 + 9 + 1
    np.testing.assert_allclose(np.array(sent)[4, :, 0], first[7:], atol=1e-6)
    assert np.array(sent)[-2:, 0, 1:].tolist() == [[300, 8], [0, 8]]
