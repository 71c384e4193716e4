"""A character as Isaac Gym takes it: a plain MJCF, and the drives and collision filters that are set after loading."""

from dataclasses import dataclass
from itertools import combinations
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np

from scenemime.errors import InputError
from scenemime.rotations import from_quat
from scenemime.sim.simulator import Character

_FILTER_BITS = 31
_NO_LIMIT = 1e5
"""In N m. The humanoid's targets already keep its torques within bounds."""
_BALL, _HINGE, _GEOM = mujoco.mjtJoint.mjJNT_BALL, mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtGeom


@dataclass(frozen=True, eq=False)
class Asset:
    """What the worker needs of one character."""

    xml: str
    drives: dict[str, dict[str, float]]
    """Isaac Gym's properties of each degree of freedom, by name, in the order of `qvel[6:]`."""
    filters: dict[str, int]
    """By body. Two that share a bit pass through each other."""
    centre: np.ndarray
    """(3,) the root's centre of mass in its own frame.

    The asset's root has its origin there, as PhysX gives the position of a link's origin but the velocity of its
    centre of mass.
    """


def asset_of(character: Character) -> Asset:
    """Translate the character's compiled MuJoCo model."""
    model = character.spec().compile()
    if set(model.jnt_type[1:].tolist()) not in ({int(_BALL)}, {int(_HINGE)}):
        raise InputError("Isaac Gym takes one free root with only ball joints or only hinges; use --sim mujoco")
    centre, document = model.body_ipos[1].copy(), Element("mujoco", model="character")
    SubElement(document, "compiler", angle="degree", coordinate="local")
    links = [SubElement(document, "worldbody")]
    drives: dict[str, dict[str, float]] = {}
    for body in range(1, model.nbody):
        parent, origin = model.body_parentid[body], centre * (body == 1)
        place = (model.body_pos[body] - centre * (parent == 1)) * (body > 1)
        link = _add(links[parent], "body", name=model.body(body).name, pos=place, quat=model.body_quat[body])
        links.append(link)
        inertia = {"mass": model.body_mass[body], "diaginertia": model.body_inertia[body]}
        _add(link, "inertial", pos=model.body_ipos[body] - origin, quat=model.body_iquat[body], **inertia)
        if body == 1:
            SubElement(link, "freejoint", name="root")
        elif model.body_jntnum[body]:
            drives |= _add_joint(link, model, model.body_jntadr[body])
        for geom in _solid(model, body):
            _add_shape(link, model, geom, model.geom_pos[geom] - origin)
    return Asset(tostring(document, "unicode"), drives, _filters(model), centre)


def _add(parent: Element, tag: str, **values: object) -> Element:
    return SubElement(parent, tag, {key: " ".join(map(str, np.ravel(np.array(v)))) for key, v in values.items()})


def _add_joint(link: Element, model: mujoco.MjModel, index: int) -> dict[str, dict[str, float]]:
    """Isaac Gym makes a ball of three hinges on one body. Its gains are not in the file, which means them otherwise."""
    joint = model.joint(index)
    stiffness, damping, effort = joint.stiffness[0], joint.damping[0], _NO_LIMIT
    for motor in np.flatnonzero(model.actuator_trnid[:, 0] == index):
        stiffness, damping = stiffness - model.actuator_biasprm[motor, 1], damping - model.actuator_biasprm[motor, 2]
        effort = model.actuator_forcerange[motor, 1]
    axes = {joint.name: joint.axis}
    if joint.type[0] == _BALL:
        axes = {f"{joint.name}_{letter}": axis for letter, axis in zip("xyz", np.eye(3, dtype=int), strict=True)}
    limits = np.degrees(joint.range) if joint.limited[0] else [-720, 720] if len(axes) == 1 else [-180, 180]
    for name, axis in axes.items():
        _add(link, "joint", name=name, type="hinge", pos=[0, 0, 0], axis=axis, limited="true", range=limits)
    drive = {"stiffness": stiffness, "damping": damping, "effort": effort, "armature": joint.armature[0]}
    return {name: {key: float(value) for key, value in drive.items()} for name in axes}


def _add_shape(link: Element, model: mujoco.MjModel, geom: int, place: np.ndarray) -> None:
    kind, size, rotation = model.geom_type[geom], model.geom_size[geom], model.geom_quat[geom]
    if kind == _GEOM.mjGEOM_CAPSULE:
        reach = size[1] * from_quat(rotation)[:, 2]
        _add(link, "geom", type="capsule", size=size[0], fromto=[place - reach, place + reach])
    elif kind == _GEOM.mjGEOM_SPHERE:
        _add(link, "geom", type="sphere", size=size[0], pos=place)
    elif kind == _GEOM.mjGEOM_BOX:
        _add(link, "geom", type="box", size=size, pos=place, quat=rotation)
    else:
        name = _GEOM(kind).name.removeprefix("mjGEOM_").lower()
        raise InputError(
            f"the link {link.get('name')} collides as a {name}; in Isaac Gym a character may have capsules, spheres "
            "and boxes. Use --sim mujoco"
        )


def _solid(model: mujoco.MjModel, body: int) -> np.ndarray:
    return np.flatnonzero((model.geom_bodyid == body) & (model.geom_contype | model.geom_conaffinity != 0))


def _filters(model: mujoco.MjModel) -> dict[str, int]:
    """One bit for each set of bodies that all pass through each other, chosen greedily until every pair has one."""
    bodies = [body for body in range(1, model.nbody) if len(_solid(model, body))]
    apart = ~_collisions(model)
    masks, bit = dict.fromkeys(bodies, 0), 0
    for first, second in combinations(bodies, 2):
        joined = model.body_parentid[second] == first  # PhysX lets these pass by itself
        if apart[first, second] and not joined and not masks[first] & masks[second]:
            members = [first, second]
            for body in bodies:
                if apart[body, members].all():
                    members.append(body)
            masks |= {body: masks[body] | 1 << bit for body in members}
            bit += 1
    if bit > _FILTER_BITS:
        raise InputError("this character exempts more pairs of links from colliding than Isaac Gym can; use MuJoCo")
    return {model.body(body).name: mask for body, mask in masks.items()}


def _collisions(model: mujoco.MjModel) -> np.ndarray:
    """(nbody, nbody) which bodies MuJoCo lets collide."""
    kinds, touches = np.zeros((2, model.nbody), int)
    np.bitwise_or.at(kinds, model.geom_bodyid, model.geom_contype)
    np.bitwise_or.at(touches, model.geom_bodyid, model.geom_conaffinity)
    meets, rigid = kinds[:, None] & touches != 0, model.body_weldid
    exempt = (rigid[:, None] == rigid) | (rigid[model.body_parentid[rigid]][:, None] == rigid)
    exempt[model.exclude_signature >> 16, model.exclude_signature & 0xFFFF] = True
    return (meets | meets.T) & ~(exempt | exempt.T)
