"""The process that runs Isaac Gym. This file is for Python 3.8, and needs only NumPy beside that library.

It takes a folder with `plan.json`, a socket and a file of shared memory. It answers once when the simulation is built,
steps whenever a byte comes, and ends when the socket closes. The state has to reach the host in any case, so this uses
the CPU pipeline, whose tensors NumPy can wrap: PhysX still runs on the GPU, and torch is not needed.
"""

from __future__ import annotations

import ctypes
import json
import os
import socket
import sys
import time
from pathlib import Path
from typing import Any

try:
    import numpy as np
    from isaacgym import gymapi
except Exception as error:  # under another Python it raises RuntimeError
    sys.stderr.write(f"Python {sys.version.split()[0]}: {error}\n")
    sys.exit(3)

_TOP_SPEED = 1000.0
"""So high that the host, and no clamp, judges what has blown up."""


def require(succeeded: object, what: str) -> None:
    """Isaac Gym reports a failure by what it returns."""
    if not succeeded:
        sys.exit(f"it could not {what}")


def wrap(tensor: gymapi.Tensor) -> np.ndarray:
    """An array over a float tensor in host memory."""
    require(tensor.device == -1 and tensor.data_address, "give its state in host memory")
    return np.ctypeslib.as_array(ctypes.cast(tensor.data_address, ctypes.POINTER(ctypes.c_float)), tuple(tensor.shape))


def unwrap(array: np.ndarray) -> gymapi.Tensor:
    """A tensor over a contiguous array of float32 or int32, which must outlive its use."""
    tensor = gymapi.Tensor()
    tensor.device = -1
    tensor.dtype = gymapi.DTYPE_FLOAT32 if array.dtype == np.float32 else gymapi.DTYPE_UINT32
    tensor.shape = array.shape
    tensor.data_address = array.ctypes.data
    tensor.own_data = False
    return tensor


def parameters(plan: dict[str, Any]) -> gymapi.SimParams:
    """ComplexMimic's settings, but with twice the iterations in place of its second substep."""
    params = gymapi.SimParams()
    params.dt, params.substeps = plan["seconds"], plan["substeps"]
    params.up_axis, params.gravity = gymapi.UP_AXIS_Z, gymapi.Vec3(0.0, 0.0, -9.81)
    params.use_gpu_pipeline = False
    physx = params.physx
    physx.use_gpu, physx.num_threads = plan["gpu"] is not None, plan["threads"]
    physx.solver_type, physx.num_position_iterations, physx.num_velocity_iterations = 1, 8, 0
    physx.contact_offset, physx.rest_offset = 0.02, 0.0
    physx.bounce_threshold_velocity, physx.max_depenetration_velocity = 0.2, 10.0
    physx.contact_collection = gymapi.CC_NEVER
    physx.default_buffer_size_multiplier = 10.0
    physx.max_gpu_contact_pairs = max(1 << 20, 2048 * len(plan["actors"]))
    return params


class Simulation:
    """All actors and meshes of a plan."""

    def __init__(self, plan: dict[str, Any], folder: Path) -> None:
        self.gym = gymapi.acquire_gym()
        self.sim = self.gym.create_sim(plan["gpu"] or 0, -1, gymapi.SIM_PHYSX, parameters(plan))
        require(self.sim, "create a simulation")
        self._add_scenes(plan, folder)
        assets = [self._load(folder, character["file"]) for character in plan["characters"]]
        orders = [self._add_actor(plan, index, assets) for index in range(len(plan["actors"]))]
        require(self.gym.prepare_sim(self.sim), "prepare the simulation")
        self.roots = wrap(self.gym.acquire_actor_root_state_tensor(self.sim))
        self.dofs = wrap(self.gym.acquire_dof_state_tensor(self.sim))
        self.targets = np.zeros(len(self.dofs), np.float32)
        self.rows = np.array(orders) + len(plan["dofs"]) * np.arange(len(orders))[:, None]
        """(actors, dofs) the row of Isaac Gym's tensors for each of the host's degrees of freedom."""
        self._refresh()

    def step(self, shared: dict[str, np.ndarray]) -> None:
        """One control step."""
        gym, sim = self.gym, self.sim
        actors = np.flatnonzero(shared["reset"]).astype(np.int32)
        self.roots[actors], self.dofs[self.rows[actors]] = shared["roots"][actors], shared["dofs"][actors]
        self.targets[self.rows] = shared["targets"]
        started = time.perf_counter()
        if len(actors):
            which, count = unwrap(actors), len(actors)
            require(gym.set_actor_root_state_tensor_indexed(sim, unwrap(self.roots), which, count), "reset roots")
            require(gym.set_dof_state_tensor_indexed(sim, unwrap(self.dofs), which, count), "reset joints")
        require(gym.set_dof_position_target_tensor(sim, unwrap(self.targets)), "set the targets")
        gym.simulate(sim)
        gym.fetch_results(sim, True)
        self._refresh()
        shared["seconds"][:] = time.perf_counter() - started
        shared["roots"][:], shared["dofs"][:] = self.roots, self.dofs.take(self.rows, 0)

    def _refresh(self) -> None:
        self.gym.refresh_actor_root_state_tensor(self.sim)
        self.gym.refresh_dof_state_tensor(self.sim)

    def _add_scenes(self, plan: dict[str, Any], folder: Path) -> None:
        plane = gymapi.PlaneParams()
        plane.normal, plane.distance, plane.restitution = gymapi.Vec3(0.0, 0.0, 1.0), 0.0, 0.0
        plane.static_friction = plane.dynamic_friction = plan["friction"]
        self.gym.add_ground(self.sim, plane)
        meshes = dict(np.load(folder / "meshes.npz"))
        for actor in plan["actors"]:
            if actor["mesh"] is not None:
                vertices, triangles = meshes[f"vertices{actor['mesh']}"], meshes[f"triangles{actor['mesh']}"]
                mesh = gymapi.TriangleMeshParams()
                mesh.nb_vertices, mesh.nb_triangles, mesh.restitution = len(vertices), len(triangles), 0.0
                mesh.static_friction = mesh.dynamic_friction = plan["friction"]
                mesh.transform = gymapi.Transform(gymapi.Vec3(actor["room"][0], actor["room"][1], 0.0))
                self.gym.add_triangle_mesh(self.sim, vertices.ravel(), triangles.ravel(), mesh)

    def _load(self, folder: Path, name: str) -> gymapi.Asset:
        options = gymapi.AssetOptions()
        options.angular_damping = options.linear_damping = 0.0
        options.max_angular_velocity = options.max_linear_velocity = _TOP_SPEED
        options.collapse_fixed_joints = False
        asset = self.gym.load_asset(self.sim, str(folder), name, options)
        require(asset, "load the character")
        return asset

    def _add_actor(self, plan: dict[str, Any], index: int, assets: list[gymapi.Asset]) -> list[int]:
        """Return where it has each of the plan's degrees of freedom."""
        gym, actor, nowhere = self.gym, plan["actors"][index], gymapi.Vec3(0.0, 0.0, 0.0)
        character = plan["characters"][actor["character"]]
        env = gym.create_env(self.sim, nowhere, nowhere, 1)  # of no size, so that its frame is the simulation's
        pose = gymapi.Transform(gymapi.Vec3(actor["start"][0], actor["start"][1], 2.0))
        handle = gym.create_actor(env, assets[actor["character"]], pose, "character", index, 0, 0)
        names, drives = gym.get_actor_dof_names(env, handle), gym.get_actor_dof_properties(env, handle)
        require(sorted(names) == sorted(plan["dofs"]), "keep the names of the joints")
        for key in ("stiffness", "damping", "effort", "armature"):
            drives[key] = [character["drives"][name][key] for name in names]
        drives["driveMode"], drives["velocity"], drives["friction"] = int(gymapi.DOF_MODE_POS), _TOP_SPEED, 0.0
        gym.set_actor_dof_properties(env, handle, drives)
        shapes = gym.get_actor_rigid_shape_properties(env, handle)
        spans = gym.get_actor_rigid_body_shape_indices(env, handle)
        for body, name in enumerate(gym.get_actor_rigid_body_names(env, handle)):
            for shape in shapes[spans[body].start :][: spans[body].count]:
                shape.filter, shape.friction, shape.restitution = character["filters"][name], actor["friction"], 0.0
        gym.set_actor_rigid_shape_properties(env, handle, shapes)
        return [names.index(name) for name in plan["dofs"]]


def main() -> None:
    """Serve one host."""
    folder, line = Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2]))
    plan = json.loads((folder / "plan.json").read_text())
    layout = np.dtype([(name, kind, tuple(shape)) for name, kind, shape in plan["shared"]])
    with os.fdopen(int(sys.argv[3]), "r+b") as memory:
        block = np.memmap(memory, layout, "r+", shape=(1,)).view(np.ndarray)
    simulation, shared = Simulation(plan, folder), {name: block[name][0] for name, _, _ in plan["shared"]}
    line.sendall(b"r")
    while line.recv(1):
        simulation.step(shared)
        line.sendall(b"r")
    simulation.gym.destroy_sim(simulation.sim)


if __name__ == "__main__":
    main()
