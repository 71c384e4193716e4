"""The example capture through the service: on the embedded defaults, and on PostgreSQL, Redis and S3."""

import io
import json
import shutil
import subprocess
import time

import numpy as np
import pytest
from scenemime_client import Client
from scenemime_jobs.processes import kill_group

from tests.samples import squat_bvh
from tests.service.harness import ROOM, SCENEMIME, environment, until
from tests.service.stack import REPOSITORY, compose_config, make_secrets


@pytest.fixture(scope="module")
def joints(tmp_path_factory):
    """What the command line makes of it."""
    workspace = tmp_path_factory.mktemp("cli")
    subprocess.run([SCENEMIME, "run", ROOM, "-o", workspace, "--until", "motion"], check=True, capture_output=True)
    return np.load(workspace / "takes" / "sit" / "motion.npz")["joints"]


def offered(service):
    with Client(service.policies, service.token) as robot:
        return {policy.name: list(policy.takes) for policy in robot.policies()}


def test_submit_gives_the_motion_of_the_command_line_and_a_policy(service, joints, small_scan, tmp_path):
    capture, output = shutil.copytree(ROOM, tmp_path / "capture"), tmp_path / "workspace"
    shutil.unpack_archive(capture / "takes" / "sit" / "a.zip", capture / "takes" / "sit" / "a")
    (capture / "takes" / "empty").mkdir()
    for phone in "ab":
        (capture / "takes" / "empty" / f"{phone}.zip").write_bytes(small_scan)
    command = [SCENEMIME, "submit", capture, "--server", service.url, "-o", output, "--minutes", "0.02"]
    options = {"env": environment(SCENEMIME_TOKEN=service.token), "text": True, "stdout": subprocess.PIPE}

    with subprocess.Popen(command, **options) as cut_off:
        job = cut_off.stdout.readline().split()[1]
        cut_off.kill()
    uploads = service.http.get("/v1/uploads").json()
    result = subprocess.run(command, stderr=subprocess.PIPE, timeout=900, **options)

    assert result.stdout == f"job: {job}\nworkspace: {output}\n", result.stderr
    assert service.http.get("/v1/uploads").json() == uploads
    assert result.returncode == 1 and "take empty is left out: " in result.stderr and "frames a second" in result.stderr
    np.testing.assert_allclose(np.load(output / "takes" / "sit" / "motion.npz")["joints"], joints, atol=1e-3)
    assert json.loads((output / "metrics.json").read_text())["clips"] == 2
    assert (output / "report.html").exists() and offered(service)[job] == ["sit"]


def test_compose_s_services_give_that_motion_and_offer_the_policy(stack, joints):
    job = stack.succeeded(stack.submit(**stack.upload_capture(ROOM), minutes=0.02))["id"]
    motion = stack.file(job, "takes/sit/motion.npz")
    np.testing.assert_allclose(np.load(io.BytesIO(motion))["joints"], joints, atol=1e-3)
    assert (
        stack.http.get(f"/v1/jobs/{job}/files/takes/sit/motion.npz", headers={"Range": "bytes=-9"}).content
        == motion[-9:]
    )
    until(lambda: offered(stack) == {job: ["sit"]})
    with Client(stack.policies, stack.token) as robot:
        assert robot.describe_take("sit", job).frames == len(joints)
    assert stack.http.delete(f"/v1/jobs/{job}").status_code == 204
    until(lambda: not offered(stack))


def test_a_trainer_on_another_machine_goes_on_from_the_checkpoint_in_s3(stack):
    deep = stack.post("/v1/motions", content=squat_bvh(4, depth=1.5))
    job = stack.submit(motions={"a": deep}, recipe="scratch", minutes=60)
    checkpoint = f"/v1/jobs/{job}/files/policy/phases/scratch/checkpoint.safetensors"
    stack.when(job, lambda _: stack.http.get(checkpoint, headers={"Range": "bytes=0-0"}).is_success, 300)
    stack.replace("trainer")
    training = stack.when(job, lambda state: "samples, best" in state["message"])["tasks"][1]
    assert training["progress"] >= 20 / 3600 and training["tries"] == 1
    stack.http.post(f"/v1/jobs/{job}/cancel").raise_for_status()


def test_a_job_that_is_submitted_while_redis_is_dead_runs_when_it_is_back(stack):
    motion = stack.post("/v1/motions", content=squat_bvh(1))
    kill_group(stack.running["redis"])
    job = stack.submit(motions={"a": motion}, until="motion")
    assert stack.http.get("/healthz").json()["detail"] == "Redis cannot be reached"
    time.sleep(5)  # for the workers' first tries at reconnecting to fail
    stack.start("redis")
    stack.when(job, lambda state: state["state"] != "queued", 60)
    assert stack.succeeded(job)["tasks"][0]["tries"] == 1


def test_compose_has_no_default_secret_and_no_root(tmp_path):
    (tmp_path / "empty").touch()
    assert "run infra/make-env.sh" in compose_config(tmp_path / "empty").stderr
    services = json.loads(compose_config(make_secrets(tmp_path / ".env"), "--profile", "gpu").stdout)["services"]
    assert {"perception-gpu", "trainer-gpu"} < services.keys()
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        build = service.get("build")
        assert (
            service.get("user") or "\nUSER 10001" in (REPOSITORY / build["context"] / build["dockerfile"]).read_text()
        )
