"""What the API takes and shows."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Generic, Self, TypeVar

from fastapi import Header, Path, Query
from pydantic import AfterValidator, BaseModel, ConfigDict
from scenemime_jobs.spec import JobSpec, Kind
from scenemime_jobs.tables import ACTIVE, Job, JobState, Room, TaskState, Upload, UploadState

NEWEST = 2**31 - 1
_Item = TypeVar("_Item")
_Row = TypeVar("_Row", Job, Room, Upload)

Utc = Annotated[datetime, AfterValidator(lambda time: time.replace(tzinfo=UTC))]
RowId = Annotated[str, Path(pattern=r"^[^\x00]*$")]
Before = Annotated[int, Query(ge=0, le=NEWEST, description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=200)]
IdempotencyKey = Annotated[
    str | None,
    Header(pattern=r"^[ -~]*$", max_length=255, description="A request with a key that is known makes nothing new."),
]


class View(BaseModel):
    """A row of the job store."""

    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class UploadView(View):
    """An uploaded file."""

    id: str
    kind: Kind
    name: str
    size: int | None
    state: UploadState
    error: str | None
    """Why it is refused."""
    room: str | None
    take: str | None
    phone: str | None
    """Its name in its take: a, b and so on."""
    created: Utc


class TaskView(View):
    """One stage of a job."""

    name: str
    queue: str
    state: TaskState
    tries: int
    progress: float
    message: str


class CurveView(View):
    """How one figure has moved in one phase of training."""

    phase: str
    name: str
    points: list[tuple[int, float]]
    """Samples and value."""


class JobView(View):
    """A job."""

    id: str
    room: str | None
    state: JobState
    stage: str | None
    """The first of the stages that are running, or the one that failed."""
    message: str
    """What that stage is doing."""
    progress: float
    """From 0 to 1."""
    error: str | None
    refused: dict[str, str]
    """The takes that are left out, each with its cause. The others go on."""
    warnings: list[str]
    metrics: dict[str, float]
    """Of training, live: `samples`, `eval/success`, `eval/mpjpe_global_mm` and the `train/` curves."""
    curves: list[CurveView]
    """Of `eval/success`, `eval/mpjpe_global_mm` and `train/reward`, live."""
    created: Utc
    finished: Utc | None
    request: JobSpec
    tasks: list[TaskView]

    @classmethod
    def of(cls, job: Job) -> Self:
        """Sum up a job's tasks."""
        tasks, wanted = job.tasks, "running" if job.state in ACTIVE else "failed"
        current = next((task for task in tasks if task.state == wanted), None)
        done = sum(task.weight * (1 if task.state == "refused" else task.progress) for task in tasks)
        return cls(
            **{name: getattr(job, name) for name in ("id", "room", "state", "error", "created", "finished", "tasks")},
            stage=current.name if current else None,
            message=current.message if current else "",
            progress=done / sum(task.weight for task in tasks),
            refused={t.take: t.message for t in tasks if t.take and t.state == "refused" and t.message},
            warnings=list(dict.fromkeys(warning for task in tasks for warning in task.warnings)),
            metrics={name: value for task in tasks for name, value in task.metrics.items()},
            curves=[CurveView(**curve) for task in tasks for curve in task.curves],
            request=JobSpec(**job.spec),
        )


class Page(View, Generic[_Item]):
    """Part of a list, newest first."""

    items: list[_Item]
    next: int | None
    """Give this as `before` for the next page; null on the last."""


def page(rows: list[_Row], limit: int, view: Callable[[_Row], _Item]) -> Page[_Item]:
    """A page of `limit` rows, out of up to one more, which shows that another page follows."""
    return Page(items=[view(row) for row in rows[:limit]], next=rows[limit - 1].number if len(rows) > limit else None)


class FileView(View):
    """A file of a workspace."""

    path: str
    size: int
