"""The unknowns of the body fit, the points that they move, and the derivatives between the two.

A frame has `FRAME_SIZE` unknowns: the pelvis's position, its turn about the world's axes, then the joints' angles.
The whole take shares the body's shape, the thickness of its clothes, and where on it the network puts its keypoints.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scenemime.body.skeleton import JOINTS, PARENTS, joint_positions, to_world
from scenemime.mocap import anatomy
from scenemime.rotations import from_rotvec, rotate

FRAME_SIZE = 6 + len(anatomy.FREEDOMS)
CLOCK_SIZE, VIEW_SHIFT = 4, 0.02
"""A view's clock is found with a shift of that view, in units of `VIEW_SHIFT` metres. Else a person who walks one way
would make a few millimetres of error in the cameras pass for a few milliseconds."""
CLOCK_FRAMES = 4.0
"""The unit of that clock, so large that the prior on the shared unknowns does not hold it back."""


def _moved_by() -> np.ndarray:
    """(24, FRAME_SIZE): whether each unknown of a frame moves each joint's part."""
    above = np.eye(len(JOINTS))
    for joint, parent in enumerate(PARENTS[1:], 1):
        above[joint] += above[parent]
    return above[:, np.r_[np.zeros(6, int), anatomy.OWNERS]]


@dataclass(frozen=True, eq=False)
class Points:
    """P points that are skinned to the body."""

    rest: np.ndarray
    """(P, 3) in the pose that the body was modelled in, when all shared unknowns are 0."""
    basis: np.ndarray
    """(P, 3, C) their change with C of the shared unknowns, of which the shape's come first."""
    columns: np.ndarray
    """(C,) which shared unknowns those are."""
    weights: np.ndarray
    """(P, 24)"""

    def __len__(self) -> int:
        return len(self.rest)

    def __getitem__(self, ids: np.ndarray | slice | list[int]) -> "Points":
        return Points(self.rest[ids], self.basis[ids], self.columns, self.weights[ids])

    @cached_property
    def moved_by(self) -> np.ndarray:
        """(P, FRAME_SIZE) the share of each point that follows each unknown of a frame."""
        return self.weights @ _moved_by()

    def shaped(self, shared: np.ndarray) -> np.ndarray:
        """(P, 3) at rest."""
        return self.rest + self.basis @ shared[self.columns]


@dataclass(frozen=True, eq=False)
class Pose:
    """The unknowns of T frames."""

    root: np.ndarray
    """(T, 3)"""
    heading: np.ndarray
    """(T, 3, 3) the pelvis's rotation."""
    angles: np.ndarray
    """(T, A) in the order of `anatomy.FREEDOMS`."""
    shared: np.ndarray
    """(S,) each in units of its own spread."""

    def __len__(self) -> int:
        return len(self.root)

    def stepped(self, frames: np.ndarray, shared: np.ndarray) -> "Pose":
        """After a step (T, FRAME_SIZE) and (S,) of the unknowns."""
        heading = from_rotvec(frames[:, 3:6]) @ self.heading
        return Pose(self.root + frames[:, :3], heading, self.angles + frames[:, 6:], self.shared + shared)

    @cached_property
    def rotations(self) -> np.ndarray:
        """(T, 24, 3, 3) in the world."""
        local = from_rotvec(anatomy.to_rotvecs(self.angles))
        local[:, 0] = self.heading
        return to_world(local)


@dataclass(frozen=True, eq=False)
class Posed:
    """A pose, worked out so far that any skinned point and its derivatives are a product of matrices."""

    shared: np.ndarray
    transforms: np.ndarray
    """(T, 24, 3, 4) from the rest pose to the world, for each joint's part."""
    twists: np.ndarray
    """(T, 6, FRAME_SIZE) the angular and the linear velocity, at the origin, that each unknown gives."""
    growth: np.ndarray
    """(T, 24, 3 K) the change of each transform's translation with the shape."""
    clock: int | None = None
    """If set, the first of `CLOCK_SIZE` shared unknowns: how much later still, and where, this is seen."""
    rates: np.ndarray | None = None
    """(T, 24, 3, 4) with a `clock`, the transforms' change with it."""

    @classmethod
    def of(cls, pose: Pose, joints: Points, bind: np.ndarray) -> "Posed":
        """From the skeleton's `joints` and the rotations `bind` (24, 3, 3) from the rest pose to the T-pose."""
        rest, turns = joints.shaped(pose.shared), pose.rotations @ bind
        positions = joint_positions(rest, pose.root, turns)
        transforms = np.concatenate([turns, (positions - rotate(turns, rest))[..., None]], -1)
        growth = -turns @ joints.basis
        for joint, parent in enumerate(PARENTS[1:], 1):
            growth[:, joint] += growth[:, parent] + turns[:, parent] @ joints.basis[joint]
        axes = rotate(pose.rotations[:, np.array(PARENTS)[anatomy.OWNERS]], _turning_axes(pose.angles))
        axes = np.concatenate([np.broadcast_to(np.eye(3), (len(pose), 3, 3)), axes], 1)
        twists = np.zeros((len(pose), FRAME_SIZE, 6))
        twists[:, :3, 3:] = np.eye(3)
        twists[:, 3:] = np.concatenate([axes, np.cross(positions[:, np.r_[0, 0, 0, anatomy.OWNERS]], axes)], -1)
        return cls(pose.shared, transforms, twists.swapaxes(1, 2).copy(), growth.reshape(len(pose), len(JOINTS), -1))

    def __len__(self) -> int:
        return len(self.transforms)

    def __getitem__(self, frames: slice) -> "Posed":
        rates = None if self.rates is None else self.rates[frames]
        return Posed(self.shared, self.transforms[frames], self.twists[frames], self.growth[frames], self.clock, rates)

    def later(self, frames: np.ndarray, clock: int | None = None) -> "Posed":
        """Each frame a fraction (T,) of a frame later, along the parabola through its neighbours."""
        extra = np.zeros(CLOCK_SIZE) if clock is None else self.shared[clock : clock + CLOCK_SIZE]
        share = frames[:, None, None, None] + CLOCK_FRAMES * extra[0]
        padded = np.pad(self.transforms, [(1, 1), (0, 0), (0, 0), (0, 0)], "reflect", reflect_type="odd")
        slope, bend = (padded[2:] - padded[:-2]) / 2, padded[2:] + padded[:-2] - 2 * self.transforms
        transforms = self.transforms + share * (slope + share / 2 * bend)
        transforms[..., 3] += VIEW_SHIFT * extra[1:]
        return replace(
            self,
            transforms=transforms,
            clock=clock,
            rates=None if clock is None else CLOCK_FRAMES * (slope + share * bend),
        )

    def place(self, points: Points) -> np.ndarray:
        """(T, P, 3) all of `points` in every frame."""
        return self.skin(spread(points.weights, points.shaped(self.shared), 1))

    def pick(self, points: Points, ids: np.ndarray) -> np.ndarray:
        """(T, N, 3) the points `ids` (T, N)."""
        blended = self._blend(points.weights[ids])
        return rotate(blended[..., :3], points.shaped(self.shared)[ids]) + blended[..., 3]

    def skin(self, parts: np.ndarray) -> np.ndarray:
        """(T, P, 3) from the result of `spread`, in its precision."""
        columns = self.transforms.transpose(1, 3, 0, 2).reshape(parts.shape[1], -1).astype(parts.dtype)
        return np.ascontiguousarray((parts @ columns).reshape(len(parts), len(self), 3).swapaxes(0, 1))

    def by_frame(self, moved_by: np.ndarray, positions: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """(T, N, FRAME_SIZE) how fast points at `positions` (T, N, 3) move along `directions` with each unknown."""
        return moved_by * (np.concatenate([np.cross(positions, directions), directions], -1) @ self.twists)

    def by_shared(self, points: Points, ids: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """(T, N, C) the same for the shared unknowns that `columns` lists."""
        weights = points.weights[ids]
        at_rest = np.einsum("tni,tnij->tnj", directions, self._blend(weights)[..., :3])
        slopes = (at_rest[..., None, :] @ points.basis[ids])[..., 0, :]
        carried = (weights @ self.growth).reshape(*directions.shape, -1)
        carried = np.einsum("tni,tnik->tnk", directions, carried)
        slopes[..., : carried.shape[-1]] += carried
        if self.rates is None:
            return slopes
        velocities = replace(self, transforms=self.rates).pick(points, ids)
        return np.concatenate([slopes, (velocities * directions).sum(-1, keepdims=True), VIEW_SHIFT * directions], -1)

    def columns(self, points: Points) -> np.ndarray:
        """(C,) the shared unknowns that move `points`."""
        return points.columns if self.clock is None else np.r_[points.columns, self.clock + np.arange(CLOCK_SIZE)]

    def _blend(self, weights: np.ndarray) -> np.ndarray:
        return (weights @ self.transforms.reshape(len(self), -1, 12)).reshape(len(self), -1, 3, 4)


def spread(weights: np.ndarray, rest: np.ndarray, last: int) -> np.ndarray:
    """(P, 96) each joint's share of points (`last` = 1) or directions (`last` = 0) at `rest` (P, 3)."""
    return (weights[..., None] * np.c_[rest, np.full(len(rest), last)][:, None]).reshape(len(rest), -1)


def _turning_axes(angles: np.ndarray) -> np.ndarray:
    """(T, A, 3) about which axis, in its parent's frame, a joint turns when one angle grows (the left Jacobian)."""
    rotvecs = anatomy.to_rotvecs(angles)[:, anatomy.OWNERS]
    angle = np.maximum(np.linalg.norm(rotvecs, axis=-1, keepdims=True), 1e-4)
    once = np.cross(rotvecs, anatomy.AXES)
    twice = np.cross(rotvecs, once)
    return anatomy.AXES + (1 - np.cos(angle)) / angle**2 * once + (angle - np.sin(angle)) / angle**3 * twice
