"""Targets for a step that got none from the server."""

from collections.abc import Sequence

import numpy as np

from scenemime_client.v1 import policy_pb2 as pb

_CONJUGATE = np.array([1.0, -1, -1, -1])


class Fallback:
    """Keeps the drives of some joints within their limits."""

    def __init__(self, joints: Sequence[pb.Joint]) -> None:
        self.joints = len(joints)
        self.widths = (1, 1) if joints[0].hinge else (4, 3)
        """The values that each joint has in `qpos` and in `qvel`."""
        table = np.array([(joint.stiffness, joint.damping, joint.max_torque, joint.max_speed) for joint in joints])
        self._stiffness, self._damping, self._max_torque, self._max_speed = table.T[..., None]

    def targets(self, rotations: np.ndarray, spins: np.ndarray, goals: np.ndarray | None) -> np.ndarray:
        """Targets, a row a joint, that pull towards `goals`, or with none only damp, with no more than each limit.

        The row of a joint whose reading is not finite, or whose quaternion is zero, is NaN.
        """
        with np.errstate(all="ignore"):
            if self.widths == (1, 1):
                return rotations + self._offsets(0.0 if goals is None else goals - rotations, spins)
            rotations = rotations / _length(rotations)
            error = 0.0 if goals is None else _to_rotvec(_multiply(rotations * _CONJUGATE, goals))
            return _multiply(rotations, _from_rotvec(self._offsets(error, spins)))

    def _offsets(self, error: np.ndarray | float, spins: np.ndarray) -> np.ndarray:
        spins = _shortened(spins, self._max_speed)
        torque = _shortened(self._stiffness * error - self._damping * spins, self._max_torque)
        return (torque + self._damping * spins) / self._stiffness


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=1, keepdims=True)


def _shortened(vectors: np.ndarray, limits: np.ndarray) -> np.ndarray:
    return vectors * limits / np.maximum(_length(vectors), limits)


def _multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    (aw, av), (bw, bv) = (a[:, :1], a[:, 1:]), (b[:, :1], b[:, 1:])
    return np.hstack([aw * bw - (av * bv).sum(1, keepdims=True), aw * bv + bw * av + np.cross(av, bv)])


def _to_rotvec(rotations: np.ndarray) -> np.ndarray:
    cosine, sine = rotations[:, :1], _length(rotations[:, 1:]) + 1e-12
    return rotations[:, 1:] * np.copysign(2 * np.arctan2(sine, np.abs(cosine)) / sine, cosine)


def _from_rotvec(rotvecs: np.ndarray) -> np.ndarray:
    angle = _length(rotvecs) + 1e-12
    return np.hstack([np.cos(angle / 2), rotvecs * np.sin(angle / 2) / angle])
