"""A simulated character as a figure, in the shapes that the physics sees."""

import mujoco
import numpy as np
from trimesh import creation

from scenemime.learn.rollouts import Rollout
from scenemime.recordings.cameras import rigid
from scenemime.report.performance import SIMULATED, Curve, Figure, Rigid
from scenemime.report.simplify import joined
from scenemime.rotations import from_quat
from scenemime.scene.mesh import Mesh

_GEOM = mujoco.mjtGeom
_SOLIDS = {
    _GEOM.mjGEOM_BOX: lambda size: creation.box(2 * size),
    _GEOM.mjGEOM_CAPSULE: lambda size: creation.capsule(2 * size[1], size[0], (20, 20)),
    _GEOM.mjGEOM_CYLINDER: lambda size: creation.cylinder(size[0], 2 * size[1]),
    _GEOM.mjGEOM_ELLIPSOID: lambda size: creation.icosphere(2).apply_scale(size),
    _GEOM.mjGEOM_SPHERE: lambda size: creation.icosphere(2, size[0]),
}


def figure_of(rollout: Rollout) -> Figure:
    """What the character did."""
    links = link_meshes(rollout.take.world.character.spec().compile())
    states = rollout.links[:, : len(links)]
    return Rigid("Simulated", links, states[..., :3], states[..., 3:7], rollout.take.rate)


def error_of(rollout: Rollout, start: float) -> Curve:
    """The mean distance of the character's joints from the motion's, which is what decides failure."""
    frames, bodies = len(rollout.links), rollout.reference.shape[1]
    distances = np.linalg.norm(rollout.links[:, :bodies, :3] - rollout.reference[:frames], axis=-1).mean(1)
    return Curve("Humanoid from the motion", start + np.arange(frames) / rollout.take.rate, 1000 * distances)


def link_meshes(model: mujoco.MjModel) -> list[Mesh]:
    """For each body but the world, its geoms as one mesh in its own frame."""
    owned = (np.flatnonzero(model.geom_bodyid == body).tolist() for body in range(1, model.nbody))
    return [joined([_mesh(model, geom) for geom in geoms]) for geoms in owned]


def _mesh(model: mujoco.MjModel, geom: int) -> Mesh:
    if (kind := _GEOM(model.geom_type[geom])) == _GEOM.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
    else:
        solid = _SOLIDS[kind](model.geom_size[geom])
        vertices, faces = solid.vertices, solid.faces
    placement = rigid(from_quat(model.geom_quat[geom]), model.geom_pos[geom])
    return Mesh(vertices, faces, np.full(vertices.shape, SIMULATED, np.uint8)).moved(placement)
