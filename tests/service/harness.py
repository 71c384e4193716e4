"""Runs `scenemime up` as a user does, and talks to it. The benchmark uses this too."""

import io
import os
import re
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from scenemime_jobs.processes import spawn

SCENEMIME = str(Path(sys.executable).with_name("scenemime"))
ROOM = Path(__file__).parents[2] / "examples" / "room"
TUS = {"Tus-Resumable": "1.0.0"}
_STORES = "DATABASE_URL", "FILES_URL", "REDIS_URL", "TOKEN", "DATA"


def environment(**settings):
    """This process's environment, without the settings of any service that the user runs."""
    kept = {name: value for name, value in os.environ.items() if name.removeprefix("SCENEMIME_") not in _STORES}
    return kept | {"AWS_EC2_METADATA_DISABLED": "true"} | settings


def until(condition, seconds=120.0):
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


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Api:
    """A gateway."""

    def __init__(self, url, token):
        self.url, self.token = url, token
        self.http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120)

    def post(self, route, **options):
        reply = self.http.post(route, **options)
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def upload_capture(self, capture):
        def send(path):
            return self.post("/v1/recordings", content=zipped(path) if path.is_dir() else path.read_bytes())

        takes = {take.name: {p.stem: send(p) for p in take.iterdir()} for take in (capture / "takes").iterdir()}
        return {"scan": send(next(capture.glob("scan*"))), "takes": takes}

    def submit(self, **spec):
        return self.post("/v1/jobs", json=spec)

    def job(self, job):
        return self.http.get(f"/v1/jobs/{job}").raise_for_status().json()

    def when(self, job, condition, seconds=120.0):
        """The job, once it meets a condition, which it must before it ends."""

        def look():
            if condition(state := self.job(job)):
                return state
            assert state["state"] in ("queued", "running"), state["error"] or state["state"]

        return until(look, seconds)

    def ended(self, job, seconds=600.0):
        return self.when(job, lambda state: state["state"] not in ("queued", "running"), seconds)

    def succeeded(self, job):
        return self.when(job, lambda state: state["state"] == "succeeded", 600)

    def file(self, job, path):
        return self.http.get(f"/v1/jobs/{job}/files/{path}").raise_for_status().content


class Service(Api):
    """`scenemime up`, from when it has printed its token until the block ends with Ctrl-C."""

    def __init__(self, data, log, workers=2, **settings):
        self.data, self.log = data, log
        command = [SCENEMIME, "up", "--port", "0", "--policy-port", "0", "--data", str(data), "--workers", str(workers)]
        with log.open("ab") as errors:
            self.process = spawn(command, env=environment(**settings), stdout=subprocess.PIPE, stderr=errors)
        printed = [self.process.stdout.readline().decode().split() for _ in range(3)]
        assert all(printed), log.read_text()
        (_, url), (_, self.policies, _), (_, token) = printed
        super().__init__(url, token)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        everything = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=60)
        assert self.process.returncode == 0
        until(lambda: not any(map(alive, everything)), 5)

    def processes(self, *words):
        """Those of this service that have one of these words in their command."""
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if {Path(word).name for word in " ".join(process.cmdline()).split()} & set(words):
                    found.append(process)
        return found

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
