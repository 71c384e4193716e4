"""The simulated humanoid: a body's skeleton and size, with human masses and joints of human strength."""

from dataclasses import dataclass

import mujoco
import numpy as np

from scenemime.body.body import Body
from scenemime.body.skeleton import JOINT, JOINTS, MASS_SHARES, PARENTS, SIDES
from scenemime.motion.motion import FPS

SUBSTEPS = 2
"""Physics steps per control step."""
SCENE_BIT = 1
"""The collision bit of the floor and the furniture."""


@dataclass(frozen=True)
class Part:
    """The drive of a body part, the same left and right. Gains are given for a body of `REFERENCE_MASS`."""

    stiffness: float = 0.0
    """In N m/rad; 0 for a part without a joint."""
    damping: float = 0.0
    """In N m s/rad."""
    torque: float = 0.0
    """The most that the drive is asked for, in N m."""


REFERENCE_MASS = 70.0
FULL_STRENGTH_MASS = 60.0
"""A lighter body's torque limits are lower in proportion."""
PARTS = {
    "pelvis": Part(),
    "hip": Part(700, 40, 250),
    "knee": Part(650, 27, 250),
    "ankle": Part(500, 20, 150),
    "foot": Part(100, 5, 30),
    "spine1": Part(1000, 70, 250),
    "spine2": Part(1000, 60, 250),
    "spine3": Part(1000, 50, 200),
    "neck": Part(200, 12, 40),
    "head": Part(150, 8, 30),
    "collar": Part(600, 30, 100),
    "shoulder": Part(400, 22, 100),
    "elbow": Part(250, 12, 70),
    "wrist": Part(80, 4, 20),
    "hand": Part(),
}


def _below(joint: int) -> list[int]:
    return [joint] + [below for child, parent in enumerate(PARENTS) if parent == joint for below in _below(child)]


ORDER = np.array(_below(0))
"""The skeleton's joint behind each of the character's bodies, which MuJoCo keeps depth first."""
BODIES = tuple(JOINTS[joint] for joint in ORDER)
BODY = {name: index for index, name in enumerate(BODIES)}


def part_of(name: str) -> Part:
    """The constants of a named body."""
    return PARTS[name.rpartition("_")[2]]


DRIVEN = tuple(name for name in BODIES if part_of(name).stiffness)
"""The bodies that have a ball joint, in the order of `qpos` and `qvel` after the free root."""
NQ, NV = 7 + 4 * len(DRIVEN), 6 + 3 * len(DRIVEN)


def drives(body: Body) -> np.ndarray:
    """(len(DRIVEN), 3) stiffness, damping and torque limit of each joint. The gains grow with the body's mass."""
    parts = [part_of(name) for name in DRIVEN]
    gain, strength = body.mass / REFERENCE_MASS, min(body.mass / FULL_STRENGTH_MASS, 1.0)
    return np.array([(gain * part.stiffness, gain * part.damping, strength * part.torque) for part in parts])


FEET = np.array([BODY[f"{side}_ankle"] for side in SIDES])


@dataclass(frozen=True, eq=False)
class Humanoid:
    """The `Character` of one person's body."""

    body: Body
    rate, substeps, bodies, joints, feet = FPS, SUBSTEPS, BODIES, DRIVEN, FEET

    @property
    def drives(self) -> np.ndarray:
        """(joints, 3) stiffness, damping and torque limit."""
        return drives(self.body)

    @property
    def sole(self) -> np.ndarray:
        """(2, 3) the underside of the heel and of the ball of a foot."""
        return self.body.sole

    def spec(self) -> mujoco.MjSpec:
        """The humanoid alone."""
        return character_spec(self.body)


def character_spec(body: Body) -> mujoco.MjSpec:
    """The humanoid alone, with the physics settings it is trained under.

    Each drive is a joint spring whose rest pose, `qpos_spring`, is the target: the `discrete` integrator takes
    springs implicitly, which keeps a step of 1/60 s stable under the fast PGS solver.
    """
    spec = mujoco.MjSpec()
    spec.modelname = "humanoid"
    spec.option.timestep = 1 / (FPS * SUBSTEPS)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
    spec.option.solver = mujoco.mjtSolver.mjSOL_PGS
    spec.option.iterations = 10
    spec.option.jacobian = mujoco.mjtJacobian.mjJAC_DENSE
    # Without a warm start a step depends on qpos, qvel and the targets alone, so that a rollout replays exactly.
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_WARMSTART
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND  # one humanoid is one island
    gains = dict(zip(DRIVEN, drives(body), strict=True))
    links = {-1: spec.worldbody}
    for joint, name in zip(ORDER, BODIES, strict=True):
        parent = PARENTS[joint]
        link = links[parent].add_body(name=name, pos=body.joints[joint] - (parent >= 0) * body.joints[parent])
        links[joint] = link
        if parent < 0:
            link.add_freejoint(name=name)
        elif name in gains:
            stiffness, damping, _ = gains[name]
            link.add_joint(
                name=name, type=mujoco.mjtJoint.mjJNT_BALL, stiffness=stiffness, damping=damping, armature=0.02
            )
        kind, touches = _collision_bits(name)
        # Contact with the scene takes the scene's friction; between parts of the body it has none.
        link.add_geom(
            name=name,
            mass=MASS_SHARES[joint] * body.mass,
            contype=kind,
            conaffinity=touches,
            condim=1,
            **_shape(body, name),
        )
    return spec


def _collision_bits(name: str) -> tuple[int, int]:
    """What a part is and what it touches. Parts that always overlap, such as upper arm and chest, pass through."""
    trunk, arms, legs = 2, dict(zip(SIDES, (4, 8), strict=True)), dict(zip(SIDES, (16, 32), strict=True))
    side, _, part = name.rpartition("_")
    if part in ("elbow", "wrist", "hand"):
        return arms[side], SCENE_BIT | trunk | sum(legs.values()) | sum(arms.values()) - arms[side]
    if part in ("hip", "knee", "ankle", "foot"):
        return legs[side], SCENE_BIT | sum(legs.values()) - legs[side]
    return (0 if side else trunk), SCENE_BIT


def _shape(body: Body, name: str) -> dict[str, object]:
    """A capsule or box that fills the flesh of one part."""
    joint, part = JOINT[name], name.rpartition("_")[2]
    low, high = body.bounds[joint]
    middle, half = (low + high) / 2, (high - low) / 2
    if part == "ankle":
        heel, ball = body.sole
        size = np.array([(ball[0] - heel[0]) / 2, 0.85 * half[1], -0.3 * heel[2]])
        return {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": size, "pos": (heel + ball) / 2 + [0, 0, size[2]]}
    if part == "foot":
        radius = body.joints[joint, 2] / 2
        return _capsule(np.array([high[0] - radius, 0, -radius]), 1, 0.7 * half[1] + radius, radius)
    if part == "pelvis":
        hips = (body.joints[JOINT["left_hip"]] - body.joints[joint]) * [1, 0, 1]
        return _capsule(hips, 1, 0.95 * half[1], body.seat_depth)
    if part in ("hip", "knee", "shoulder", "elbow"):
        bone = body.joints[PARENTS.index(joint)] - body.joints[joint]
        axis = int(np.abs(bone).argmax())
        radius = (0.72 if part == "hip" else 0.8) * np.delete(half, axis).mean()
        return _capsule(bone / 2, axis, abs(bone[axis]) / 2 + 0.3 * radius, radius)
    axis = 2 if part in ("neck", "head") else 1
    across = np.delete(half, axis)
    radius = 0.85 * (across[0] if part.startswith("spine") else across.min())
    return _capsule(middle, axis, 0.9 * half[axis], radius)


def _capsule(centre: np.ndarray, axis: int, half_length: float, radius: float) -> dict[str, object]:
    reach = np.eye(3)[axis] * max(half_length - radius, 0.005)
    return {
        "type": mujoco.mjtGeom.mjGEOM_CAPSULE,
        "size": [radius, 0, 0],
        "fromto": [*(centre - reach), *(centre + reach)],
    }
