"""The stages on the example capture, as the pipeline calls them."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from torch.utils.data import DataLoader

from scenemime.body.skeleton import JOINT
from scenemime.errors import InputError
from scenemime.export.dataset import write_dataset
from scenemime.export.dataset_reader import ClipDataset
from scenemime.mocap.backdrop import reconstruct_backdrop
from scenemime.mocap.cameras import Cameras
from scenemime.mocap.contacts import FEET
from scenemime.mocap.evidence import Evidence
from scenemime.mocap.score import Reference, mean_distance, score_take
from scenemime.mocap.stages import CalibrationSettings, FitSettings, calibrate_take, fit_take
from scenemime.motion.motion import Motion
from scenemime.perception.detections import TORSO
from scenemime.perception.stages import PerceptionSettings, perceive
from scenemime.progress import silent
from scenemime.recordings.cameras import project, transform_points
from scenemime.rotations import unit
from scenemime.scene.anchors import Anchors
from scenemime.scene.mesh import Mesh
from scenemime.scene.stages import SceneSettings, build_anchors, reconstruct_scene
from scenemime.storage import load_json
from scenemime.workspace import ScenePaths, TakePaths, Workspace

EXAMPLE = Path(__file__).parents[2] / "examples" / "room"
PHONES = {name: EXAMPLE / "takes" / "sit" / f"{name}.zip" for name in "ba"}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("room"))
    scene, take = workspace.scene, workspace.take("sit")
    reconstruct_scene(EXAMPLE / "scan.zip", scene, SceneSettings())
    build_anchors(EXAMPLE / "scan.zip", scene, SceneSettings())
    for name, recording in PHONES.items():
        perceive(recording, take.perception(name), PerceptionSettings())
    calibrate_take(PHONES, scene, take, CalibrationSettings())
    fit_take(PHONES, scene, take, FitSettings())
    return workspace


@pytest.fixture
def take(workspace, tmp_path):
    """A copy that a test may overwrite."""
    return TakePaths(Path(shutil.copytree(workspace.take("sit").root, tmp_path / "sit")))


def test_motion_cameras_and_sync_are_near_the_truth(workspace, take):
    reference = Reference.load(EXAMPLE / "truth" / "sit.npz", workspace)
    result, truth = score_take(take, reference), np.load(reference.path)
    assert result["world_error_mm"] < 20
    assert result["frames"] > 180
    for name, offset in (("a", 0), ("b", truth["offset_s"])):
        cameras = Cameras.load(take.cameras(name))
        centres = transform_points(reference.to_reference, cameras.cam_to_world[:, :3, 3])
        assert mean_distance(centres, truth[f"cam_{name}"][cameras.frames, :3, 3]) < 10
        assert cameras.offset_s == pytest.approx(offset, abs=0.005)


def test_the_person_walks_on_the_floor_and_ends_on_the_seat(take):
    motion, quality = Motion.load(take.motion), load_json(take.quality)
    assert motion.contacts[:, FEET].any(1).mean() > 0.95
    assert not motion.contacts[:60, JOINT["pelvis"]].any()
    assert motion.contacts[-15:, JOINT["pelvis"]].all()
    assert quality["verdict"] == "good"
    assert quality["foot_slide_mm"] < 1
    assert quality["penetration_mm"] < 10


def test_a_take_can_be_trimmed(workspace, take):
    whole = Motion.load(take.motion)
    fit_take(PHONES, workspace.scene, take, FitSettings(start_s=2, end_s=3.5))
    part = Motion.load(take.motion)
    assert (part.times[0], part.times[-1]) == pytest.approx((2, 3.5))
    assert mean_distance(part.joints, whole.joints[np.abs(whole.times - 2.75) < 0.76]) < 15
    with pytest.raises(InputError, match="under 1 s of the chosen time range"):
        fit_take(PHONES, workspace.scene, take, FitSettings(start_s=30))
    assert len(Motion.load(take.motion)) == len(part)


def test_one_phone_alone_is_near_the_truth_and_says_that_it_is_less_certain(workspace, take):
    calibrate_take({"a": PHONES["a"]}, workspace.scene, take, CalibrationSettings(keyframe_s=2))
    fit_take({"a": PHONES["a"]}, workspace.scene, take, FitSettings(start_s=3))
    assert score_take(take, Reference.load(EXAMPLE / "truth" / "sit.npz", workspace))["world_error_mm"] < 50
    assert load_json(take.quality)["notes"][0].startswith("One phone")
    assert take.phones() == ["a"]


def test_a_takes_background_gives_the_floor_and_no_trace_of_the_person(workspace, tmp_path):
    scene, settings = ScenePaths(tmp_path), SceneSettings(voxel=0.04, close_drift=False)
    reconstruct_backdrop(PHONES, workspace.take("sit"), scene, settings, False, silent)
    own, placed = np.load(scene.cameras)["cam_to_world"], Cameras.load(workspace.take("sit").cameras("a")).cam_to_world
    assert np.abs(own[:, 2, 3] - placed[:, 2, 3]).max() < 0.04
    vertices = transform_points(placed[100] @ np.linalg.inv(own[100]), Mesh.load(scene.mesh).vertices)
    heads = Motion.load(workspace.take("sit").motion).joints[::10, JOINT["head"]]
    assert np.linalg.norm(vertices[:, None] - heads, axis=2).min() > 0.25


@pytest.fixture
def short(workspace, tmp_path):
    """A copy of the workspace with three frames of its motion."""
    copy = Workspace(Path(shutil.copytree(workspace.root, tmp_path / "copy")))
    take, frames = copy.take("sit"), slice(60, 63)
    Motion.load(take.motion)[frames].save(take.motion)
    whole = Evidence.load(take.keypoints)
    Evidence(whole.keypoints[frames], whole.keypoints_seen[:, frames], whole.sights[:, frames]).save(take.keypoints)
    take.note_sources(EXAMPLE, PHONES)
    return copy


@pytest.mark.parametrize("turns", range(4))
def test_a_data_sets_pictures_depth_masks_cameras_and_bodies_agree(short, tmp_path, monkeypatch, turns):
    monkeypatch.setattr("scenemime.export.dataset_views.quarter_turns", lambda up: turns)
    mesh, parameters = write_dataset(short, tmp_path / "set", silent)
    assert (mesh.name, np.load(parameters)["body_pose"].shape) == ("mesh_raw.ply", (3, 23, 3, 3))
    assert Image.open(tmp_path / "set/sit/v2/images/v2_0002.jpg").size == (960, 720)[:: -1 if turns % 2 else 1]
    clips = ClipDataset(tmp_path / "set", length=2, stride=1, size=(320, 300))
    batch = {name: values.numpy() for name, values in next(iter(DataLoader(clips, batch_size=9))).items()}
    assert batch["images"].shape == (4, 2, 3, 300, 320)
    for clip in range(4):
        frame = {name: values[clip, 1] for name, values in batch.items()}
        points = (frame["keypoints3d"] - frame["T"]) @ frame["R"]
        assert np.median(np.linalg.norm(project(points, frame["K"]) - frame["keypoints2d"], axis=1)) < 3
        x, y = np.rint(project(points, frame["K"])[TORSO].mean(0)).astype(int)
        assert frame["masks"][y, x]
        assert frame["bbox_xyxy"][0] < x < frame["bbox_xyxy"][2]
        assert 0 < points[TORSO, 2].mean() - frame["depths"][y, x] < 0.3
        smpl, own = (
            unit(np.diff(frame[name][[[1, 4, 7], [17, 19, 21]], :], axis=1)) for name in ("smpl_joints", "joints")
        )
        np.testing.assert_allclose(smpl, own, atol=0.02)
        np.testing.assert_allclose(frame["smpl_joints"][1:3, :2].mean(0), frame["joints"][1:3, :2].mean(0), atol=0.01)


def test_a_data_set_is_refused_once_a_recording_has_moved(short, tmp_path):
    short.take("sit").note_sources(tmp_path, {"a": tmp_path / "gone", "b": tmp_path / "gone"})
    with pytest.raises(InputError, match="phone a is no longer where it was"):
        write_dataset(short, tmp_path / "set", silent)
    assert not (tmp_path / "set").exists()


def test_a_take_of_another_room_is_refused(workspace, take, tmp_path):
    scene, anchors = ScenePaths(tmp_path / "scene"), Anchors.load(workspace.scene.anchors)
    Anchors(np.random.default_rng(0).permutation(anchors.points[::20]), anchors.descriptors[::20]).save(scene.anchors)
    shutil.copy(workspace.scene.mesh, scene.mesh)
    with pytest.raises(InputError, match=r"a\.zip: only 0 of \d+ frames match the scan"):
        calibrate_take(PHONES, scene, take, CalibrationSettings(keyframe_s=3))


@pytest.mark.parametrize(
    ("phones", "offsets", "cause"), [("", {}, "it has 0 recordings"), ("ab", {"c": 1.0}, "an offset is given for c")]
)
def test_wrong_phones_are_refused(tmp_path, phones, offsets, cause):
    with pytest.raises(InputError, match=cause):
        recordings = {name: PHONES[name] for name in phones}
        calibrate_take(recordings, ScenePaths(tmp_path), TakePaths(tmp_path), CalibrationSettings(offsets=offsets))


def test_a_take_with_nobody_in_it_is_refused(tmp_path):
    with zipfile.ZipFile(PHONES["a"]) as archive:
        archive.extract("camera_matrix.csv", tmp_path / "empty")
        (tmp_path / "empty" / "odometry.csv").write_bytes(b"".join(archive.read("odometry.csv").splitlines(True)[:41]))
    with av.open(str(tmp_path / "empty" / "rgb.mp4"), "w") as video:
        stream = video.add_stream("mpeg4", rate=30, width=960, height=720)
        for frame in [*[av.VideoFrame.from_ndarray(np.full((720, 960, 3), 90, np.uint8)) for _ in range(40)], None]:
            video.mux(stream.encode(frame))
    with pytest.raises(InputError, match="empty: nobody is in view"):
        perceive(tmp_path / "empty", tmp_path / "a.npz", PerceptionSettings())
    assert not (tmp_path / "a.npz").exists()


def test_the_stage_modules_import_nothing_heavy():
    code = "import sys, scenemime.mocap.stages, scenemime.perception.stages; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"cv2", "scipy", "ai_edge_litert", "pycolmap", "open3d", "torch"} & set(loaded)
