"""A client's order of joints, and the checks on the states and motions that it sends."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

import numpy as np
from grpc import StatusCode
from scenemime_client.v1 import policy_pb2 as pb

from scenemime.body.body import Body
from scenemime.body.skeleton import JOINT, JOINTS, to_world
from scenemime.motion.motion import Motion
from scenemime.rotations import from_quat
from scenemime.sim.character import BODIES, DRIVEN, NQ, NV
from scenemime.sim.mujoco_sim import MAX_SPEED
from scenemime.sim.quaternions import compiled
from scenemime_policy.statuses import CallError, quoted

MAX_METRES = 10_000.0
"""From the origin, along any axis."""
_MOVING = BODIES[0], *DRIVEN
_NOT_FINITE, _NOT_A_ROTATION, _OUT_OF_RANGE = pb.Refusal.NOT_FINITE, pb.Refusal.NOT_A_ROTATION, pb.Refusal.OUT_OF_RANGE
_FAULTS: dict[int, str] = {
    _NOT_FINITE: "{} has a value that is NaN or infinite",
    _NOT_A_ROTATION: "the rotation of {} is not a unit quaternion",
    _OUT_OF_RANGE: f"{{}} moves faster than its limit, or is over {MAX_METRES:.0f} m from the origin",
}


class StateError(Exception):
    """A state gets no targets."""

    def __init__(self, reason: pb.Refusal.Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Layout:
    """Converts between the server's order of joints and that of `names`, which is the same if there are none."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        counts = Counter(names[: len(DRIVEN) + 1] or DRIVEN)
        for problem, wrong in (
            ("unknown", [name for name in counts if name not in DRIVEN]),
            ("repeated", [name for name, count in counts.items() if count > 1]),
            ("missing", [name for name in DRIVEN if name not in counts]),
        ):
            if wrong:
                raise CallError(StatusCode.INVALID_ARGUMENT, f"{problem} joint {quoted(wrong[0])}")
        places = np.array([list(counts).index(name) for name in DRIVEN])[:, None]
        self._qpos = np.r_[:7, (7 + 4 * places + np.arange(4)).ravel()]
        self._qvel = np.r_[:6, (6 + 3 * places + np.arange(3)).ravel()]
        self._targets = np.argsort(self._qpos[7:])

    def state(self, state: pb.State, max_speeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`qpos` and `qvel` in the server's order, or a `StateError`."""
        qpos, qvel = state.qpos, state.qvel
        if len(qpos) != NQ or len(qvel) != NV:
            problem = f"qpos and qvel need {NQ} and {NV} values, but have {len(qpos)} and {len(qvel)}"
            raise StateError(pb.Refusal.WRONG_LENGTH, problem)
        ordered = np.array(qpos)[self._qpos], np.array(qvel)[self._qvel]
        _check(*ordered, max_speeds)
        return ordered

    def motion(self, motion: pb.Motion, body: Body) -> Motion:
        """A client's poses as a motion of `body`."""
        poses, still, no_limit = np.empty((len(motion.frames), NQ)), np.zeros(NV), np.ones(len(DRIVEN))
        for index, frame in enumerate(motion.frames):
            try:
                if len(frame.qpos) != NQ:
                    raise StateError(pb.Refusal.WRONG_LENGTH, f"qpos needs {NQ} values, but has {len(frame.qpos)}")
                poses[index] = np.array(frame.qpos)[self._qpos]
                _check(poses[index], still, no_limit)
            except StateError as error:
                raise CallError(StatusCode.INVALID_ARGUMENT, f"frame {index} of the motion: {error}") from None
        local = np.tile(np.eye(3), (len(poses), len(JOINTS), 1, 1))
        local[:, [JOINT[name] for name in _MOVING]] = from_quat(poses[:, 3:].reshape(len(poses), -1, 4))
        return Motion(body, poses[:, :3], to_world(local), np.zeros((len(poses), len(JOINTS)), bool))

    def targets(self, targets: np.ndarray) -> list[float]:
        """Targets in the client's order."""
        return targets[self._targets].tolist()


def _check(qpos: np.ndarray, qvel: np.ndarray, max_speeds: np.ndarray) -> None:
    reason, joint = _normalise(qpos, qvel, max_speeds, MAX_SPEED)
    if reason:
        raise StateError(cast(pb.Refusal.Reason, reason), _FAULTS[reason].format(_MOVING[joint]))


@compiled
def _normalise(qpos: np.ndarray, qvel: np.ndarray, max_speeds: np.ndarray, max_root_speed: float) -> tuple[int, int]:
    """Scale the quaternions to length 1. Return what is wrong, if anything, and with which of `_MOVING`."""
    for joint in range(len(max_speeds) + 1):
        rotation = qpos[3 + 4 * joint : 7 + 4 * joint]
        place = qpos[:3] if joint == 0 else qpos[:0]
        velocity = qvel[3 + 3 * joint if joint else 0 : 6 + 3 * joint]
        if not (np.isfinite(rotation).all() and np.isfinite(place).all() and np.isfinite(velocity).all()):
            return _NOT_FINITE, joint
        length = np.sqrt((rotation * rotation).sum())
        if abs(length - 1) > 0.01:
            return _NOT_A_ROTATION, joint
        limit = max_speeds[joint - 1] if joint else max_root_speed
        if (velocity * velocity).sum() > limit * limit or (np.abs(place) > MAX_METRES).any():
            return _OUT_OF_RANGE, joint
        rotation /= length
    return 0, 0
