"""A served skill in its room: it turns a client's goal into a track."""

from pathlib import Path

from grpc import StatusCode
from scenemime_client.v1 import policy_pb2 as pb

from scenemime.errors import InputError
from scenemime.skills.folder import Skill
from scenemime.skills.goals import MAX_POINTS, Goal
from scenemime.skills.kinds import FOLLOW
from scenemime.skills.rooms import Room, trial_in
from scenemime_policy.layout import Layout
from scenemime_policy.statuses import CallError
from scenemime_policy.track import Track

KEPT = 16
"""Plans that are remembered though no stream uses them."""


class Plans:
    """Of one skill in one room. `make` is for one thread."""

    def __init__(self, skill: Skill, workspace: Path) -> None:
        self.kind, self._planner, self._room = skill.kind, skill.planner, Room.load(workspace)
        self.standing = Track(self._planner.standing())
        """Shows the skill's character."""
        self._recent: dict[bytes, Track] = {}

    def known(self, goal: pb.Goal) -> Track | None:
        """The plan, if it was made lately."""
        return self._recent.get(goal.SerializeToString(deterministic=True))

    def make(self, goal: pb.Goal) -> Track:
        """Plan, or raise a `CallError`."""
        if len(goal.points) > MAX_POINTS or goal.ByteSize() > 64 << 10:
            raise CallError(StatusCode.INVALID_ARGUMENT, f"a goal has at most {MAX_POINTS} points and 64 KiB")
        given = {name: getattr(goal, name) for name in ("facing", "speed", "heading", "start") if goal.HasField(name)}
        heading, start = given.pop("heading", None), given.pop("start", None)
        try:
            wanted = Goal(tuple(complex(point.x, point.y) for point in goal.points), seed=goal.seed, **given)
            if goal.HasField("pose"):
                stance = Layout(self.standing, goal.joints).take(pb.Motion(frames=[goal.pose])).motion
            else:
                place = None if start is None else complex(start.x, start.y)
                stance = self._room.stance(self._planner, wanted, place, heading)
            trial = trial_in(self._room, self._planner, stance, wanted, self.kind.name)
        except InputError as error:
            raise CallError(StatusCode.INVALID_ARGUMENT, str(error)) from None
        position = trial.targets[-1, : 2 if self.kind is FOLLOW else 3].tolist()
        aim = pb.Aim(bodies=self.kind.parts, position=position, tolerance=self.kind.tolerance)
        self._recent[goal.SerializeToString(deterministic=True)] = track = Track(trial.take, aim)
        if len(self._recent) > KEPT:
            del self._recent[next(iter(self._recent))]
        return track
