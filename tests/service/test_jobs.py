import io
import json
import subprocess
import zipfile

import numpy as np
import pytest
import trimesh

from tests.samples import squat_bvh
from tests.service.conftest import GPS
from tests.service.harness import SCENEMIME, environment


@pytest.fixture(scope="module")
def imported(service, squat):
    return service.succeeded(service.submit(motions={"sq uat%ü": squat}, until="motion"))["id"]


def test_an_idempotency_key_makes_one_job(service, squat):
    def submit(take):
        spec = {"motions": {take: squat}, "until": "motion"}
        return service.http.post("/v1/jobs", json=spec, headers={"Idempotency-Key": "k"})

    assert submit("a").json()["id"] == submit("a").json()["id"]
    assert submit("b").status_code == 409


def test_events_follow_a_job_to_its_end_and_pages_list_each_job_once(service, squat):
    jobs = [service.submit(motions={"a": squat}, until="motion") for _ in range(3)]
    lines = service.http.get(f"/v1/jobs/{jobs[-1]}/events").text.splitlines()
    states = [json.loads(line[5:])["state"] for line in lines if line.startswith("data:")]
    assert states[-1] == "succeeded" and set(states[:-1]) <= {"queued", "running"}
    listed, query = [], {"limit": 2}
    while query.get("before", True):
        page = service.http.get("/v1/jobs", params=query).json()
        listed, query["before"] = listed + [job["id"] for job in page["items"]], page["next"]
    assert listed[:3] == jobs[::-1] and len(set(listed)) == len(listed)
    assert 'scenemime_workers{queue="train"}' in service.http.get("/metrics").text


def test_downloads_have_ranges_and_stay_in_the_workspace(service, imported):
    url = f"/v1/jobs/{imported}/files/takes/sq%20uat%25ü/motion.npz"
    whole = service.http.get(url)
    assert np.load(io.BytesIO(whole.content))["joints"].shape == (31, 24, 3)
    part = service.http.get(url, headers={"Range": "bytes=10-19", "If-Range": whole.headers["ETag"]})
    assert (part.status_code, part.content) == (206, whole.content[10:20])
    assert service.http.get(url, headers={"Range": "bytes=10-19", "If-Range": '"older"'}).content == whole.content
    assert service.http.get(url, headers={"Range": "bytes=99999999-"}).status_code == 416
    for path in ("..%2F..%2F..%2Ftoken", f"%2F{service.data}/token", "takes", "%00", "x" * 300):
        assert service.http.get(f"/v1/jobs/{imported}/files/{path}").status_code == 404


def test_a_job_names_what_is_wrong_with_it(service, squat, imported):
    for spec, cause in [
        ({"scan": squat, "until": "scene"}, "is a motion, and is given as a recording"),
        ({"motions": {"a": "0" * 32}}, "there is no upload"),
        ({"motions": {"../a": squat}}, "should match"),
        ({"workspaces": [squat]}, "not a job that has succeeded"),
        ({"workspaces": [imported], "style": 0.5}, "belong to the full recipe"),
    ]:
        reply = service.http.post("/v1/jobs", json=spec)
        assert reply.status_code == 422 and cause in reply.json()["detail"]


def test_motions_rest_on_an_uploaded_mesh_and_their_job_can_be_deleted(service):
    step = trimesh.creation.box(bounds=[[-0.6, -0.6, 0], [0.6, 0.6, 0.05]])
    mesh = service.post("/v1/meshes?name=step.ply", content=step.export(file_type="ply"))
    motion = service.post("/v1/motions?name=cut.bvh", content=squat_bvh(1)[:-50])
    job = service.succeeded(service.submit(motions={"a": motion}, mesh=mesh, until="motion"))
    assert [task["name"] for task in job["tasks"]] == ["mesh", "collision", "a/import"]
    assert any(warning.startswith(f"uploads/{motion}/cut.bvh: the last 1") for warning in job["warnings"])
    assert b"<mujoco" in service.file(job["id"], "scene/collision.xml")
    assert service.http.delete(f"/v1/jobs/{job['id']}").status_code == 204
    assert service.http.get(f"/v1/jobs/{job['id']}").status_code == 404
    assert not (service.data / "files" / "jobs" / job["id"]).exists()


def test_a_scan_is_reconstructed_once_and_its_position_goes_nowhere(service, small_scan):
    scan = service.post("/v1/recordings", content=small_scan)
    first, second = (service.succeeded(service.submit(scan=scan, until="scene"))["id"] for _ in range(2))
    assert service.file(first, "scene/mesh.ply") == service.file(second, "scene/mesh.ply")
    assert [task["message"] for task in service.job(second)["tasks"]][:3] == ["up to date"] * 3
    written = [service.log.read_bytes(), json.dumps(service.job(first)).encode()]
    for file in service.http.get(f"/v1/jobs/{first}/files").json():
        written.append(content := service.file(first, file["path"]))
        if file["path"].endswith(".npz"):
            with zipfile.ZipFile(io.BytesIO(content)) as arrays:
                written += map(arrays.read, arrays.namelist())
    for number in GPS:
        assert small_scan.count(number.encode()) == 2
        assert not any(
            form in content for form in (number.encode(), np.float64(number).tobytes()) for content in written
        )


def test_up_refuses_a_folder_or_port_that_is_in_use(service, tmp_path):
    port = service.url.rpartition(":")[2]
    for data, cause in ((service.data, "another scenemime"), (tmp_path, f"cannot listen on 127.0.0.1, port {port}")):
        command = [SCENEMIME, "up", "--port", port, "--data", data]
        result = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=120)
        assert result.returncode == 1 and cause in result.stderr and result.stderr.count("\n") == 1
