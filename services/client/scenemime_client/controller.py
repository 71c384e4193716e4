"""The robot's side of a control step: always an answer within the deadline."""

import time
from dataclasses import dataclass
from enum import Enum

import numpy as np

from scenemime_client.fallback import Fallback
from scenemime_client.link import Link
from scenemime_client.v1 import policy_pb2 as pb

HOLD_STEPS = 6
"""Steps in a row for which the last targets stand in, before the joints are only damped."""


class Mode(Enum):
    """Where targets come from."""

    POLICY = "policy"
    HOLD = "hold"
    """The policy's last targets, within the torque limits in the present state."""
    DAMP = "damp"
    """No pull towards any pose: the drives only resist motion, and the robot sinks down."""


@dataclass(frozen=True, eq=False)
class Command:
    """What to do for one control step."""

    targets: np.ndarray
    """(joints, 4) wxyz rotations of balls, or (joints, 1) angles of hinges; always finite."""
    mode: Mode
    reply: pb.Targets | None
    """With `Mode.POLICY`: the progress, the distance from the reference, `off_reference` and the server's timing."""
    problem: str
    """Otherwise, why not."""
    seconds: float
    """From being given the state to having these targets."""


class Controller:
    """Made by `Client.follow`, for use by one thread."""

    def __init__(self, link: Link, fallback: Fallback, deadline: float) -> None:
        self._link, self._fallback, self._deadline = link, fallback, deadline
        self._sequence, self._missed = 0, HOLD_STEPS
        self._goals: np.ndarray | None = None
        self._last: np.ndarray | None = None

    def step(self, qpos: np.ndarray, qvel: np.ndarray, frame: int) -> Command:
        """The targets for a robot in this state that should now be at `frame` of its reference.

        Nothing that the server or the network does makes this raise. Arrays of the wrong size are a `ValueError`, and
        so is a joint that cannot be read before there has been any target to keep.
        """
        started, joints = time.monotonic(), self._fallback.joints
        qpos, qvel = np.asarray(qpos, float), np.asarray(qvel, float)
        angles, spins = self._fallback.widths
        if (qpos.shape, qvel.shape) != (shapes := ((7 + angles * joints,), (6 + spins * joints,))):
            raise ValueError(f"qpos and qvel need the shapes {shapes}, not {(qpos.shape, qvel.shape)}")
        self._sequence += 1
        state = pb.State(sequence=self._sequence, frame=frame, qpos=qpos.tolist(), qvel=qvel.tolist())
        response = self._link.exchange(state, started + self._deadline)
        if response is not None and response.HasField("targets"):
            self._goals = self._last = np.array(response.targets.rotations).reshape(joints, angles)
            self._missed = 0
            return Command(self._last.copy(), Mode.POLICY, response.targets, "", time.monotonic() - started)
        problem = str(self._link.error or "the reply is late") if response is None else response.refusal.message
        self._missed += 1
        mode = Mode.HOLD if self._missed <= HOLD_STEPS else Mode.DAMP
        self._last = self._stand_in(qpos[7:].reshape(joints, angles), qvel[6:].reshape(joints, spins), mode)
        return Command(self._last.copy(), mode, None, problem, time.monotonic() - started)

    def close(self) -> None:
        """End the stream."""
        self._link.close()

    def __enter__(self) -> "Controller":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _stand_in(self, rotations: np.ndarray, spins: np.ndarray, mode: Mode) -> np.ndarray:
        targets = self._fallback.targets(rotations, spins, self._goals if mode is Mode.HOLD else None)
        if (unread := ~np.isfinite(targets).all(1)).any():
            if self._last is None:
                raise ValueError(f"joint {unread.argmax()} has no valid reading, and no earlier target to keep")
            targets[unread] = self._last[unread]
        return targets
