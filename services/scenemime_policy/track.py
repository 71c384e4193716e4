"""One reference that robots can follow, packed by the trainer's code."""

import numpy as np
from scenemime_client.v1 import policy_pb2 as pb

from scenemime.learn.rollouts import FAILURE_DISTANCE
from scenemime.motion.motion import FPS
from scenemime.sim.character import DRIVEN, SUBSTEPS
from scenemime.sim.kinematics import links_of
from scenemime.sim.mujoco_sim import world_spec
from scenemime.tasks.actions import joint_targets, max_speeds
from scenemime.tasks.observations import observe
from scenemime.tasks.rewards import score
from scenemime.tasks.takes import Take
from scenemime.tasks.tracking import Library


class Track:
    """A take of a workspace, or a client's own motion in that take's body and room."""

    def __init__(self, take: Take) -> None:
        library = Library.of([take])
        self.name, self.frames, self.revision = take.name, len(take.motion), library.digest[:16]
        self.world, self.ground, self.reference = take.world, take.ground, library.reference
        self.max_speeds = max_speeds(self.reference.drives[0])

    def observe(self, frames: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The observations of robots at `frames`, and their mean distances from the reference."""
        reference = self.reference
        links = links_of(reference.frame[0], qpos, qvel)
        observations = observe(reference, np.zeros(len(frames), np.int64), frames, qpos, qvel, links)
        return observations, score(reference.links, frames, links)[1]

    def targets(self, frames: np.ndarray, qpos: np.ndarray, qvel: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Their joint targets."""
        return joint_targets(self.reference, np.zeros(len(frames), np.int64), frames, qpos, qvel, actions)

    def describe(self, policy: str, with_simulation: bool) -> pb.TakeDescription:
        """The drives, and on request the model, the start and the reference."""
        drives = zip(DRIVEN, self.reference.drives[0].tolist(), self.max_speeds.tolist(), strict=True)
        return pb.TakeDescription(
            policy=policy,
            take=self.name,
            revision=self.revision,
            frames=self.frames,
            rate=FPS,
            joints=[
                pb.Joint(name=name, stiffness=stiffness, damping=damping, max_torque=torque, max_speed=speed)
                for name, (stiffness, damping, torque), speed in drives
            ],
            max_distance=FAILURE_DISTANCE,
            simulation=self._simulation() if with_simulation else None,
        )

    def _simulation(self) -> pb.Simulation:
        qpos, qvel = self.reference.qpos, self.reference.qvel
        return pb.Simulation(
            mjcf=world_spec(self.world, SUBSTEPS).to_xml(),
            substeps=SUBSTEPS,
            start=pb.State(sequence=1, qpos=qpos[0].tolist(), qvel=qvel[0].tolist()),
            motion=pb.Motion(frames=[pb.Pose(qpos=pose.tolist()) for pose in qpos]),
        )
