"""What passes between the job store, a worker, and the process in which a stage runs."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Order:
    """One try at one stage."""

    lease: str
    job: str
    stage: str
    spec: dict[str, Any]
    keys: dict[str, str]
    earlier: str | None
    """A job that has succeeded on the same scan or, if there is none, in the same room. Its results may do."""


@dataclass(frozen=True)
class Status:
    """How far a try has come."""

    progress: float = 0.0
    message: str = "starting"
    metrics: dict[str, float] = field(default_factory=dict)
    curves: list[dict[str, Any]] = field(default_factory=list)
    """Of training: each has its `phase`, its `name`, and `points` of samples and value."""
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    """How a try has ended."""

    kind: Literal["done", "refused", "failed", "crashed", "stopped"]
    """The input is `refused`; `failed` needs the operator; what `crashed` may work another time; `stopped` is no
    fault of the work."""
    cause: str = ""
