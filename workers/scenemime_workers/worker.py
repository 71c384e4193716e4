"""A Celery worker: it claims a task, watches over the process that runs it, and records how it ended."""

import itertools
import logging
import os
import shutil
import threading
import time
import warnings
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from celery import signals
from celery.exceptions import SecurityWarning
from filelock import BaseFileLock, FileLock, Timeout
from scenemime_jobs.broker import PRESENT_SECONDS, WORK, Broker, queue_name
from scenemime_jobs.database import Database
from scenemime_jobs.errors import UnavailableError
from scenemime_jobs.helper import Helper
from scenemime_jobs.orders import Order, Outcome, Status
from scenemime_jobs.schedule import Schedule
from scenemime_jobs.settings import Settings
from scenemime_jobs.tables import new_id

logger = logging.getLogger(__name__)

BEAT_SECONDS = 1.0


class Worker:
    """Runs the tasks of some queues, one at a time, each in a process of `module`."""

    def __init__(self, settings: Settings, queues: list[str], module: str) -> None:
        self._settings, self._queues, self._name, self._broker = settings, queues, new_id(), Broker(settings)
        database = Database(settings)
        database.migrate()
        self._schedule = Schedule(database)
        self._scratch, self._scratch_lock = _own_folder(settings.data / "scratch")
        self._helper = Helper(module, os.environ | {"TMPDIR": str(self._scratch)})
        self._stopping, self._busy, self._last_work = threading.Event(), threading.Lock(), time.monotonic()

    def run(self) -> None:
        """Work until SIGTERM or SIGINT. A stage that is running then goes back into its queue."""
        celery = self._broker.celery

        def work() -> None:
            self._work()

        celery.task(name=WORK)(work)
        signals.worker_shutting_down.connect(lambda **_: self._stopping.set(), weak=False)
        signals.worker_ready.connect(lambda **_: threading.Thread(target=self._attend, daemon=True).start(), weak=False)
        signals.setup_logging.connect(lambda **_: None, weak=False)  # a receiver keeps Celery from setting it up
        logging.getLogger("celery").addHandler(_WithoutTraceback())
        logging.getLogger("celery").propagate = False
        warnings.filterwarnings("ignore", category=SecurityWarning)  # of running as root: the user's choice
        try:
            celery.Worker(
                pool_cls="solo",
                concurrency=1,
                queues=[queue_name(queue) for queue in self._queues],
                hostname=self._name,
                quiet=True,
                without_mingle=True,
                without_gossip=True,
                without_heartbeat=True,
            ).start()
        finally:
            self._helper.stop()

    def _attend(self) -> None:
        while not self._stopping.is_set():
            with suppress(UnavailableError, OSError):
                self._broker.announce(self._name, self._queues)
                os.utime(self._scratch_lock.lock_file)  # for a container's health check
            if self._busy.acquire(blocking=False):
                if time.monotonic() - self._last_work > self._settings.idle_seconds:
                    self._helper.stop()
                self._busy.release()
            self._stopping.wait(PRESENT_SECONDS / 4)

    def _work(self) -> None:
        """Answer one call. If the job store is away, the task stays as it is, and the gateway calls again."""
        with self._busy, suppress(UnavailableError):
            if self._stopping.is_set() or not (order := self._schedule.claim(self._queues)):
                return
            logger.info("job %s: %s started", order.job, order.stage)
            outcome, status = self._watch(order)
            if outcome.kind != "done":
                self._helper.stop()
                _empty(self._scratch)
            self._last_work = time.monotonic()
            cause = f" ({outcome.cause})" if outcome.cause else ""
            logger.info("job %s: %s %s%s", order.job, order.stage, outcome.kind, cause)
            self._record(order, outcome, status)
            self._broker.call(self._schedule.ready())

    def _watch(self, order: Order) -> tuple[Outcome, Status]:
        self._helper.send(asdict(order))
        status, beaten = Status(), time.monotonic()
        while not self._stopping.is_set():
            word = self._helper.receive(BEAT_SECONDS / 4)
            if isinstance(word, Outcome):
                return word, status
            status = word or status
            if time.monotonic() - beaten >= BEAT_SECONDS:
                with suppress(UnavailableError):
                    if not self._schedule.beat(order.lease, status):
                        break
                beaten = time.monotonic()
        return Outcome("stopped"), status

    def _record(self, order: Order, outcome: Outcome, status: Status) -> None:
        for _ in range(round(self._settings.lease_seconds)):
            try:
                return self._schedule.finish(order.lease, outcome, status)
            except UnavailableError as error:
                logger.warning("%s", error)
                time.sleep(1)


class _WithoutTraceback(logging.Handler):
    """Celery logs a page of traceback for each lost connection, which it then mends by itself."""

    def emit(self, record: logging.LogRecord) -> None:
        logger.log(record.levelno, "%s", record.getMessage().strip())


def _own_folder(parent: Path) -> tuple[Path, BaseFileLock]:
    """An empty folder that no living worker has. What a killed worker left is cleared by the next to start."""
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count():
        with suppress(Timeout):
            (lock := FileLock(parent / f"{number}.lock", blocking=False)).acquire()
            break
    _empty(parent / str(number))
    return parent / str(number), lock


def _empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
