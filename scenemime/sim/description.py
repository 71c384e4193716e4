"""A robot's description: a JSON file that names an MJCF, its motors, and which links are a person's parts."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from scenemime.errors import InputError
from scenemime.storage import load_json

BUILT_IN = Path(__file__).parent / "robots"


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class JointMap(_Strict):
    """The link that stands for each part of a person. `{side}` is `left` or `right`."""

    pelvis: str
    chest: str
    hip: str
    knee: str
    foot: str
    shoulder: str
    elbow: str
    hand: str


class Drive(_Strict):
    """The motor and gains of the joints whose names match."""

    joints: re.Pattern[str]
    armature: Annotated[float, Field(ge=0)]
    """In kg m²."""
    stiffness: PositiveFloat
    """In N m/rad."""
    damping: PositiveFloat
    """In N m s/rad."""
    torque: PositiveFloat
    """In N m."""
    speed: PositiveFloat
    """In rad/s."""


class Description(_Strict):
    """A robot of hinges on a free root. With every joint at zero it faces +x, upright, with its soles flat."""

    name: Annotated[str, Field(pattern=r"^[a-z0-9_]{1,40}$")]
    model: str
    """An MJCF file, from the description's folder, or `menagerie:ROBOT/ENTRY`."""
    rate: Annotated[int, Field(ge=20, le=200)] = 50
    """Control steps per second."""
    substeps: Annotated[int, Field(ge=1, le=50)] = 2
    anchor: str
    """The link whose pose the robot estimates."""
    map: JointMap
    drives: tuple[Drive, ...]
    acted: re.Pattern[str] = re.compile(".*")
    """The joints that the policy corrects; the others just follow the reference."""
    ignored: re.Pattern[str] | None = None
    """Collision shapes that lie between others, and only cost time."""
    pose: dict[re.Pattern[str], float] = {}
    """A relaxed stance, in radians; other joints are at zero."""
    tracked: tuple[str, ...] = ()
    """The links whose reference an exported policy gives; by default all."""


def describe(content: Any, source: Path) -> Description:
    """A description from the content of a file."""
    try:
        return Description.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{source}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def find_description(character: str) -> tuple[Description, Path]:
    """A built-in robot's description by name, or that of a JSON file; and its folder."""
    built_in = {path.stem: path for path in BUILT_IN.glob("*.json")}
    path = built_in.get(character.lower(), Path(character))
    if not path.is_file():
        raise InputError(
            f"there is no character {character}; give humanoid, {', '.join(built_in)} or a robot's JSON file"
        )
    return describe(load_json(path), path), path.parent
