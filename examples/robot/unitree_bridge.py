"""Drive a Unitree G1 from a policy server, through Unitree's Python SDK. It has never met a real robot.

    python examples/robot/unitree_bridge.py eth0 HOST:PORT TAKE [MODULE:FUNCTION]

Put the robot in its debug mode and on a gantry first. FUNCTION returns the pelvis's position and velocity in the room's
frame; a policy trained with `--no-position` needs none. The bridge ends, and Ctrl-C ends it, with the joints damped.
"""

import os
import sys
import time
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np
from scenemime_client import Client, Mode
from unitree_sdk2py.core.channel import ChannelFactoryInitialize, ChannelPublisher, ChannelSubscriber
from unitree_sdk2py.idl.default import unitree_hg_msg_dds__LowCmd_
from unitree_sdk2py.idl.unitree_hg.msg.dds_ import LowCmd_, LowState_
from unitree_sdk2py.utils.crc import CRC

SECONDS_TO_POSE, STALE_SECONDS, DEADLINE_STEPS = 3.0, 0.1, 0.6
Locator = Callable[[], tuple[np.ndarray, np.ndarray]]


class G1:
    """The robot's 29 motors, which Unitree numbers in the server's order, and its pelvis's IMU."""

    def __init__(self, interface: str, joints: list[Any]) -> None:
        ChannelFactoryInitialize(0, interface)
        self._joints, self._command, self._crc = joints, unitree_hg_msg_dds__LowCmd_(), CRC()
        self._latest: tuple[float, Any] = (-np.inf, None)
        self._commands, self._states = (
            ChannelPublisher("rt/lowcmd", LowCmd_),
            ChannelSubscriber("rt/lowstate", LowState_),
        )
        self._commands.Init()
        self._states.Init(lambda state: setattr(self, "_latest", (time.monotonic(), state)), 10)
        time.sleep(1)

    def read(self) -> tuple[np.ndarray, ...]:
        """The IMU's wxyz rotation and its spin, and the joints' angles and speeds."""
        arrived, state = self._latest
        if time.monotonic() - arrived > STALE_SECONDS:
            raise TimeoutError("the robot sends no state")
        angles, speeds = np.array([(motor.q, motor.dq) for motor in state.motor_state[: len(self._joints)]]).T
        return np.array(state.imu_state.quaternion), np.array(state.imu_state.gyroscope), angles, speeds

    def write(self, targets: np.ndarray | None) -> None:
        """Pull the joints to their targets, or with None only damp them."""
        self._command.mode_pr, self._command.mode_machine = 0, self._latest[1].mode_machine
        for index, joint in enumerate(self._joints):
            motor = self._command.motor_cmd[index]
            motor.mode, motor.dq, motor.tau, motor.kd = 1, 0.0, 0.0, joint.damping
            motor.q, motor.kp = (0.0, 0.0) if targets is None else (float(targets[index]), joint.stiffness)
        self._command.crc = self._crc.Crc(self._command)
        self._commands.Write(self._command)


def turned(wxyz: np.ndarray, yaw: float) -> np.ndarray:
    """A rotation, turned further about the vertical."""
    (w, x, y, z), cos, sin = wxyz, np.cos(yaw / 2), np.sin(yaw / 2)
    return np.array([cos * w - sin * z, cos * x - sin * y, cos * y + sin * x, cos * z + sin * w])


def bridge(interface: str, address: str, name: str, locate: Locator | None = None) -> None:
    """Move to the take's first pose, wait for Enter, and follow the take."""
    with Client(address, os.environ.get("SCENEMIME_TOKEN", "")) as client:
        take = client.describe_take(name, with_simulation=True)
        if take.needs_position and not locate:
            sys.exit("this policy needs the robot's position: give MODULE:FUNCTION, or train with --no-position")
        poses, robot = np.array([frame.qpos for frame in take.simulation.motion.frames]), G1(interface, [*take.joints])
        present = robot.read()[2]
        try:
            for targets in np.linspace(present, poses[0, 7:], round(SECONDS_TO_POSE * take.rate)):
                robot.write(targets)
                time.sleep(1 / take.rate)
            input(f"Stand the robot at x, y = {poses[0, :2].round(2)}, facing as the take begins, and press Enter. ")
            w, _, _, z = robot.read()[0]
            yaw = 2 * (np.arctan2(poses[0, 6], poses[0, 3]) - np.arctan2(z, w))
            with client.follow(take, deadline=DEADLINE_STEPS / take.rate) as controller:
                started = time.monotonic()
                for frame, pose in enumerate(poses):
                    time.sleep(max(started + frame / take.rate - time.monotonic(), 0))
                    rotation, spin, angles, speeds = robot.read()
                    position, velocity = locate() if locate else (pose[:3], np.zeros(3))
                    qpos, qvel = np.r_[position, turned(rotation, yaw), angles], np.r_[velocity, spin, speeds]
                    command = controller.step(qpos, qvel, frame)
                    if command.mode is Mode.DAMP or (command.reply and command.reply.off_reference):
                        sys.exit(f"stopped at frame {frame}: {command.problem or 'too far from the reference'}")
                    robot.write(command.targets[:, 0])
        finally:
            robot.write(None)


if __name__ == "__main__":
    bridge(*sys.argv[1:4], *map(resolve_name, sys.argv[4:]))
