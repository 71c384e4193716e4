"""The simulators, by the names that users give them."""

from scenemime.errors import InputError
from scenemime.sim.isaac.backend import IsaacGym
from scenemime.sim.mujoco_sim import MujocoSimulator
from scenemime.sim.simulator import MakeSimulator


def backend(name: str, gpu: int = 0) -> MakeSimulator:
    """`mujoco`, or `isaacgym` on one of this machine's GPUs."""
    if name not in ("mujoco", "isaacgym"):
        raise InputError(f"the simulator must be mujoco or isaacgym, not {name}")
    return MujocoSimulator if name == "mujoco" else IsaacGym(gpu)
