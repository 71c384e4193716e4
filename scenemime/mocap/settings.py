"""The settings of calibration and of the body fit. Cheap to import."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from scenemime.errors import InputError

TERMS = ("reprojection", "chamfer", "cross_view")


@dataclass(frozen=True)
class CalibrationSettings:
    """How the phones are placed in the room and in time."""

    keyframe_s: float = 1.0
    """Seconds between the frames that are matched against the scan."""
    terms: tuple[str, ...] = TERMS
    """The terms of the joint refinement. With none, the closed form is the result."""
    offsets: Mapping[str, float] = field(default_factory=dict)
    """By phone, the seconds by which it started after the first phone. Those not named are found from the motion."""
    person: int = 0
    """Which of the people whom all phones see is meant: 0 is the one they aim at, 1 the next."""

    def __post_init__(self) -> None:
        if unknown := set(self.terms) - set(TERMS):
            raise InputError(f"unknown calibration terms {sorted(unknown)}; choose from {', '.join(TERMS)}")
        if not (self.keyframe_s > 0 and self.person >= 0 and all(map(math.isfinite, self.offsets.values()))):
            raise InputError("keyframe_s must be above 0, person at least 0, and each offset a finite number")


@dataclass(frozen=True)
class FitSettings:
    """Which part of a take becomes the motion, in seconds on the first phone's clock."""

    start_s: float = 0.0
    end_s: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.start_s < (math.inf if self.end_s is None else self.end_s):
            raise InputError(f"a take cannot be trimmed from {self.start_s} s to {self.end_s} s")
