"""What a robot should keep of a person's motion: the contacts as they are, the balance, and the look of the pose.

Nothing is scaled in plan. Feet and hands go where the person's did and the weight moves over them as the person's did,
which suits any size of body; only the hips' height follows the robot's legs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from scenemime.body.skeleton import JOINT, SIDES
from scenemime.motion.balance import centre_of_mass
from scenemime.motion.legs import ANKLES, BALLS, HIPS, KNEES
from scenemime.motion.motion import Motion
from scenemime.motion.signals import smooth, speed
from scenemime.robot.solver import Goals
from scenemime.rotations import X, Y, Z, from_quat, rotate, unit
from scenemime.scene.heightmap import HeightMap
from scenemime.sim.kinematics import POS, ROT, VEL, frame_of, links_of
from scenemime.sim.robot import SEAT_DEPTH, Robot

_PLANTED, _SWINGING, _WEIGHT, _HEIGHT, _SEAT, _HAND = 12.0, 2.5, 4.0, 2.0, 8.0, 5.0
_PELVIS, _CHEST, _KNEE, _ARM = 0.9, 0.7, 0.3, 0.5
"""The weights of places, per metre, and of directions, per radian."""
_SWING_LIFT = 0.025
"""A robot's stiff foot needs more room than a person's."""
_PLAN = X + Y


@dataclass(frozen=True, eq=False)
class Touches:
    """Where the person rests on the room, over T frames."""

    soles: np.ndarray
    """(T, 2, 3) the middle of each sole."""
    planted: np.ndarray
    """(T, 2)"""
    hands: np.ndarray
    """(T, 2, 3)"""
    leaning: np.ndarray
    """(T, 2)"""
    seated: np.ndarray
    """(T,)"""

    @classmethod
    def of(cls, motion: Motion, ground: HeightMap | None) -> "Touches":
        """Feet and seat as the motion has them; a hand leans when it is still, on a surface and away from the hips."""
        soles = motion.joints[:, ANKLES] + rotate(motion.rotations[:, ANKLES], motion.body.sole.mean(0))
        hands = motion.joints[:, [JOINT[f"{side}_hand"] for side in SIDES]]
        surface = np.zeros(hands.shape[:2]) if ground is None else ground.at(hands[..., :2])
        resting = (np.abs(hands[..., 2] - surface) < 0.07) & (speed(smooth(hands, 2.0)) < 0.15)
        planted = motion.contacts[:, ANKLES] | motion.contacts[:, BALLS]
        return cls(soles, planted, hands, resting & ~motion.contacts[:, :1], motion.contacts[:, 0])


class _Builder:
    """Collects goals. Directions are given as they lie in the world when the robot stands at zero."""

    def __init__(self, robot: Robot) -> None:
        self.robot, self._points, self._goals = robot, list[tuple[int, np.ndarray]](), list[tuple]()
        self.rest = _standing(robot, np.zeros(len(robot.joints)))

    def add(self, terms: list[tuple[float, int, np.ndarray]], targets: np.ndarray, weights: np.ndarray | float) -> None:
        shares = {len(self._points) + index: share for index, (share, _, _) in enumerate(terms)}
        self._points += [(link, point) for _, link, point in terms]
        self._goals.append((shares, targets, np.broadcast_to(weights, targets.shape)))

    def direction(self, link: int, axis: np.ndarray, targets: np.ndarray, weights: np.ndarray | float) -> None:
        self.add([(1, link, axis @ from_quat(self.rest[link, ROT:VEL])), (-1, link, 0 * axis)], targets, weights)

    def bone(self, start: int, end: int, along: np.ndarray, weights: np.ndarray | float) -> None:
        share = 1 / float(np.linalg.norm(self.rest[end, POS:ROT] - self.rest[start, POS:ROT]))
        self.add([(share, end, 0 * X), (-share, start, 0 * X)], unit(along), weights)

    def goals(self) -> Goals:
        sums = np.zeros((len(self._goals), len(self._points)))
        for row, (shares, _, _) in zip(sums, self._goals, strict=True):
            row[list(shares)] = list(shares.values())
        links, points = map(np.array, zip(*self._points, strict=True))
        return Goals(links, points, sums, *(np.stack([goal[k] for goal in self._goals], 1) for k in (1, 2)))


def goals_of(motion: Motion, touches: Touches, robot: Robot) -> tuple[Goals, np.ndarray]:
    """The goals in each frame of the motion, and a first guess (T, 3) at where the root is."""
    build = _Builder(robot)
    ankles = _feet(build, motion, touches)
    root = _trunk(build, motion, touches, ankles)
    _arms(build, motion, touches)
    return build.goals(), root


def _standing(robot: Robot, angles: np.ndarray) -> np.ndarray:
    qpos = np.r_[0, 0, 0, 1, 0, 0, 0, angles][None]
    return links_of(frame_of(robot.model), qpos, np.zeros((1, robot.model.nv)))[0].astype(float)


def _feet(build: _Builder, motion: Motion, touches: Touches) -> np.ndarray:
    """Returns where the feet's links then are, (T, 2, 3)."""
    robot, turns = build.robot, motion.rotations[:, ANKLES]
    firm = smooth(1.0 * touches.planted, 0.8)
    aloft = smooth(1.0 - maximum_filter1d(1.0 * touches.planted, 5, axis=0), 1.2) * ~touches.planted
    ankles = touches.soles + _SWING_LIFT * aloft[..., None] * Z - rotate(turns, robot.sole.mean(0))
    for leg, (foot, knee) in enumerate(zip(robot.feet, robot.part("knee"), strict=True)):
        weight = _SWINGING + (_PLANTED - _SWINGING) * firm[:, leg, None] ** 2
        for point in robot.sole:
            build.add([(1, foot, point)], ankles[:, leg] + turns[:, leg] @ point, weight)
        build.direction(foot, Y, turns[:, leg] @ Y, weight / 12)
        build.direction(knee, Y, motion.rotations[:, KNEES[leg]] @ Y, _KNEE)
    return ankles


def _trunk(build: _Builder, motion: Motion, touches: Touches, ankles: np.ndarray) -> np.ndarray:
    """Returns where the root then is, roughly."""
    robot, hips = build.robot, motion.joints[:, HIPS].mean(1)
    for part, joint, weight in (("pelvis", 0, _PELVIS), ("chest", JOINT["spine3"], _CHEST)):
        for axis in (Y, Z):
            build.direction(robot.part(part)[0], axis, motion.rotations[:, joint] @ axis, weight)
    hip, foot = robot.part("hip")[0], robot.feet[0]
    relaxed = _standing(robot, robot.pose)
    stance, longest = (links[hip, 2] - links[foot, 2] for links in (relaxed, build.rest))
    level = smooth(ankles[..., 2].min(1), 5.0)
    bent = (hips[:, 2] - smooth(motion.joints[:, ANKLES, 2].min(1), 5.0)) / motion.body.leg_length
    height = level + (stance + longest) / 2 * bent.clip(None, 1.5)

    seat = hips[:, 2] - motion.body.seat_depth + SEAT_DEPTH
    can_sit = touches.seated & (seat < level + 0.95 * stance)
    sits, stands = (smooth(maximum_filter1d(1.0 * mask, 19), 6.0) for mask in (can_sit, touches.seated & ~can_sit))
    height += sits * (seat - height)
    centre = centre_of_mass(motion)
    centre += stands[:, None] * (touches.soles.mean(1) - centre)
    spans = np.linalg.norm((ankles - (centre + (hips - centre) * (1 - stands[:, None]))[:, None])[..., :2], axis=-1)
    reach = np.where(touches.planted, ankles[..., 2] + np.sqrt(((0.98 * longest) ** 2 - spans**2).clip(0.09)), np.inf)
    height += (1 - sits) * smooth(minimum_filter1d(np.minimum(reach.min(1) - height, 0), 5), 2.5)

    model = robot.model
    masses = [
        (mass / model.body_mass.sum(), link, model.body_ipos[link + 1]) for link, mass in enumerate(model.body_mass[1:])
    ]
    build.add(masses, centre, _WEIGHT * (1 - 0.7 * sits[:, None]) * _PLAN)
    targets = np.c_[hips[:, :2], height]
    weights = (_HEIGHT + (_SEAT - _HEIGHT) * sits[:, None]) * Z + sits[:, None] * _PLAN
    build.add([(0.5, link, 0 * X) for link in robot.part("hip")], targets, weights)
    return np.c_[centre[:, :2], height - build.rest[hip, 2]]


def _arms(build: _Builder, motion: Motion, touches: Touches) -> None:
    robot, parts = build.robot, ("shoulder", "elbow", "wrist")
    for arm, (side, *links) in enumerate(zip(SIDES, *map(robot.part, ("shoulder", "elbow", "hand")), strict=True)):
        leans = smooth(minimum_filter1d(1.0 * touches.leaning[:, arm], 5), 3.0)[:, None]
        bones = np.diff(motion.joints[:, [JOINT[f"{side}_{part}"] for part in parts]], axis=1)
        for index in (0, 1):
            build.bone(links[index], links[index + 1], bones[:, index], _ARM * (1 - 0.7 * leans))
        build.add([(1, links[2], 0 * X)], touches.hands[:, arm], _HAND * leans)
