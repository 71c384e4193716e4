"""A process that does risky work for its parent, one request after another.

Decoders can crash and stages must be killable, so neither runs in a service itself. The process is kept between
requests, because importing the library takes longer than many a stage.
"""

import errno
import json
import logging
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from multiprocessing.connection import Connection, Pipe
from typing import Any

from scenemime.errors import InputError, ScenemimeError
from scenemime_jobs.errors import DiskFullError, UnavailableError
from scenemime_jobs.orders import Outcome, Status
from scenemime_jobs.processes import how_it_ended, kill_group, python_module, service, spawn

logger = logging.getLogger(__name__)

Report = Callable[[Status], None]


class Helper:
    """The parent's end. `module` must call `serve` when it is run."""

    def __init__(self, module: str, environment: dict[str, str] | None = None) -> None:
        self._module, self._environment = module, environment
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Start the process, unless it is running."""
        if self._process and self._process.poll() is None:
            return
        self.stop()
        self._pipe, theirs = Pipe()
        with theirs:
            command = python_module(self._module, theirs.fileno())
            self._process = spawn(command, pass_fds=[theirs.fileno()], env=self._environment)

    def send(self, request: dict[str, Any]) -> None:
        """Start on a request."""
        self.start()
        with suppress(OSError):  # it has died, which `receive` will say
            self._pipe.send_bytes(json.dumps(request).encode())

    def receive(self, seconds: float) -> Status | Outcome | None:
        """The next word on the request, or None if none comes in time. An outcome is the last."""
        assert self._process
        try:
            if not self._pipe.poll(seconds):
                return None
            reply = json.loads(self._pipe.recv_bytes())
        except (EOFError, OSError):
            process = self._process
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            self.stop()
            return Outcome("crashed", f"its process {how_it_ended(process)}")
        return Outcome(**reply) if "kind" in reply else Status(**reply)

    def stop(self) -> None:
        """Kill the process and its children."""
        if self._process:
            kill_group(self._process)
            self._pipe.close()
            self._process = None


def serve(name: str, handle: Callable[[dict[str, Any], Report], None]) -> None:
    """The child's end: answer requests until the parent is gone."""
    with service(name), Connection(int(sys.argv[1])) as pipe:

        def send(reply: Status | Outcome) -> None:
            try:
                pipe.send_bytes(json.dumps(asdict(reply)).encode())
            except OSError:
                sys.exit()

        while True:
            try:
                request = json.loads(pipe.recv_bytes())
            except (EOFError, OSError):
                return
            try:
                handle(request, send)
                send(Outcome("done"))
            except Exception as error:
                send(_outcome(error))


def _outcome(error: Exception) -> Outcome:
    if _disk_is_full(error):
        return Outcome("failed", str(DiskFullError()))
    if isinstance(error, UnavailableError):
        return Outcome("crashed", str(error))
    if isinstance(error, ScenemimeError):
        return Outcome("refused" if isinstance(error, InputError) else "failed", str(error))
    logger.exception("unexpected error")
    return Outcome("crashed", f"{type(error).__name__}: {error}")


def _disk_is_full(error: BaseException | None) -> bool:
    """Readers blame the file for any error, and writers in other languages pass on only the text."""
    return error is not None and (
        isinstance(error, DiskFullError)
        or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or "No space left on device" in str(error)
        or _disk_is_full(error.__context__)
    )
