"""Where the body rests on the room, and the terms that keep it there and out of the furniture."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import binary_closing, binary_opening

from scenemime.body.skeleton import JOINT, JOINTS
from scenemime.mocap.equations import Equations, cauchy, chunks
from scenemime.mocap.figure import Figure
from scenemime.mocap.rig import Points, Posed
from scenemime.mocap.room import Room
from scenemime.motion.signals import smooth, speed, stretches
from scenemime.rotations import Z

REACH = 0.07
"""How far from a point surfaces are looked for."""
PLANTED_HEIGHT, PLANTED_SPEED = 0.035, 0.3
"""A heel or ball is planted if it is lower (m) and slower (m/s) than this."""
HEEL_LIFT = 0.014
"""Of heel and ball, the one that is higher than the other by this much is not planted."""
POISED_SPEED, POISED_ERROR = 0.06, 0.0008
"""It is held all the same, less firmly (m a frame), while it is slower (m/s) than this."""
RESTING_GAP, RESTING_SPEED = 0.035, 0.15
"""The same for the rest of the body."""
MIN_FRAMES = 4
UPWARD = 0.8
"""The least z of the normal of a surface that can carry weight."""
SOLE_ERROR, SLIDE_ERROR, SINK_ERROR, SEAT_ERROR = 0.002, 0.0004, 0.003, 0.004
DEEPEST = 32
"""How many of a frame's vertices are pushed out of the room at once."""
FEET = [JOINT[name] for name in ("left_ankle", "left_foot", "right_ankle", "right_foot")]
SEAT = [JOINT[name] for name in ("pelvis", "left_hip", "right_hip")]
_HEELS_AND_BALLS = [0, 1, 2, 3, 6, 7, 8, 9]


@dataclass(frozen=True, eq=False)
class Footing:
    """When each foot is planted, and on what."""

    soles: Points
    """Of `Figure.soles`."""
    planted: np.ndarray
    """(T, 4) for the left heel, the left ball, the right heel and the right ball."""
    ground: np.ndarray
    """(T, 4) the height of what each stands on."""
    poised: np.ndarray
    """(T, 4) whether each is off the ground but still, on a foot that is planted: a heel that stays raised."""

    @classmethod
    def find(cls, soles: Points, posed: Posed, room: Room) -> "Footing":
        """From how low and how still the soles are."""
        points = posed.place(_pads(soles))
        lifted, normals = room.clearance(points + 0.02 * Z, REACH)
        height = np.where(normals[..., 2] > UPWARD, lifted - 0.02, np.inf)
        lowest = np.repeat(points[..., 2].reshape(-1, 2, 2).min(2), 2, 1)
        low = (height < PLANTED_HEIGHT) & (points[..., 2] < lowest + HEEL_LIFT)
        planted, ground = _lasting(low & (_speed(points) < PLANTED_SPEED)), np.zeros(height.shape)
        for pad in range(len(FEET)):
            for run in stretches(planted[:, pad]):
                ground[run, pad] = np.median((points[run, pad, 2] - height[run, pad])[low[run, pad]])
        standing = np.repeat(planted.reshape(-1, 2, 2).any(2), 2, 1)
        return cls(soles, planted, ground, _lasting(standing & (speed(smooth(points, 3)) < POISED_SPEED)) & ~planted)

    @property
    def held(self) -> np.ndarray:
        """(T - 1, 4) whether each is planted from one frame to the next."""
        return self.planted[1:] & self.planted[:-1]

    def add(self, equations: Equations, posed: Posed, firmness: float) -> None:
        """Planted soles should lie flat on their ground and stay put, with `firmness` from 0 to 1."""
        points, planted = self.soles[_HEELS_AND_BALLS], np.repeat(self.planted, 2, 1)
        heights = posed.place(points)[..., 2] - np.repeat(self.ground, 2, 1)
        ids, up = np.broadcast_to(np.arange(len(points)), heights.shape), np.broadcast_to(Z, (*heights.shape, 3))
        equations.add_distances(posed, points, ids, up, heights, firmness * planted / SOLE_ERROR**2)
        steady = self.held / SLIDE_ERROR**2 + (self.poised[1:] & self.poised[:-1]) / POISED_ERROR**2
        equations.add_steady_points(posed, _pads(self.soles), 1, firmness * steady)

    def slide(self, posed: Posed) -> float:
        """The mean movement of planted heels and balls from one frame to the next, in metres."""
        steps = np.linalg.norm(np.diff(posed.place(_pads(self.soles)), axis=0), axis=2)
        return float(steps[self.held].sum() / max(self.held.sum(), 1))


def find_resting(figure: Figure, posed: Posed, room: Room) -> tuple[np.ndarray, np.ndarray]:
    """Whether (T, 24) each joint's part lies still on the room, and how deep (T,) the skin sinks in at most."""
    owners = figure.skin.weights.argmax(1)[:, None] == np.arange(len(JOINTS))
    near, sunk = np.zeros((len(posed), len(JOINTS)), bool), np.zeros(len(posed))
    for part in chunks(len(posed)):
        gaps, normals = room.clearance(posed[part].place(figure.skin), REACH)
        near[part] = ((gaps < RESTING_GAP) & (normals[..., 2] > UPWARD)).astype(float) @ owners > 0
        sunk[part] = np.maximum(-gaps.min(1), 0)
    return _lasting(near & (_speed(posed.place(figure.joints)) < RESTING_SPEED)), sunk


def add_solid_room(equations: Equations, points: Points, posed: Posed, room: Room, firmness: float) -> None:
    """No point should be inside the room's surfaces."""
    for part in chunks(len(posed)):
        gaps, normals = room.clearance(posed[part].place(points), REACH)
        ids, frames = np.argsort(gaps, axis=1)[:, :DEEPEST], np.arange(len(gaps))[:, None]
        gaps = gaps[frames, ids]
        depths = np.minimum(gaps, 0)
        weights = firmness * (gaps < 0.001) * cauchy(depths, 0.02) / SINK_ERROR**2
        equations[part].add_distances(posed[part], points, ids, normals[frames, ids], depths, weights, reshape=False)


def add_seat(equations: Equations, figure: Figure, posed: Posed, room: Room, seated: np.ndarray) -> None:
    """In the frames `seated` (T,), the lowest point of each buttock should touch the seat."""
    owners, sides = figure.skin.weights.argmax(1), np.sign(figure.skin.rest[:, 1])
    share = smooth(seated.astype(float), 2) ** 2 * seated
    for side in (-1, 1):
        points = figure.skin[np.isin(owners, SEAT) & (sides == side)]
        for part in chunks(len(posed)):
            if seated[part].any():
                gaps, normals = room.clearance(posed[part].place(points), REACH)
                gaps = np.where(normals[..., 2] > UPWARD, np.minimum(gaps, REACH), REACH)
                ids, gaps = gaps.argmin(1)[:, None], gaps.min(1, keepdims=True)
                weights = share[part, None] * (gaps < RESTING_GAP) / SEAT_ERROR**2
                up = np.broadcast_to(Z, (*ids.shape, 3))
                equations[part].add_distances(posed[part], points, ids, up, gaps, weights, reshape=False)


def _pads(soles: Points) -> Points:
    """The middles of the heels and balls. Holding these, and not their edges, lets a foot pivot on its ball."""
    one_edge, other_edge = soles[_HEELS_AND_BALLS[::2]], soles[_HEELS_AND_BALLS[1::2]]
    return replace(one_edge, rest=(one_edge.rest + other_edge.rest) / 2)


def _speed(points: np.ndarray) -> np.ndarray:
    return speed(smooth(points, 1))


def _lasting(flags: np.ndarray) -> np.ndarray:
    """Flags (T, N) without short gaps and short runs."""
    padded = np.pad(flags, [(MIN_FRAMES, MIN_FRAMES), (0, 0)], "edge")
    closed = binary_closing(padded, np.ones((MIN_FRAMES - 1, 1)))
    return binary_opening(closed, np.ones((MIN_FRAMES, 1)))[MIN_FRAMES:-MIN_FRAMES]
