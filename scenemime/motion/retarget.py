"""Pose our skeleton like a source skeleton, whatever that one's rest pose and bone axes are.

Limbs copy the source's bone directions. For the other parts, the fixed turn between the source's bone and ours is
estimated from the motion itself, since a file's rest pose cannot be trusted to be a T-pose.
"""

import numpy as np

from scenemime.body.body import Body
from scenemime.body.skeleton import JOINT, JOINTS, SIDES
from scenemime.motion.landmarks import Landmarks
from scenemime.motion.legs import HIPS
from scenemime.motion.motion import Motion
from scenemime.motion.signals import speed
from scenemime.rotations import X, Y, Z, basis, blend, rotate, swing, unit

SHOULDERS = [JOINT["left_shoulder"], JOINT["right_shoulder"]]
SPINE = [JOINT["spine1"], JOINT["spine2"], JOINT["spine3"]]


def copy_pose(source: Landmarks, body: Body) -> Motion:
    """The source's poses on `body`, with the middle of the hips where the source has it. Feet are not yet planted."""
    world = np.tile(np.eye(3), (len(source.middle("hip")), len(JOINTS), 1, 1))
    _copy_trunk(source, body, world)
    for side, outward in zip(SIDES, (Y, -Y), strict=True):
        _copy_arm(source, world, side, outward)
        _copy_leg(source, world, side)
    root = source.middle("hip") - world[:, 0] @ (body.joints[HIPS].mean(0) - body.joints[0])
    return Motion(body, root, world, np.zeros(world.shape[:2], bool))


def _fixed(bone: np.ndarray, direction: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """(T, 3) the direction that is fixed in a bone and is on average nearest to `direction`."""
    return bone @ unit((np.asarray(weights)[..., None] * rotate(bone.swapaxes(1, 2), direction)).sum(0))


def _copy_trunk(source: Landmarks, body: Body, world: np.ndarray) -> None:
    torso = unit(source.middle("shoulder") - source.middle("hip"))
    thighs = unit(source.middle("hip") - source.middle("knee"))
    straight = np.exp(20 * ((torso * thighs).sum(1) - 1))  # an unbent body shows which way each bone calls up
    rest_torso = body.joints[SHOULDERS].mean(0) - body.joints[HIPS].mean(0)
    for name, across in (("pelvis", "hip"), ("spine3", "shoulder"), ("head", "shoulder")):
        bone = source.rotations[name]
        axes = basis(_fixed(bone, source.leftward(across)), _fixed(bone, torso, straight))
        world[:, JOINT[name]] = axes @ basis(Y, rest_torso).T
    for joint, share in zip(SPINE[:2], (0.5, 0.8), strict=True):
        world[:, joint] = blend(world[:, 0], world[:, SPINE[2]], share)
    chain = np.vstack([body.joints[HIPS].mean(0), body.joints[SPINE], body.joints[SHOULDERS].mean(0)])
    for _ in range(3):  # bend the spine until the shoulders lie in the source's direction from the hips
        reached = rotate(world[:, [0, *SPINE]], np.diff(chain, axis=0)).sum(1)
        world[:, SPINE] = swing(reached, torso)[:, None] @ world[:, SPINE]
    world[:, JOINT["neck"]] = blend(world[:, SPINE[2]], world[:, JOINT["head"]], 0.5)


def _copy_limb(
    source: Landmarks, world: np.ndarray, names: list[str], rest: tuple[np.ndarray, np.ndarray], usual: np.ndarray
) -> None:
    """Two bones joined by a hinge. `rest` is their direction and hinge axis in the T-pose."""
    upper, lower = np.diff([source.positions[name] for name in names], axis=0)
    bend = np.cross(unit(upper), unit(lower))
    steady = _fixed(source.rotations[names[0]], bend + 0.02 * usual)
    trusted = np.clip((bend * steady).sum(1, keepdims=True) - 0.3, 0, None)  # a straight limb shows no axis
    for name, bone in zip(names, (upper, lower), strict=False):
        world[:, JOINT[name]] = basis(bone, steady + 20 * trusted * bend) @ basis(*rest).T


def _copy_arm(source: Landmarks, world: np.ndarray, side: str, outward: np.ndarray) -> None:
    shoulder, elbow, wrist = names = [f"{side}_{part}" for part in ("shoulder", "elbow", "wrist")]
    chest, arm = world[:, SPINE[2]], unit(source.positions[elbow] - source.positions[shoulder])
    raised = np.clip((arm * chest[..., 2]).sum(1), 0, 1)
    world[:, JOINT[f"{side}_collar"]] = blend(chest, swing(chest @ outward, arm) @ chest, 0.25 * raised)
    _copy_limb(source, world, names, (outward, np.cross(outward, X)), np.cross(arm, chest @ X))
    forearm, hand = world[:, JOINT[elbow]], source.rotations[wrist]
    axes = basis(_fixed(hand, forearm @ outward), _fixed(hand, forearm @ X))
    world[:, JOINT[wrist]] = world[:, JOINT[f"{side}_hand"]] = axes @ basis(outward, X).T


def _copy_leg(source: Landmarks, world: np.ndarray, side: str) -> None:
    _, knee, ankle = names = [f"{side}_{part}" for part in ("hip", "knee", "ankle")]
    _copy_limb(source, world, names, (-Z, Y), world[:, 0] @ Y)
    foot, shin, place = source.rotations[ankle], world[:, JOINT[knee]], source.positions[ankle]
    pace = speed(place)
    flat = np.exp(-(((pace - pace.min()) / 0.1) ** 2) - 15 * (1 - shin[:, 2, 2]))  # standing still under its shin
    up = _fixed(foot, unit(np.where(shin[:, 2:, 2] > 0.7, Z, shin @ Z)), flat)
    toe = source.positions.get(f"{side}_foot")
    forward = _fixed(foot, shin @ X if toe is None else toe - place)
    world[:, JOINT[ankle]] = world[:, JOINT[f"{side}_foot"]] = basis(up, forward) @ basis(Z, X).T
