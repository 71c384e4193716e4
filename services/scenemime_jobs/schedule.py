"""Which task runs next, and what follows from how it ends. The job store is the only truth about both."""

import time

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from scenemime_jobs.database import Database
from scenemime_jobs.orders import Order, Outcome, Status
from scenemime_jobs.tables import ACTIVE, Job, JobState, Task, new_id, now

MAX_TRIES = 4


class Schedule:
    """The job store as workers use it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._heard: dict[tuple[str | None, int], float] = {}

    def ready(self) -> dict[str, int]:
        """How many tasks wait for a worker, by queue."""
        with self._database.reading() as session:
            rows = session.execute(select(Task.queue, func.count()).where(Task.state == "ready").group_by(Task.queue))
            return dict(rows.all())

    def claim(self, queues: list[str]) -> Order | None:
        """Take the ready task of the oldest job. No other worker gets it while the lease is kept."""
        with self._database.writing() as session:
            oldest = select(Task).where(Task.state == "ready", Task.queue.in_(queues)).order_by(Task.number)
            if not (task := session.scalar(oldest.limit(1))):
                return None
            job = task.job
            task.state, task.lease, task.tries, job.state = "running", new_id(), task.tries + 1, "running"
            task.message = Status().message
            alike = Job.scan == job.scan if job.scan else Job.room == job.room
            made = select(Job.id).where(alike, Job.state == "succeeded", ~Job.deleted).order_by(Job.number.desc())
            earlier = session.scalar(made.limit(1)) if job.scan or job.room else None
            return Order(task.lease, job.id, task.name, job.spec, job.keys, earlier)

    def beat(self, lease: str, status: Status) -> bool:
        """Keep a lease. Returns whether the work is still wanted."""
        with self._database.writing() as session:
            if not (task := _leased(session, lease)):
                return False
            task.beats += 1
            _note(task, status)
            return task.job.state in ACTIVE

    def finish(self, lease: str, outcome: Outcome, status: Status | None = None) -> None:
        """Record how a try ended, unless its lease has run out."""
        with self._database.writing() as session:
            if task := _leased(session, lease):
                if status:
                    _note(task, status)
                _settle(task, outcome)

    def recover(self, lease_seconds: float) -> None:
        """Take tasks back from silent workers. Silence is timed between calls of this, so no clocks need agree."""
        heard, self._heard = self._heard, {}  # if the store is away, so are the heartbeats: start timing anew
        with self._database.reading() as session:
            beats = session.execute(select(Task.lease, Task.beats).where(Task.state == "running")).all()
        clock = time.monotonic()
        self._heard = {(lease, count): heard.get((lease, count), clock) for lease, count in beats}
        for (lease, _), since in self._heard.items():
            if lease and clock - since > lease_seconds:
                self.finish(lease, Outcome("crashed", "its worker stopped answering"))


def advance(job: Job) -> None:
    """Make ready each task that has what it needs, and end the job if none is left."""
    if job.state not in ACTIVE:
        return
    past = {task.name for task in job.tasks if task.state in ("done", "refused")}
    for task in job.tasks:
        if task.state == "waiting" and past.issuperset(task.needs):
            task.state = "ready"
    if len(past) == len(job.tasks):
        end(job, "succeeded")


def end(job: Job, state: JobState, error: str | None = None) -> None:
    """End a job, unless it has ended."""
    if job.state in ACTIVE:
        job.state, job.error, job.finished = state, error, now()
        for task in job.tasks:
            if task.state == "ready":
                task.state = "waiting"


def _leased(session: Session, lease: str) -> Task | None:
    return session.scalar(select(Task).filter_by(lease=lease))


def _note(task: Task, status: Status) -> None:
    task.progress, task.message = status.progress, storable(status.message)
    task.metrics, task.curves = status.metrics or task.metrics, status.curves or task.curves
    task.warnings = status.warnings


def storable(text: str) -> str:
    """A message may quote a damaged file, and PostgreSQL stores no NUL and no lone surrogate."""
    return text[:2000].replace("\0", "").encode(errors="replace").decode()


def _settle(task: Task, outcome: Outcome) -> None:
    job, cause = task.job, storable(outcome.cause)
    last, task.lease, task.message = task.message, None, cause
    others = {other.take for other in job.tasks if other.take} - {t.take for t in job.tasks if t.state == "refused"}
    if task.take and task.take not in others:  # another of its take's tasks was refused meanwhile
        task.state, task.message = "refused", ""
    elif outcome.kind == "done":
        task.state, task.progress, task.message = "done", 1.0, last
    elif outcome.kind == "stopped":
        task.state, task.tries = "waiting", task.tries - 1
    elif outcome.kind == "crashed" and task.tries < MAX_TRIES:
        task.state = "waiting"
    elif outcome.kind == "refused" and task.take and others - {task.take}:
        for other in job.tasks:
            if other.take == task.take and other.state in ("waiting", "ready", "failed"):
                other.state, other.message = "refused", ""
        task.state = "refused"
    else:
        task.state = "failed"
        tried = f" crashed {task.tries} times; the last time" if outcome.kind == "crashed" else ""
        end(job, "failed", f"{task.name}{tried}: {cause}")
    advance(job)
