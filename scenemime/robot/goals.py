"""What a robot should keep of a person's motion: the contacts as they are, the balance, and the look of the pose.

Nothing is scaled in plan. Feet and hands go where the person's did and the weight moves over them as the person's did,
which suits any size of body; only the hips' height follows the robot's legs.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from scenemime.body.skeleton import JOINT, SIDES
from scenemime.motion.balance import centre_of_mass, steadying
from scenemime.motion.legs import ANKLES, HIPS, KNEES
from scenemime.motion.motion import FPS, Motion
from scenemime.motion.signals import smooth, speed
from scenemime.robot.feet import footsteps
from scenemime.robot.solver import Goals
from scenemime.rotations import X, Y, Z, from_quat, rotate, to_quat, unit
from scenemime.scene.heightmap import HeightMap
from scenemime.sim.kinematics import POS, ROT, VEL
from scenemime.sim.robot import SEAT_DEPTH, Robot

_PLANTED, _SWINGING, _WEIGHT, _HEIGHT, _SEAT, _HAND = 12.0, 3.0, 6.0, 2.0, 5.0, 5.0
_PELVIS, _CHEST, _KNEE, _ARM = 0.9, 0.7, 0.3, 0.5
"""The weights of places, per metre, and of directions, per radian."""
_PLAN = X + Y


class Aims:
    """The goals of one robot in one motion."""

    def __init__(self, motion: Motion, ground: HeightMap | None, robot: Robot) -> None:
        self._motion, self._robot = motion, robot
        self._points: list[tuple[int, np.ndarray]] = []
        self._goals: list[tuple[dict[int, float], np.ndarray, np.ndarray]] = []
        self._rest, relaxed = robot.links(np.c_[np.tile(np.eye(7)[3], (2, 1)), [0 * robot.pose, robot.pose]])
        hip, foot = robot.part("hip")[0], robot.feet[0]
        self._stance, self._longest = (links[hip, 2] - links[foot, 2] for links in (relaxed, self._rest))
        self.feet = footsteps(motion, robot.sole, 0.55 * self._longest)
        self.hands = motion.joints[:, [JOINT[f"{side}_hand"] for side in SIDES]]
        self.seated = motion.contacts[:, 0]
        surface = np.zeros(self.hands.shape[:2]) if ground is None else ground.at(self.hands[..., :2])
        still = speed(smooth(self.hands, 2.0)) < 0.15
        self.leaning = (np.abs(self.hands[..., 2] - surface) < 0.07) & still & ~self.seated[:, None]
        """(T, 2) whether each hand rests on something."""
        root = self._trunk() - self._rest[hip, 2] * Z
        self._legs()
        self._arms()
        self.guess = np.c_[root, to_quat(motion.rotations[:, 0]), np.tile(robot.pose, (len(root), 1))]
        """(T, nq) where to start the search."""

    def goals(self) -> Goals:
        """The first is for the centre of mass."""
        sums = np.zeros((len(self._goals), len(self._points)))
        for row, (shares, _, _) in zip(sums, self._goals, strict=True):
            row[list(shares)] = list(shares.values())
        links, points = map(np.array, zip(*self._points, strict=True))
        _, targets, weights = zip(*self._goals, strict=True)
        return Goals(links, points, sums, np.stack(targets, 1), np.stack(weights, 1))

    def balanced(self, poses: np.ndarray) -> Goals:
        """The goals, with the weight moved until the robot's own centre of pressure in `poses` lies under its soles."""
        goals, links, model = self.goals(), self._robot.links(poses)[:, :-1], self._robot.model
        centres = links[..., POS:ROT] + rotate(from_quat(links[..., ROT:VEL]), model.body_ipos[1:])
        shares, ends = model.body_mass[1:] / model.body_mass.sum(), self.feet.ends
        pulls = np.gradient(np.gradient(smooth(centres, 1.0), axis=0), axis=0) * FPS**2 + 9.81 * Z
        above = centres[..., 2:] - smooth(ends[..., 2].min((1, 2)), 5.0)[:, None, None]
        pressure = shares @ (pulls[..., 2:] * centres - above * pulls) / (shares @ pulls[..., 2:]).clip(3.0)
        inner = (0.6 * ends.mean(2, keepdims=True) + 0.4 * ends).reshape(-1, 4, 3)[..., :2]
        touching, height = self.feet.planted.repeat(2, axis=1), float(np.median(shares @ above))
        shift = steadying(self._motion, pressure[:, :2], inner, touching, max(height, 0.3), 0.0)
        goals.targets[:, 0, :2] = (shares @ centres)[:, :2] + shift
        return replace(goals, weights=goals.weights * np.where(np.arange(len(goals.sums)) == 0, 2, 1)[:, None])

    def _add(
        self, terms: list[tuple[float, int, np.ndarray]], targets: np.ndarray, weights: np.ndarray | float
    ) -> None:
        shares = {len(self._points) + index: share for index, (share, _, _) in enumerate(terms)}
        self._points += [(link, point) for _, link, point in terms]
        self._goals.append((shares, targets, np.broadcast_to(weights, targets.shape)))

    def _point(self, link: int, axis: np.ndarray, targets: np.ndarray, weights: np.ndarray | float) -> None:
        """`axis` is given as it lies in the world when the robot stands at zero."""
        self._add(
            [(1, link, axis @ from_quat(self._rest[link, ROT:VEL])), (-1, link, 0 * axis)], unit(targets), weights
        )

    def _trunk(self) -> np.ndarray:
        """Returns where the hips then are, roughly."""
        motion, robot, model, longest = self._motion, self._robot, self._robot.model, self._longest
        hips, ankles = motion.joints[:, HIPS].mean(1), self.feet.ends.mean(2) - robot.sole[0, 2] * Z
        level = smooth(ankles[..., 2].min(1), 5.0)
        bent = (hips[:, 2] - smooth(motion.joints[:, ANKLES, 2].min(1), 5.0)) / motion.body.leg_length
        height = level + (self._stance + longest) / 2 * bent.clip(None, 1.5)

        seat = hips[:, 2] - motion.body.seat_depth + SEAT_DEPTH
        can_sit = self.seated & (seat < level + 0.95 * self._stance)
        sits, stands = (smooth(maximum_filter1d(1.0 * mask, 19), 6.0) for mask in (can_sit, self.seated & ~can_sit))
        height += sits * (seat - height)
        centre, hips = (place + stands[:, None] * (ankles.mean(1) - place) for place in (centre_of_mass(motion), hips))
        spans = np.linalg.norm((ankles - hips[:, None])[..., :2], axis=-1)
        reach = ankles[..., 2] + np.sqrt(((0.98 * longest) ** 2 - spans**2).clip((longest / 2) ** 2))
        short = (np.where(self.feet.planted, reach, np.inf).min(1) - height).clip(None, 0)
        height += (1 - sits) * smooth(minimum_filter1d(short, 5), 2.5)

        shares = model.body_mass[1:] / model.body_mass.sum()
        masses = [(share, link, model.body_ipos[link + 1]) for link, share in enumerate(shares)]
        self._add(masses, centre, _WEIGHT * (1 - 0.85 * sits[:, None]) * _PLAN)
        weights = (_HEIGHT + (_SEAT - _HEIGHT) * sits[:, None]) * Z + sits[:, None] * _PLAN
        self._add([(0.5, link, 0 * X) for link in robot.part("hip")], np.c_[hips[:, :2], height], weights)
        for part, joint, weight in (("pelvis", 0, _PELVIS), ("chest", JOINT["spine3"], _CHEST)):
            for axis in (Y, Z):
                self._point(robot.part(part)[0], axis, motion.rotations[:, joint] @ axis, weight)
        return np.c_[centre[:, :2], height]

    def _legs(self) -> None:
        robot, feet, firm = self._robot, self.feet, smooth(1.0 * self.feet.planted, 0.8)
        for leg, (foot, knee) in enumerate(zip(robot.feet, robot.part("knee"), strict=True)):
            weight = _SWINGING + (_PLANTED - _SWINGING) * firm[:, leg, None] ** 2
            for end, point in enumerate(robot.sole):
                self._add([(1, foot, point)], feet.ends[:, leg, end], weight)
            self._point(foot, Y, feet.leftward[:, leg], weight / 8)
            self._point(knee, Y, feet.leftward[:, leg] + self._motion.rotations[:, KNEES[leg]] @ Y, _KNEE)

    def _arms(self) -> None:
        for arm, side in enumerate(SIDES):
            links = [self._robot.part(part)[arm] for part in ("shoulder", "elbow", "hand")]
            joints = self._motion.joints[:, [JOINT[f"{side}_{part}"] for part in ("shoulder", "elbow", "wrist")]]
            leans = smooth(minimum_filter1d(1.0 * self.leaning[:, arm], 5), 3.0)[:, None]
            for start, end, bone in zip(links, links[1:], np.diff(joints, axis=1).swapaxes(0, 1), strict=False):
                share = 1 / float(np.linalg.norm(self._rest[end, POS:ROT] - self._rest[start, POS:ROT]))
                self._add([(share, end, 0 * X), (-share, start, 0 * X)], unit(bone), _ARM * (1 - 0.7 * leans))
            self._add([(1, links[2], 0 * X)], self.hands[:, arm], _HAND * leans)
