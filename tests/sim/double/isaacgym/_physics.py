"""The double's physics: state in Isaac Gym's layouts, stepped one actor at a time in MuJoCo 3."""

import copy
from functools import lru_cache
from itertools import combinations
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

import mujoco
import numpy as np

_REACH = 1.5


def _text(values):
    return " ".join(map(str, np.ravel(values)))


class Asset:
    """An MJCF as Isaac Gym reads it. Siblings are put in reverse, so a client must go by names."""

    def __init__(self, xml):
        self.root = fromstring(xml).find("worldbody/body")
        for body in list(self.root.iter("body")):
            body[:] = [part for part in body if part.tag != "body"] + body.findall("body")[::-1]
        self.bodies = [body.get("name") for body in self.root.iter("body")]
        self.dofs = [joint.get("name") for joint in self.root.iter("joint")]
        self.shape_counts = [len(body.findall("geom")) for body in self.root.iter("body")]
        self.balls = False
        for body in self.root.iter("body"):
            hinges = body.findall("joint")
            assert all(hinge.get("type") == "hinge" for hinge in hinges), "Isaac Gym reads no ball joints"
            if len(hinges) == 3:
                assert [hinge.get("axis") for hinge in hinges] == ["1 0 0", "0 1 0", "0 0 1"]
                body[:] = [Element("joint", type="ball"), *(part for part in body if part.tag != "joint")]
                self.balls = True


class Mesh:
    """MuJoCo collides only convex shapes, so each connected piece must be one."""

    def __init__(self, vertices, triangles, friction):
        self.friction, self.bounds, self.pieces = friction, np.array([vertices.min(0), vertices.max(0)]), []
        labels, before = np.arange(len(vertices)), None
        while not np.array_equal(labels, before):
            before = labels.copy()
            np.minimum.at(labels, triangles, labels[triangles].min(1, keepdims=True))
        for label in np.unique(labels[triangles]):
            corners, (a, b, c) = vertices[labels == label], vertices[triangles[labels[triangles[:, 0]] == label].T]
            inside = (np.cross(b - a, c - a) * (corners.mean(0) - a)).sum(1) < 1e-9
            assert inside.all(), "a triangle faces inward, and PhysX would let bodies through it"
            self.pieces.append(corners)


@lru_cache(maxsize=None)  # noqa: UP033 - Python 3.8
def mesh_of(vertices, triangles, friction):
    vertices, triangles = np.frombuffer(vertices, np.float32), np.frombuffer(triangles, np.uint32)
    return Mesh(vertices.reshape(-1, 3).astype(float), triangles.reshape(-1, 3).astype(int), friction)


def _model(actor, mesh, ground, gravity, step):
    document, root = Element("mujoco"), copy.deepcopy(actor.asset.root)
    option = SubElement(document, "option", timestep=str(step), gravity=_text(gravity), solver="PGS", iterations="20")
    SubElement(option, "flag", eulerdamp="disable", warmstart="disable")
    assets, world, contact = (SubElement(document, tag) for tag in ("asset", "worldbody", "contact"))
    world.append(root)
    normal, distance, friction = ground
    scene = [({"type": "plane", "size": "0 0 1", "zaxis": _text(normal), "pos": f"0 0 {-distance}"}, friction)]
    for index, corners in enumerate(mesh.pieces if mesh else []):
        SubElement(assets, "mesh", name=str(index), vertex=_text(corners))
        scene.append(({"type": "mesh", "mesh": str(index)}, mesh.friction))
    for shape, friction in scene:
        mean = (friction + actor.shapes[0].friction) / 2
        SubElement(world, "geom", shape, priority="1", friction=str(mean), solimp="0.95 0.99 0.001")
    shapes, filters = iter(actor.shapes), {}
    for body in root.iter("body"):
        for geom in body.findall("geom"):
            shape = next(shapes)
            geom.set("friction", str(shape.friction))
            filters[body.get("name")] = shape.filter
    for first, second in combinations(filters, 2):
        if filters[first] & filters[second]:
            SubElement(contact, "exclude", body1=first, body2=second)
    model, drives = mujoco.MjModel.from_xml_string(tostring(document, "unicode")), actor.drives
    stiffness, damping = (drives[key] * (drives["driveMode"] == 1) for key in ("stiffness", "damping"))
    # An implicit drive, as PhysX has, is an explicit one on a joint of more inertia.
    model.jnt_stiffness[1:] = stiffness[:: 3 if actor.asset.balls else 1]
    model.dof_damping[6:] = damping + step * stiffness
    model.dof_armature[6:] = drives["armature"] + step * model.dof_damping[6:]
    data = mujoco.MjData(model)
    mujoco.mj_setConst(model, data)
    return model, data


def _quaternions(rotvecs):
    rotvecs = rotvecs.reshape(len(rotvecs), -1, 3)
    halves = np.linalg.norm(rotvecs, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(halves), rotvecs * np.sinc(halves / np.pi) / 2], -1).reshape(len(rotvecs), -1)


def _rotvecs(quaternions):
    quaternions = quaternions.reshape(len(quaternions), -1, 4)
    w, axes = quaternions[..., :1], quaternions[..., 1:]
    sines = np.linalg.norm(axes, axis=-1, keepdims=True) + 1e-12
    return (axes / sines * np.copysign(2 * np.arctan2(sines, np.abs(w)), w)).reshape(len(quaternions), -1)


def _turned(xyzw, vectors):
    twice = 2 * np.cross(xyzw[:, :3], vectors)
    return vectors + xyzw[:, 3:] * twice + np.cross(xyzw[:, :3], twice)


class Engine:
    """`roots` has each root link's position, xyzw rotation, the velocity of its centre of mass, and its world spin."""

    def __init__(self, actors, meshes, ground, gravity, params):
        self._actors, self._meshes, self._substeps, self._models = actors, meshes, params.substeps, {}
        self._settings = ground, gravity, params.dt / params.substeps
        self._bounds = np.reshape([mesh.bounds + place for mesh, place in meshes], (-1, 2, 3))
        self._kinds = [
            (a.asset, a.drives.tobytes(), tuple((shape.filter, shape.friction) for shape in a.shapes)) for a in actors
        ]
        self._centres = np.array([a.asset.root.find("inertial").get("pos").split() for a in actors], float)
        self.roots = np.array([[*actor.place, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0] for actor in actors], float)
        self.dofs = np.zeros((len(actors), len(actors[0].asset.dofs), 2))
        self.targets = np.zeros(self.dofs.shape[:2])

    def step(self):
        roots, balls = self.roots, self._actors[0].asset.balls
        angles, targets = (_quaternions(v) if balls else v for v in (self.dofs[..., 0], self.targets))
        velocity = roots[:, 7:10] - np.cross(roots[:, 10:], _turned(roots[:, 3:7], self._centres))
        qpos = np.hstack([roots[:, [0, 1, 2, 6, 3, 4, 5]], angles])
        qvel = np.hstack([velocity, _turned(roots[:, 3:7] * [-1, -1, -1, 1], roots[:, 10:]), self.dofs[..., 1]])
        places = roots[:, None, :3]
        near = ((places > self._bounds[:, 0] - _REACH) & (places < self._bounds[:, 1] + _REACH)).all(-1)
        assert near.sum(1).max() <= 1, "this double lets an actor touch one mesh at a time"
        for index in range(len(roots)):
            mesh, shift = self._meshes[near[index].argmax()] if near[index].any() else (None, 0.0)
            qpos[index, :3] -= shift
            self._advance(index, mesh, qpos[index], qvel[index], targets[index])
            qpos[index, :3] += shift
        roots[:, :7] = qpos[:, [0, 1, 2, 4, 5, 6, 3]]
        roots[:, 10:] = _turned(roots[:, 3:7], qvel[:, 3:6])
        roots[:, 7:10] = qvel[:, :3] + np.cross(roots[:, 10:], _turned(roots[:, 3:7], self._centres))
        self.dofs[..., 0], self.dofs[..., 1] = _rotvecs(qpos[:, 7:]) if balls else qpos[:, 7:], qvel[:, 6:]

    def _advance(self, index, mesh, qpos, qvel, targets):
        actor, key = self._actors[index], (self._kinds[index], mesh)
        if key not in self._models:
            self._models[key] = _model(actor, mesh, *self._settings)
        (model, data), drives = self._models[key], actor.drives
        data.qpos, data.qvel, model.qpos_spring[7:] = qpos, qvel, targets
        for _ in range(self._substeps):
            if not actor.asset.balls:
                torques = drives["stiffness"] * (targets - data.qpos[7:]) - drives["damping"] * data.qvel[6:]
                data.qfrc_applied[6:] = torques.clip(-drives["effort"], drives["effort"]) - torques
            mujoco.mj_step(model, data)
        qpos[:], qvel[:] = data.qpos, data.qvel
