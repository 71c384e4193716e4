"""The commands, as a user runs them."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import mujoco
import numpy as np
import pytest
import trimesh

from tests.samples import squat_bvh

EXAMPLE = Path(__file__).parents[1] / "examples" / "room"


def scenemime(*arguments, succeeds=True):
    command = [Path(sys.executable).with_name("scenemime"), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode == 0) == succeeds, result.stderr
    assert "Traceback" not in result.stderr
    return result


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("example") / "room"
    result = scenemime("run", EXAMPLE, "-o", workspace)
    assert result.stdout.splitlines()[-1] == f"report: {workspace / 'report.html'}"
    return workspace


def world_error(workspace):
    truth, motion = np.load(EXAMPLE / "truth/sit.npz"), np.load(workspace / "takes/sit/motion.npz")
    cameras = np.load(workspace / "scene/cameras.npz")
    ours, true = cameras["cam_to_world"][:, :3, 3], truth["scan_cams"][cameras["frames"], :3, 3]
    to_room = trimesh.registration.procrustes(ours, true, reflection=False, scale=False)[0]
    limbs, frames = [1, 2, 4, 5, 7, 8, 16, 17, 18, 19, 20, 21], np.rint(motion["times"] * 30).astype(int)
    joints = motion["joints"][:, limbs] @ to_room[:3, :3].T + to_room[:3, 3]
    return np.linalg.norm(joints - truth["joints"][frames][:, limbs], axis=-1).mean()


def test_the_example_gives_the_true_motion(example):
    truth = np.load(EXAMPLE / "truth/sit.npz")
    assert world_error(example) < 0.03
    assert np.load(example / "takes/sit/cameras/b.npz")["offset_s"] == pytest.approx(truth["offset_s"], abs=0.01)


def test_the_example_gives_a_controller_that_completes_it(example):
    metrics = json.loads(scenemime("eval", example / "policy", example, "--json").stdout)
    assert (metrics["success"], metrics["clips"]) == (1, 2)
    assert metrics["mpjpe_global_mm"] < 78
    assert mujoco.MjModel.from_xml_path(str(example / "scene/collision.xml")).ngeom > 10


def test_the_report_stands_alone(example):
    page = (example / "report.html").read_text()
    assert page.count('"video": ') == 2
    assert "completes 2 of 2 clips" in page
    assert not re.search(r"https?://", page)
    assert len(page) < 10e6


def test_a_second_run_redoes_nothing(example):
    stages = scenemime("run", EXAMPLE, "-o", example).stderr.splitlines()
    assert len(stages) == 9
    assert all(line.endswith("up to date") for line in stages)


def test_a_plain_video_serves_as_the_second_phone(example, tmp_path):
    capture, workspace = shutil.copytree(EXAMPLE, tmp_path / "capture"), shutil.copytree(example, tmp_path / "out")
    with zipfile.ZipFile(capture / "takes/sit/b.zip") as recording:
        video = next(name for name in recording.namelist() if name.endswith("rgb.mp4"))
        (capture / "takes/sit/b.MOV").write_bytes(recording.read(video))
    (capture / "takes/sit/b.zip").unlink()
    assert "mesh: up to date" in scenemime("run", capture, "-o", workspace, "--until", "motion").stderr
    assert world_error(workspace) < 0.03


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:100_000]), r"b\.zip: the archive is truncated"),
        (lambda file: file.write_bytes(b""), r"b\.zip: the file is empty"),
    ],
)
def test_a_bad_recording_is_refused_before_any_work(tmp_path, damage, cause):
    capture = shutil.copytree(EXAMPLE, tmp_path / "capture")
    damage(capture / "takes/sit/b.zip")
    result = scenemime("run", capture, "-o", tmp_path / "out", succeeds=False)
    assert re.fullmatch(f"Error: .*{cause}.*\n", result.stderr)
    assert not (tmp_path / "out").exists()


def test_motion_capture_is_imported_into_a_mesh_trained_and_reported(tmp_path):
    name = "<i>squat & 'more'"
    (tmp_path / f"{name}.bvh").write_text(squat_bvh())
    trimesh.creation.box(bounds=[(0.6, -0.3, 0), (1.2, 0.3, 0.5)]).export(tmp_path / "box.ply")
    workspace, policy = tmp_path / "workspace", tmp_path / "policy"
    scenemime("import", tmp_path / f"{name}.bvh", "-o", workspace, "--scene", tmp_path / "box.ply")
    scenemime("train", workspace, "-o", policy, "--recipe", "full", "--minutes", 0.03)
    assert set(json.loads((policy / "routing.json").read_text()).items()) < {
        (f"{name}-0", "imitation"),
        (f"{name}-0", "interaction"),
    }
    assert "Global MPJPE" in scenemime("eval", policy / "phases/interaction", workspace).stdout
    ablate = "ablate", policy, workspace, "--test", workspace, "-o", tmp_path / "ablations", "--minutes", 0.005
    rows = scenemime(*ablate, "--only", "no-ppo", "--seeds", 2).stdout.splitlines()
    assert (len(rows), rows[1].split()[:2], rows[1].count("+-")) == (2, ["no-ppo", "2"], 5)
    scenemime("report", workspace, "--policy", policy)
    assert "&lt;i&gt;squat &amp;" in (workspace / "report.html").read_text()


def test_one_bad_file_imports_nothing(tmp_path):
    (tmp_path / "good.bvh").write_text(squat_bvh())
    (tmp_path / "bad.bvh").write_bytes(b"\x89PNG")
    result = scenemime("import", tmp_path / "good.bvh", tmp_path / "bad.bvh", "-o", tmp_path / "out", succeeds=False)
    assert "bad.bvh: not a BVH file" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "{}", "-o", "{}/policy"], "no takes with a motion"),
        (["train", "{}", "-o", "{}/policy", "--minutes", "nan"], "minutes must be"),
        (["eval", "{}", "{}"], "not a policy"),
        (["scene", "{}/missing", "-o", "{}/out"], "missing: no such file"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, arguments, cause):
    result = scenemime(*(argument.format(tmp_path) for argument in arguments), succeeds=False)
    assert cause in result.stderr.splitlines()[-1]
    assert result.stdout == ""


def test_help_loads_no_heavy_library():
    check = "import sys, scenemime.cli.main; print({'numpy', 'torch', 'fastapi', 'grpc'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


def test_doctor_finds_everything():
    assert re.search(r"MuJoCo +4\.", scenemime("doctor").stdout)
