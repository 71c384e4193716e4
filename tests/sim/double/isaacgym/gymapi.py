"""The calls that a client of the CPU pipeline needs. What Isaac Gym forbids or silently ignores is an error here."""

import copy
import ctypes
from pathlib import Path

import numpy as np

from isaacgym import _physics

SIM_PHYSX, SIM_FLEX = 0, 1
UP_AXIS_Y, UP_AXIS_Z = 0, 1
DOF_MODE_NONE, DOF_MODE_POS = 0, 1
DTYPE_FLOAT32, DTYPE_UINT32 = 1, 2
CC_NEVER, CC_ALL_SUBSTEPS = 0, 2

_DOF_PROPERTIES = np.dtype(
    [("hasLimits", "?"), ("driveMode", "i4")]
    + [
        (name, "f4")
        for name in ("lower", "upper", "velocity", "effort", "stiffness", "damping", "friction", "armature")
    ]
)


class _Struct:
    """Has its class's fields and takes no others, like a bound C++ struct."""

    def __init__(self):
        vars(self).update({key: copy.deepcopy(value) for key, value in vars(type(self)).items() if key[0] != "_"})

    def __setattr__(self, name, value):
        getattr(self, name)
        super().__setattr__(name, value)


class Vec3:
    def __init__(self, x=0.0, y=0.0, z=0.0):
        self.x, self.y, self.z = x, y, z


class Transform:
    def __init__(self, p=None):
        self.p = p or Vec3()


class Tensor(_Struct):
    data_address, device, dtype, own_data, shape = 0, 0, None, True, ()


class PhysXParams(_Struct):
    use_gpu, num_threads, solver_type, num_position_iterations, num_velocity_iterations = False, 4, 1, 4, 1
    contact_offset, rest_offset, bounce_threshold_velocity, max_depenetration_velocity = 0.02, 0.001, 0.2, 100.0
    contact_collection, default_buffer_size_multiplier, max_gpu_contact_pairs = CC_ALL_SUBSTEPS, 2.0, 1 << 20


class SimParams(_Struct):
    dt, substeps, up_axis, use_gpu_pipeline = 1 / 60, 2, UP_AXIS_Y, False
    gravity, physx = Vec3(0.0, -9.8, 0.0), PhysXParams()


class PlaneParams(_Struct):
    normal, distance, static_friction, dynamic_friction, restitution = Vec3(0.0, 1.0, 0.0), 0.0, 1.0, 1.0, 0.0


class TriangleMeshParams(_Struct):
    nb_vertices, nb_triangles, static_friction, dynamic_friction, restitution = 0, 0, 1.0, 1.0, 0.0
    transform = Transform()


class AssetOptions(_Struct):
    angular_damping, linear_damping, max_angular_velocity, max_linear_velocity = 0.5, 0.0, 64.0, 1000.0
    collapse_fixed_joints = False


class RigidShapeProperties(_Struct):
    filter, friction, restitution = 0, 1.0, 0.0


class IndexRange(_Struct):
    start, count = 0, 0


class Sim:
    def __init__(self, params):
        self.params, self.ground, self.meshes, self.actors = params, None, [], []
        self.engine, self.tensors, self.set, self.fetched = None, {}, set(), True


class Env:
    def __init__(self, sim):
        self.sim, self.actors = sim, []


class _Actor:
    def __init__(self, asset, place, group):
        self.asset, self.place, self.group = asset, place, group
        self.drives = np.zeros(len(asset.dofs), _DOF_PROPERTIES)
        self.shapes = [RigidShapeProperties() for _ in range(sum(asset.shape_counts))]


def _xyz(vector):
    return vector.x, vector.y, vector.z


def _building(sim):
    assert sim.engine is None, "nothing can be added after prepare_sim"
    return sim


def _array(tensor, dtype, size):
    assert (tensor.device, tensor.own_data) == (-1, False), "the CPU pipeline takes borrowed host memory"
    assert (tensor.dtype, np.prod(tensor.shape)) == (dtype, size), "a tensor has the wrong type or size"
    kind = ctypes.c_float if dtype == DTYPE_FLOAT32 else ctypes.c_int32
    array = np.ctypeslib.as_array((kind * size).from_address(tensor.data_address))
    assert np.isfinite(array).all(), "PhysX was given a NaN"
    return array


def _acquire(sim, name):
    buffer, tensor = sim.tensors.setdefault(name, np.zeros(getattr(sim.engine, name).shape, np.float32)), Tensor()
    tensor.device, tensor.dtype, tensor.data_address = -1, DTYPE_FLOAT32, buffer.ctypes.data
    tensor.shape = buffer.reshape(-1, buffer.shape[-1]).shape
    return tensor


def _refresh(sim, name):
    assert sim.fetched, "the CPU pipeline needs fetch_results"
    sim.tensors[name][:] = getattr(sim.engine, name)
    return True


def _set(sim, name, tensor, actors=slice(None)):
    assert name not in sim.set, "a setter may be called once a step"
    sim.set.add(name)
    state = getattr(sim.engine, name)
    state[actors] = _array(tensor, DTYPE_FLOAT32, state.size).reshape(state.shape)[actors]
    return True


class Gym:
    _used = False

    def create_sim(self, compute_device=0, graphics_device=0, type=SIM_FLEX, params=None):
        assert not Gym._used, "Foundation object exists already"
        assert (type, params.up_axis, params.use_gpu_pipeline, graphics_device) == (SIM_PHYSX, UP_AXIS_Z, False, -1)
        Gym._used = True
        return Sim(copy.deepcopy(params))

    def destroy_sim(self, sim):
        sim.engine = None

    def add_ground(self, sim, params):
        _building(sim).ground = _xyz(params.normal), params.distance, params.dynamic_friction

    def add_triangle_mesh(self, sim, vertices, triangles, params):
        assert (vertices.dtype, vertices.shape) == (np.float32, (3 * params.nb_vertices,))
        assert (triangles.dtype, triangles.shape) == (np.uint32, (3 * params.nb_triangles,))
        shape = _physics.mesh_of(vertices.tobytes(), triangles.tobytes(), params.dynamic_friction)
        _building(sim).meshes.append((shape, np.array(_xyz(params.transform.p))))

    def load_asset(self, sim, rootpath, filename, options=None):
        _building(sim)
        return _physics.Asset(Path(rootpath, filename).read_text())

    def create_env(self, sim, lower, upper, per_row):
        assert _xyz(lower) == _xyz(upper), "this double has no origins of environments"
        return Env(_building(sim))

    def create_actor(self, env, asset, pose, name=None, group=-1, filter=-1, segmentationId=0):
        actors = _building(env.sim).actors
        assert group >= 0 and all(group != other.group for other in actors), "these actors would collide"
        actors.append(_Actor(asset, _xyz(pose.p), group))
        env.actors.append(actors[-1])
        return len(env.actors) - 1

    def get_actor_dof_names(self, env, actor):
        return list(env.actors[actor].asset.dofs)

    def get_actor_dof_properties(self, env, actor):
        return env.actors[actor].drives.copy()

    def set_actor_dof_properties(self, env, actor, properties):
        env.actors[actor].drives[:] = properties
        return True

    def get_actor_rigid_body_names(self, env, actor):
        return list(env.actors[actor].asset.bodies)

    def get_actor_rigid_body_shape_indices(self, env, actor):
        counts = env.actors[actor].asset.shape_counts
        spans = [IndexRange() for _ in counts]
        for body, span in enumerate(spans):
            span.start, span.count = sum(counts[:body]), counts[body]
        return spans

    def get_actor_rigid_shape_properties(self, env, actor):
        return [copy.copy(shape) for shape in env.actors[actor].shapes]

    def set_actor_rigid_shape_properties(self, env, actor, properties):
        env.actors[actor].shapes = [copy.copy(shape) for shape in properties]
        return True

    def prepare_sim(self, sim):
        params = _building(sim).params
        sim.engine = _physics.Engine(sim.actors, sim.meshes, sim.ground, _xyz(params.gravity), params)
        return True

    def acquire_actor_root_state_tensor(self, sim):
        return _acquire(sim, "roots")

    def acquire_dof_state_tensor(self, sim):
        return _acquire(sim, "dofs")

    def refresh_actor_root_state_tensor(self, sim):
        return _refresh(sim, "roots")

    def refresh_dof_state_tensor(self, sim):
        return _refresh(sim, "dofs")

    def set_actor_root_state_tensor_indexed(self, sim, states, actors, count):
        return _set(sim, "roots", states, _array(actors, DTYPE_UINT32, count))

    def set_dof_state_tensor_indexed(self, sim, states, actors, count):
        return _set(sim, "dofs", states, _array(actors, DTYPE_UINT32, count))

    def set_dof_position_target_tensor(self, sim, targets):
        return _set(sim, "targets", targets)

    def simulate(self, sim):
        sim.engine.step()
        sim.set, sim.fetched = set(), False

    def fetch_results(self, sim, wait):
        sim.fetched = wait


def acquire_gym():
    return Gym()
