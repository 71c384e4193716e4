"""Takes packed into flat arrays, as the compiled observation and reward code reads them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenemime.body.skeleton import JOINT, SIDES, to_local
from scenemime.motion.motion import FPS, Motion
from scenemime.motion.signals import speed
from scenemime.rotations import rotate, to_quat, to_rotvec
from scenemime.scene.heightmap import HeightMap
from scenemime.sim.character import DRIVEN
from scenemime.sim.kinematics import POS, ROT, central_rates, frame_of, hinge_velocities, links_of, sole_points
from scenemime.sim.robot import SEAT_DEPTH, Robot
from scenemime.tasks.takes import Take

SUPPORTS = 5
"""The left heel and ball, the right heel and ball, and the seat."""
_MOVING = [0] + [JOINT[name] for name in DRIVEN]
_BARE_FLOOR = HeightMap(np.zeros((1, 1), np.float32), np.zeros(2), 1.0)


class Reference(NamedTuple):
    """F frames of K takes, end to end."""

    qpos: np.ndarray
    """(F, nq)"""
    qvel: np.ndarray
    """(F, nv)"""
    links: np.ndarray
    """(F, bodies + 1, 13)"""
    support: np.ndarray
    """(F, SUPPORTS) from 0 to 1, how surely each rests on something."""
    first: np.ndarray
    """(K + 1,) where each take starts."""
    frame: np.ndarray
    """(K, bodies, 17) each take's character, as `frame_of` gives it."""
    drives: np.ndarray
    """(K, joints, 3)"""
    sole: np.ndarray
    """(K, 2, 3)"""
    heights: np.ndarray
    """All height maps, flattened."""
    grid: np.ndarray
    """(K, 6) each take's height map: where it starts in `heights`, its two sizes, its origin and its cell size."""


def pack(takes: Sequence[Take]) -> Reference:
    """Pack takes; those of one room share its height map."""
    characters = [take.world.character for take in takes]
    frames = [frame_of(character.spec().compile()) for character in characters]
    qpos, qvel, links = [], [], []
    for take, frame in zip(takes, frames, strict=True):
        position, velocity = _states(take)
        qpos.append(position.astype(np.float32))
        qvel.append(velocity.astype(np.float32))
        links.append(links_of(frame, position, velocity))
    grounds = [take.ground or _BARE_FLOOR for take in takes]
    distinct = {id(ground): ground.heights for ground in grounds}
    starts = dict(zip(distinct, np.cumsum([0] + [heights.size for heights in distinct.values()]), strict=False))
    return Reference(
        qpos=np.concatenate(qpos),
        qvel=np.concatenate(qvel),
        links=np.concatenate(links),
        support=np.concatenate(
            [_support(take, _points(take, own)) for take, own in zip(takes, links, strict=True)], dtype=np.float32
        ),
        first=np.cumsum([0] + [take.frames for take in takes]),
        frame=np.stack(frames),
        drives=np.stack([character.drives for character in characters]),
        sole=np.stack([character.sole for character in characters]),
        heights=np.concatenate([heights.ravel() for heights in distinct.values()], dtype=np.float32),
        grid=np.array([(starts[id(g)], *g.heights.shape, *g.origin, g.cell) for g in grounds], float),
    )


def states_of(motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """A motion as the humanoid's `qpos` (T, NQ) and `qvel` (T, NV)."""
    local = to_local(motion.rotations)[:, _MOVING]
    # In parts, since SciPy holds the interpreter for a whole call, and a server has robots to answer meanwhile.
    turns = np.array_split(local[:-1].swapaxes(-1, -2) @ local[1:], len(local) // 256 + 1)
    spin = np.concatenate([to_rotvec(part) for part in turns]).reshape(len(local) - 1, -1)
    steps = np.c_[np.diff(motion.root, axis=0), spin]
    return np.c_[motion.root, to_quat(local).reshape(len(local), -1)], central_rates(steps, FPS)


def _states(take: Take) -> tuple[np.ndarray, np.ndarray]:
    return states_of(take.motion) if take.poses is None else (take.poses, hinge_velocities(take.poses, take.rate))


def support_points(motion: Motion) -> np.ndarray:
    """(T, SUPPORTS, 3) the undersides of the heels, the balls of the feet and the seat."""
    ankles, hips = ([JOINT[f"{side}_{part}"] for side in SIDES] for part in ("ankle", "hip"))
    soles = motion.joints[:, ankles, None] + rotate(motion.rotations[:, ankles, None], motion.body.sole)
    seat = motion.joints[:, hips].mean(1, keepdims=True) - [0, 0, motion.body.seat_depth]
    return np.concatenate([soles.reshape(len(motion), 4, 3), seat], 1)


def _points(take: Take, links: np.ndarray) -> np.ndarray:
    if not isinstance(robot := take.world.character, Robot):
        return support_points(take.motion)
    seat = links[:, robot.part("hip"), POS:ROT].mean(1, keepdims=True) - [0, 0, SEAT_DEPTH]
    return np.concatenate([sole_points(robot, links).reshape(len(links), 4, 3), seat], 1)


def _support(take: Take, points: np.ndarray) -> np.ndarray:
    """Told from speed and height, and not from the stored contacts, so that it means the same for every source."""
    slow = np.interp(speed(points) * take.rate / FPS, [0.2, 0.8], [1, 0])
    raised = np.abs(points[..., 2] - (take.ground or _BARE_FLOOR).at(points[..., :2]))
    return slow * np.interp(np.minimum(points[..., 2], raised - 0.03), [0.02, 0.06], [1, 0])


def leans_on_scene(take: Take) -> bool:
    """Whether the motion rests on something above the floor, so that it cannot be done without its room."""
    points = support_points(take.motion)
    return bool(((_support(take, points) > 0.9) & (points[..., 2] > 0.1)).sum() > FPS / 3)
