"""Runs `scenemime up` as a user does, and talks to it. The benchmark uses this too."""

import io
import os
import re
import select
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from scenemime_client import Client
from scenemime_jobs.processes import kill_group, spawn
from scenemime_jobs.settings import PREFIX, Settings
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

SCENEMIME = str(Path(sys.executable).with_name("scenemime"))
ROOM = Path(__file__).parents[2] / "examples" / "room"
TUS = {"Tus-Resumable": "1.0.0"}
ACTIVE = "queued", "running"
QUICK = {"SCENEMIME_LEASE_SECONDS": "6", "SCENEMIME_IDLE_SECONDS": "3600", "SCENEMIME_CHECKPOINT_SECONDS": "1"}
"""Short waits after a fault, and stages' processes that stay, so that the library is imported once."""
_SETTINGS = {PREFIX + name.upper() for name in Settings.model_fields}


def environment(**settings):
    """This process's environment, without the settings of any service that the user runs."""
    kept = {name: value for name, value in os.environ.items() if name not in _SETTINGS}
    return kept | {"AWS_EC2_METADATA_DISABLED": "true"} | settings


def until(condition, seconds=90.0):
    """The first true value of `condition`. A gateway that is away counts as false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError, psutil.NoSuchProcess):
            if value := condition():
                return value
        time.sleep(0.1)
    raise TimeoutError(f"not within {seconds} s")


def zipped(files):
    """A zip of a folder, or of contents by name."""
    if isinstance(files, Path):
        files = {str(path.relative_to(files)): path.read_bytes() for path in files.rglob("*") if path.is_file()}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def lines_until(process, start, seconds=120.0):
    """What a process prints, up to a line that starts so."""
    text, deadline = b"", time.monotonic() + seconds
    while not re.search(b"(?m)^" + start.encode() + b".*\n", text):
        assert select.select([process.stdout], [], [], max(deadline - time.monotonic(), 0))[0], f"no {start} in time"
        more = os.read(process.stdout.fileno(), 1 << 16)
        assert more, f"it has ended without {start}"
        text += more
    return text.decode().splitlines()


def signal_each(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.rlimit(psutil.RLIMIT_CORE, (0, 0))
            process.send_signal(number)


def logged_samples(log):
    """After how many samples a TensorBoard log has had its entries."""
    return [event.step for event in LegacyEventFileLoader(str(log)).Load() if event.summary.value]


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Api:
    """A gateway."""

    def __init__(self, url, token):
        self.url, self.token = url, token
        self.http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=60)

    def post(self, route, **options):
        reply = self.http.post(route, **options)
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def get(self, route, **query):
        return self.http.get(route, params=query).raise_for_status().json()

    def submit(self, **spec):
        return self.post("/v1/jobs", json=spec)

    def job(self, job):
        return self.get(f"/v1/jobs/{job}")

    def when(self, job, condition, seconds=90.0):
        """The job, once it meets a condition, which it must before it ends."""

        def look():
            if condition(state := self.job(job)):
                return state
            assert state["state"] in ACTIVE, state["error"] or state["state"]

        return until(look, seconds)

    def ended(self, job, seconds=150.0):
        return self.when(job, lambda state: state["state"] not in ACTIVE, seconds)

    def succeeded(self, job, seconds=150.0):
        return self.when(job, lambda state: state["state"] == "succeeded", seconds)

    def offered(self):
        """The policies that a robot is offered, each with its takes."""
        with Client(self.policies, self.token, timeout=60) as robot:
            return {policy.name: list(policy.takes) for policy in robot.policies()}

    def cancel_all(self):
        """Leave no job that would keep the next test's waiting."""
        until(lambda: self.http.get("/healthz").is_success, 60)
        for job in [job for state in ACTIVE for job in self.get("/v1/jobs", state=state, limit=200)["items"]]:
            self.http.post(f"/v1/jobs/{job['id']}/cancel")

    def file(self, job, path):
        return self.http.get(f"/v1/jobs/{job}/files/{path}").raise_for_status().content


class Service(Api):
    """`scenemime up`, from when it has printed its link until the block ends with Ctrl-C."""

    def __init__(self, data, log, *options, workers=2, **settings):
        self.data, self.log = data, log
        command = [SCENEMIME, "up", "--port", "0", "--policy-port", "0", "--data", str(data), "--workers", str(workers)]
        with log.open("ab") as errors:
            self.process = spawn(
                [*command, *options], env=environment(**settings), stdout=subprocess.PIPE, stderr=errors
            )
        try:
            self.printed = lines_until(self.process, "open:")
        except AssertionError as error:
            kill_group(self.process)
            raise AssertionError(log.read_text()) from error
        url, self.policies, token, self.link = (line.split()[1] for line in (*self.printed[:3], self.printed[-1]))
        super().__init__(url, token)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        everything = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.communicate(timeout=40)
            assert self.process.returncode == 0
            until(lambda: not any(map(alive, everything)), 10)
        finally:
            self.process.kill()
            signal_each(everything, signal.SIGKILL)

    def settle(self):
        """Undo what a test may have left behind, even if it has failed."""
        top = psutil.Process(self.process.pid)
        signal_each([top, *top.children(recursive=True)], signal.SIGCONT)
        self.cancel_all()

    def processes(self, *words):
        """Those of this service that have one of these words in their command."""
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if {Path(word).name for word in " ".join(process.cmdline()).split()} & set(words):
                    found.append(process)
        return found

    @contextmanager
    def frozen(self, *words):
        """Stop those processes, or with no word `up` itself, for the time of the block."""
        processes = self.processes(*words) if words else [psutil.Process(self.process.pid)]
        signal_each(processes, signal.SIGSTOP)
        try:
            yield
        finally:
            signal_each(processes, signal.SIGCONT)

    def kill(self, *words, wait=True):
        """`kill -9` one of the services, and wait until `up` has started it again."""
        (victim,) = (process for process in self.processes(*words) if process.ppid() == self.process.pid)
        victim.kill()
        until(lambda: not alive(victim))
        until(lambda: not wait or self.http.get("/healthz").is_success)

    def worker_of(self, job):
        """The worker that took a job's first stage."""
        found = re.search(rf"worker\[(\d+)\] job {job}", self.log.read_text())
        return found and psutil.Process(int(found[1]))

    def events(self, job, what):
        """The stages of a job that the workers' log says have `started`, or are `done`."""
        lines = [line.partition(f" job {job}: ")[2].split() for line in self.log.read_text().splitlines()]
        return sorted(words[0] for words in lines if words[1:2] == [what])
