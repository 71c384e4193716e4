"""Processes are killed in mid-job. `up` restarts them."""

import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from scenemime_jobs.schedule import MAX_TRIES
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from scenemime.learn.checkpoint import load_checkpoint
from tests.samples import squat_bvh
from tests.service.harness import Service, alive, until

SCENE = ["anchors", "collision", "mesh"]
LONG_TRAINING = {"recipe": "scratch", "minutes": 60}


def signal_each(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.rlimit(psutil.RLIMIT_CORE, (0, 0))
            process.send_signal(number)


@contextmanager
def frozen(processes):
    signal_each(processes, signal.SIGSTOP)
    try:
        yield
    finally:
        signal_each(processes, signal.SIGCONT)


def held_in_mid_job(service, small_scan):
    """A job whose first stage is frozen, so that it cannot end before the fault; and that stage's process."""
    job = service.submit(scan=service.post("/v1/recordings", content=small_scan), until="scene")
    worker = until(lambda: service.worker_of(job))
    stage = until(worker.children)[0]
    stage.suspend()
    return job, stage


def test_a_killed_worker_s_job_moves_again_within_a_minute_and_finishes_once(service, small_scan):
    job, stage = held_in_mid_job(service, small_scan)
    stage.parent().kill()
    until(lambda: not alive(stage), 5)
    service.when(job, lambda state: any(task["tries"] == 2 for task in state["tasks"]), 60)
    assert sorted(task["tries"] for task in service.succeeded(job)["tasks"]) == [1, 1, 1, 2]
    assert service.events(job, "done") == [*SCENE, "report"]


@pytest.mark.parametrize(
    "victim", [("scenemime_gateway",), ("redis-server", "valkey-server")], ids=["gateway", "redis"]
)
def test_jobs_that_run_or_wait_outlive_the_killing_of(service, squat, victim):
    takes = {f"take{number}": squat for number in range(8)}
    job = service.submit(motions=takes, until="motion")
    held = until(lambda: service.worker_of(job) and service.processes("scenemime_workers.stage"))
    with frozen([psutil.Process(service.process.pid)]):  # so that the running stages end while the victim is away
        with frozen(held):
            service.kill(*victim, wait=False)
        until(lambda: 0 < len(service.events(job, "started")) == len(service.events(job, "done")), 60)
        time.sleep(0.5)
    later = until(lambda: service.submit(motions={"a": squat}, until="motion"), 60)
    service.when(later, lambda state: state["state"] != "queued", 60)
    service.succeeded(job), service.succeeded(later)
    assert service.events(job, "started") == service.events(job, "done") == [f"{take}/import" for take in takes]


def test_a_killed_trainer_goes_on_from_its_checkpoint(service):
    deep = service.post("/v1/motions", content=squat_bvh(4, depth=1.5))
    source = service.succeeded(service.submit(motions={"a": deep}, until="motion"))["id"]
    job = service.submit(workspaces=[source], recipe="scratch", minutes=0.5)
    phase = service.data / "files" / "jobs" / job / "policy" / "phases" / "scratch"
    live = service.when(job, lambda state: (phase / "checkpoint.safetensors").exists(), 300)["metrics"]
    service.kill("scenemime_trainer", wait=False)
    assert {"samples", "eval/success"} <= live.keys()
    saved = load_checkpoint(phase / "checkpoint.safetensors")[1]["samples"]
    service.when(job, lambda state: state["tasks"][0]["tries"] == 2, 60)
    service.succeeded(job)
    _, second = sorted(phase.glob("events.*"))
    assert min(event.step for event in LegacyEventFileLoader(str(second)).Load() if event.summary.value) > saved > 0
    assert service.events(job, "done") == ["policy"]


def test_a_job_that_always_crashes_fails_with_its_cause_and_cancel_leaves_no_process(service, squat):
    job = service.submit(motions={"a": squat}, **LONG_TRAINING)
    service.when(job, lambda state: state["stage"] == "policy")

    def crash():
        signal_each(service.processes("scenemime_trainer.stage"), signal.SIGSEGV)
        return service.job(job)["error"]

    assert until(crash).startswith(
        f"policy crashed {MAX_TRIES} times; the last time: its process was ended by signal 11"
    )
    assert service.http.post(f"/v1/jobs/{job}/retry").json()["state"] == "queued"
    (stage,) = until(lambda: service.processes("scenemime_trainer.stage"))
    assert service.http.post(f"/v1/jobs/{job}/cancel").json()["state"] == "cancelled"
    until(lambda: not psutil.pid_exists(stage.pid), 15)
    until(lambda: "running" not in [task["state"] for task in service.job(job)["tasks"]])
    assert not service.processes("scenemime_trainer.stage")
    assert service.events(job, "started").count("a/import") == 1


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_gives_a_clear_error_and_harms_no_earlier_job(small_disk, small_scan, tmp_path):
    with Service(small_disk / "data", tmp_path / "log", workers=1) as service:
        spec = {"motions": {"a": service.post("/v1/motions", content=squat_bvh(1))}, "until": "motion"}
        earlier = service.succeeded(service.submit(**spec))["id"]
        motion = service.file(earlier, "takes/a/motion.npz")
        endless = service.http.post("/v1/recordings", content=iter([bytes(1 << 20)] * 50))
        assert endless.status_code == 507 and "disk is full" in endless.json()["detail"]

        job, stage = held_in_mid_job(service, small_scan)
        with pytest.raises(OSError, match="No space"):
            (small_disk / "filler").write_bytes(bytes(50 << 20))
        stage.resume()
        assert "disk is full" in service.ended(job)["error"]
        assert service.http.post("/v1/recordings", content=small_scan).status_code == 507
        assert service.file(earlier, "takes/a/motion.npz") == motion

        (small_disk / "filler").unlink()
        service.http.post(f"/v1/jobs/{job}/retry").raise_for_status()
        service.succeeded(job)
