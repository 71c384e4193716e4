"""Where each body is and how it moves, from `qpos` and `qvel` alone, so that any simulator or robot can be observed.

A `links` array is (25, 13): per body, in the world, the position of its joint, its rotation, that joint's velocity and
its spin. The last row holds the position and velocity of the whole centre of mass.
"""

import numpy as np

from scenemime.body.body import Body
from scenemime.sim.character import BODIES, BODY_PARENTS, DRIVEN, character_spec
from scenemime.sim.quaternions import add, compiled, cross, multiply, put, quat, turn, vec

POS, ROT, VEL, SPIN = 0, 3, 7, 10
COM = len(BODIES)
LINKS = (COM + 1, 13)
_JOINT_OF = np.array([DRIVEN.index(name) if name in DRIVEN else -1 for name in BODIES])


def frame_of(body: Body) -> np.ndarray:
    """(24, 7) per body: its joint's offset in the parent, its centre of mass, and its share of the whole mass."""
    model = character_spec(body).compile()
    return np.c_[model.body_pos[1:], model.body_ipos[1:], model.body_mass[1:] / model.body_mass.sum()]


@compiled
def pose_links(frame: np.ndarray, qpos: np.ndarray, qvel: np.ndarray, links: np.ndarray) -> None:
    """Fill one humanoid's `links`."""
    centre, momentum = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    position, rotation, velocity = vec(qpos, 0), quat(qpos, 3), vec(qvel, 0)
    spin = turn(rotation, vec(qvel, 3))
    for body in range(COM):
        if body:
            parent, joint = links[BODY_PARENTS[body]], _JOINT_OF[body]
            rotation, spin = quat(parent, ROT), vec(parent, SPIN)
            bone = turn(rotation, vec(frame[body], 0))
            position, velocity = add(vec(parent, POS), bone), add(vec(parent, VEL), cross(spin, bone))
            if joint >= 0:
                rotation = multiply(rotation, quat(qpos, 7 + 4 * joint))
                spin = add(spin, turn(rotation, vec(qvel, 6 + 3 * joint)))
        put(links[body], POS, position + rotation + velocity + spin)
        arm = turn(rotation, vec(frame[body], 3))
        centre = add(centre, add(position, arm), frame[body, 6])
        momentum = add(momentum, add(velocity, cross(spin, arm)), frame[body, 6])
    put(links[COM], POS, centre)
    put(links[COM], VEL, momentum)


def links_of(frame: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> np.ndarray:
    """(T, 25, 13) the links of one humanoid in several states."""
    links = np.zeros((len(qpos), *LINKS), np.float32)
    _pose_all(frame, np.ascontiguousarray(qpos, float), np.ascontiguousarray(qvel, float), links)
    return links


@compiled
def _pose_all(frame: np.ndarray, qpos: np.ndarray, qvel: np.ndarray, links: np.ndarray) -> None:
    for i in range(len(qpos)):
        pose_links(frame, qpos[i], qvel[i], links[i])
