"""Where a policy lies and what it must fit. Serving needs this too, so it imports no torch."""

from pathlib import Path

from scenemime.errors import InputError
from scenemime.motion.motion import FPS
from scenemime.sim.character import BODIES, DRIVEN
from scenemime.tasks.actions import ACTIONS
from scenemime.tasks.observations import OBSERVATIONS
from scenemime.workspace import PolicyPaths

PRETRAINED = Path(__file__).parent / "pretrained"
INTERFACE = {"fps": FPS, "observations": OBSERVATIONS, "actions": ACTIONS, "bodies": [*BODIES], "joints": [*DRIVEN]}
"""What a policy's settings say of the humanoid and the task that it was trained for."""


def find_policy(source: Path | str) -> PolicyPaths:
    """The files of a policy's folder, or with `pretrained` of the shipped tracker."""
    paths = PolicyPaths(PRETRAINED if str(source) == "pretrained" else Path(source))
    if not paths.settings.is_file():
        raise InputError(f"{source}: not a policy; give the folder that `train` wrote, or `pretrained`")
    return paths
