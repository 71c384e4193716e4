"""A robot in plain MuJoCo that knows only what the server tells it."""

import time
from collections import deque
from typing import Any

import mujoco
import numpy as np
from scenemime_client import Client
from scenemime_client.v1 import policy_pb2 as pb

from scenemime.progress import Progress, silent


class SimulatedRobot:
    """The character of a take in its room, at the take's first state."""

    def __init__(self, simulation: pb.Simulation, delay: float = 0.0) -> None:
        self._simulation = simulation
        self.model = mujoco.MjModel.from_xml_string(simulation.mjcf)
        self.data, self._goal = mujoco.MjData(self.model), mujoco.MjData(self.model)
        self.data.qpos, self.data.qvel = simulation.start.qpos, simulation.start.qvel
        self._lag, self._on_the_way = round(delay / self.model.opt.timestep), deque[np.ndarray]()

    def step(self, targets: np.ndarray) -> None:
        """Drive the joints for one control step. All targets but the first reach them after the delay."""
        drives = self.data.ctrl if self.model.nu else self.model.qpos_spring[7:]
        self._on_the_way += [targets.ravel()] * (self._simulation.substeps + self._lag - len(self._on_the_way))
        for _ in range(self._simulation.substeps):
            drives[:] = self._on_the_way.popleft()
            mujoco.mj_step(self.model, self.data)

    def distance(self, frame: int) -> float:
        """The mean distance of the bodies from a frame of the reference."""
        self._goal.qpos = self._simulation.motion.frames[frame].qpos
        for data in (self.data, self._goal):
            mujoco.mj_kinematics(self.model, data)
        return float(np.linalg.norm(self.data.xpos[1:] - self._goal.xpos[1:], axis=1).mean())

    def miss(self, aim: pb.Aim) -> float:
        """The distance from a plan's goal, as of the last call of `distance`."""
        middle = np.mean([self.data.body(name).xpos for name in aim.bodies], axis=0)
        return float(np.linalg.norm(middle[: len(aim.position)] - aim.position))


def drive_take(
    client: Client, take: str, policy: str, deadline: float, delay: float = 0.0, progress: Progress = silent
) -> dict[str, Any]:
    """`drive_described` for a take of the server's."""
    return drive_described(client, client.describe_take(take, policy, with_simulation=True), deadline, delay, progress)


def drive_described(
    client: Client, description: pb.TakeDescription, deadline: float, delay: float = 0.0, progress: Progress = silent
) -> dict[str, Any]:
    """Follow a whole take or plan at the control rate. Distances are measured here, and not taken from the server."""
    robot, distances, steps = SimulatedRobot(description.simulation, delay), [], []
    with client.follow(description, deadline=deadline) as controller:
        started = time.monotonic()
        for frame in range(description.frames - 1):
            time.sleep(max(started + frame / description.rate - time.monotonic(), 0))
            steps.append(controller.step(robot.data.qpos, robot.data.qvel, frame))
            robot.step(steps[-1].targets)
            distances.append(robot.distance(frame + 1))
            progress((frame + 2) / description.frames, f"{distances[-1] * 1000:.0f} mm from the reference")
            if not distances[-1] <= description.max_distance:
                break
    median, p99 = np.percentile([step.seconds * 1000 for step in steps], [50, 99])
    miss = robot.miss(description.aim) if description.HasField("aim") else None
    completed = distances[-1] <= description.max_distance and any(step.reply for step in steps)
    return {
        "success": completed and (miss or 0) <= description.aim.tolerance,
        **({} if miss is None else {"final_error_cm": 100 * miss}),
        "policy": description.policy,
        "take": description.take,
        "frames": description.frames,
        "steps": len(steps),
        "fallback_steps": sum(step.reply is None for step in steps),
        "problems": sorted({step.problem for step in steps} - {""}),
        "mpjpe_global_mm": 1000 * float(np.mean(distances)),
        "p50_ms": float(median),
        "p99_ms": float(p99),
    }
