"""A robot as a character: hinges with position-controlled motors, as its description and its MJCF give them."""

from dataclasses import dataclass, replace
from functools import cached_property

import mujoco
import numpy as np

from scenemime.body.skeleton import SIDES
from scenemime.errors import InputError
from scenemime.rotations import from_quat
from scenemime.sim.description import Description, JointMap, find_description
from scenemime.sim.kinematics import frame_of, links_of
from scenemime.sim.robot_model import drive_of, model_file, prepared_xml

HUMANOID = "humanoid"
SEAT_DEPTH = 0.05
"""About how far a robot's hip joints lie above a seat."""
MASS_SPREAD, GAIN_SPREAD = 0.1, 0.1
"""How far a randomised robot's masses and gains lie from the model's, as shares."""
CENTRE_SPREAD = 0.025
"""The same for its anchor's centre of mass, in metres."""


@dataclass(frozen=True, eq=False)
class Robot:
    """A `Character`."""

    description: Description
    xml: str
    localised: bool = True
    """Whether it has an estimate of its position and velocity."""
    variation: int | None = None
    """The seed of its departures from the model."""

    @cached_property
    def model(self) -> mujoco.MjModel:
        """The robot alone."""
        return self.spec().compile()

    @property
    def rate(self) -> int:
        """Control steps per second."""
        return self.description.rate

    @property
    def substeps(self) -> int:
        """Physics steps per control step."""
        return self.description.substeps

    @cached_property
    def bodies(self) -> tuple[str, ...]:
        """The links, root first."""
        return tuple(self.model.body(index).name for index in range(1, self.model.nbody))

    @cached_property
    def joints(self) -> tuple[str, ...]:
        """The hinges, in the order of `qpos`."""
        return tuple(self.model.joint(index).name for index in range(1, self.model.njnt))

    @cached_property
    def drives(self) -> np.ndarray:
        """(joints, 3) stiffness, damping and torque limit, without any variation."""
        drives = (drive_of(self.description, joint) for joint in self.joints)
        return np.array([(drive.stiffness, drive.damping, drive.torque) for drive in drives])

    @cached_property
    def speeds(self) -> np.ndarray:
        """(joints,) limits in rad/s."""
        return np.array([drive_of(self.description, joint).speed for joint in self.joints])

    @cached_property
    def ranges(self) -> np.ndarray:
        """(2, joints) the lowest and highest angles."""
        return np.where(self.model.jnt_limited[1:], self.model.jnt_range[1:].T, [[-1e3], [1e3]])

    @cached_property
    def pose(self) -> np.ndarray:
        """(joints,) the relaxed stance."""
        angles = self.description.pose.items()
        return np.array([next((a for names, a in angles if names.fullmatch(joint)), 0.0) for joint in self.joints])

    @cached_property
    def anchor(self) -> int:
        """The link whose pose the robot estimates."""
        return self.link(self.description.anchor)

    @cached_property
    def feet(self) -> np.ndarray:
        """The left and right foot's links."""
        return np.array(self.part("foot"))

    @cached_property
    def sole(self) -> np.ndarray:
        """(2, 3) the underside of a foot's heel and toe, in its link."""
        model, geoms = self.model, np.flatnonzero(self.model.geom_bodyid == self.feet[0] + 1)
        if not len(geoms):
            raise InputError(f"the foot {self.bodies[self.feet[0]]} has no shape that collides")
        turns = from_quat(model.geom_quat[geoms])
        middles = model.geom_pos[geoms] + (turns @ model.geom_aabb[geoms, :3, None])[..., 0]
        halves = (np.abs(turns) @ model.geom_aabb[geoms, 3:, None])[..., 0]
        low, high = (middles - halves).min(0), (middles + halves).max(0)
        return np.array([[x, (low[1] + high[1]) / 2, low[2]] for x in (low[0] + 0.01, high[0] - 0.01)])

    def link(self, name: str) -> int:
        """A link's position in `bodies`."""
        if name not in self.bodies:
            raise InputError(f"the model of {self.description.name} has no link {name}")
        return self.bodies.index(name)

    def links(self, poses: np.ndarray) -> np.ndarray:
        """The `links` of the robot at rest in these poses."""
        return links_of(frame_of(self.model), poses, np.zeros((len(poses), self.model.nv))).astype(float)

    def part(self, part: str) -> list[int]:
        """The left and right links that stand for a part of a person; the same one twice for the trunk."""
        return [self.link(getattr(self.description.map, part).replace("{side}", side)) for side in SIDES]

    def spec(self) -> mujoco.MjSpec:
        """The robot alone, with the physics settings it is trained under."""
        spec = mujoco.MjSpec.from_string(self.xml)
        if self.variation is not None:
            rng = np.random.default_rng(self.variation)
            for body, share in zip(spec.bodies[1:], 1 + MASS_SPREAD * rng.uniform(-1, 1, 999), strict=False):
                body.mass, body.inertia = share * body.mass, share * body.inertia
            spec.body(self.description.anchor).ipos += CENTRE_SPREAD * rng.uniform(-1, 1, 3)
            for motor in spec.actuators:
                stiffness, damping = -motor.biasprm[1:3] * (1 + GAIN_SPREAD * rng.uniform(-1, 1, 2))
                motor.set_to_position(kp=stiffness, kv=damping)
        return spec

    def varied(self, seed: int) -> "Robot":
        """One of the robots that this model may really be."""
        return replace(self, variation=seed)


def load_robot(character: str, localised: bool = True) -> Robot | None:
    """A built-in robot by name, or the one of a JSON description; None for the humanoid."""
    if character.lower() == HUMANOID:
        return None
    description, folder = find_description(character)
    robot = Robot(description, prepared_xml(description, model_file(description, folder)), localised)
    for name in (description.anchor, *description.tracked):
        robot.link(name)
    for part in JointMap.model_fields:
        robot.part(part)
    return robot
