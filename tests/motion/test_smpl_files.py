"""AMASS files and ComplexMimic's data sets, made here as their authors make them."""

import json

import joblib
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from scenemime.body.skeleton import PARENTS
from scenemime.errors import InputError
from scenemime.imports import import_motions
from scenemime.motion.importing import ImportSettings, read_landmarks, read_sources
from scenemime.scene.mesh import Mesh
from scenemime.tasks.takes import load_takes
from tests.export.readers import PHC_NAMES, SMPL_NAMES

STANDING = Rotation.from_euler("x", 90, degrees=True)


def amass(fps=30, seconds=1.0, y_up=False):
    """A person at (1, 2) who faces -y, and lowers the left arm by 1 rad."""
    poses, trans = np.zeros((int(fps * seconds) + 1, 52, 3)), np.array([1.0018, 2.2233, 0.9118])
    poses[:, 0], poses[:, 16, 2] = STANDING.as_rotvec(), -np.linspace(0, 1, len(poses))
    if y_up:
        poses[:, 0], trans = 0, np.array([1.0018, 1.1633, -2.0282])
    return {"poses": poses.reshape(-1, 156), "trans": np.tile(trans, (len(poses), 1)), "mocap_framerate": fps}


def landmarks_of(tmp_path, arrays, **settings):
    np.savez(tmp_path / "a.npz", **arrays)
    return read_landmarks(tmp_path / "a.npz", ImportSettings(**settings))


def clip(upright=True):
    file = amass()
    poses = np.c_[file["poses"][:, :66], np.zeros((31, 6))]
    world = [Rotation.from_rotvec(poses[:, :3])]
    for joint, parent in enumerate(PARENTS[1:], 1):
        world.append(world[parent] * Rotation.from_rotvec(poses[:, 3 * joint : 3 * joint + 3]))
    rest = Rotation.from_quat([0.5, 0.5, 0.5, 0.5]).inv() if upright else Rotation.identity()
    quaternions = np.stack([(world[SMPL_NAMES.index(name)] * rest).as_quat() for name in PHC_NAMES], 1)
    return {"pose_quat_global": quaternions, "root_trans_offset": np.tile([1, 2, 0.94], (31, 1)), "pose_aa": poses}


@pytest.mark.parametrize("arrays", [amass(), amass(120), amass(59.94, 1.02), amass(y_up=True)])
def test_amass_is_read_at_any_rate_and_either_way_up(arrays, tmp_path):
    source = landmarks_of(tmp_path, arrays | {"markers": np.array([{}])})
    np.testing.assert_allclose(source.positions["pelvis"], [[1, 2, 0.94]] * 31, atol=1e-6)
    arm = source.positions["left_elbow"] - source.positions["left_shoulder"]
    np.testing.assert_allclose(arm[[0, -1]], [[0.260, 0.028, -0.013], [0.129, 0.028, -0.225]], atol=0.005)


def test_the_smpl_x_dialect_is_read_on_its_own_rest_pose(tmp_path):
    file = amass()
    parts = {"root_orient": file["poses"][:, :3], "pose_body": file["poses"][:, 3:66]}
    for poses in (parts, {"poses": np.pad(file["poses"], ((0, 0), (0, 9)))}):
        source = landmarks_of(tmp_path, poses | {"trans": file["trans"], "mocap_frame_rate": 30.0})
        np.testing.assert_allclose(source.positions["pelvis"][0], [1.005, 1.872, 0.924], atol=1e-3)
        assert (source.positions["left_elbow"] - source.positions["left_shoulder"])[0, 2] == pytest.approx(-0.0722)


def test_a_y_up_file_that_cannot_be_told_gets_a_warning(tmp_path, caplog):
    landmarks_of(tmp_path, amass(y_up=True) | {"trans": np.zeros((31, 3))})
    assert "--up y" in caplog.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"poses": None}, "neither poses nor pose_body"),
        ({"trans": None}, "trans is missing"),
        ({"mocap_framerate": None}, "mocap_framerate is missing"),
        ({"mocap_framerate": 2000}, "shorter than a tenth"),
        ({"poses": np.zeros((31, 63))}, "63 values a frame"),
        ({"poses": np.zeros((30, 156))}, r"not \(31, 156\)"),
        ({"trans": np.full((31, 3), np.nan)}, "not a finite number"),
        ({"poses": np.array([{}])}, "poses cannot be read"),
    ],
)
def test_a_bad_npz_is_refused_by_name_and_cause(change, cause, tmp_path):
    with pytest.raises(InputError, match=f"a.npz: .*{cause}"):
        landmarks_of(tmp_path, {key: value for key, value in (amass() | change).items() if value is not None})


@pytest.mark.parametrize(("name", "cause"), [("a.pkl", "only by `scenemime import`"), ("a.npz", "not an npz")])
def test_what_reads_uploads_opens_no_pickle(name, cause, tmp_path):
    joblib.dump({"a": clip()}, tmp_path / name)
    with pytest.raises(InputError, match=cause):
        read_landmarks(tmp_path / name, ImportSettings())


@pytest.mark.parametrize("upright", [True, False])
def test_a_clip_is_the_motion_of_the_npz_that_it_was_made_from(upright, tmp_path):
    joblib.dump({"a": clip(upright)}, tmp_path / "a.pkl")
    (source,) = read_sources(tmp_path / "a.pkl", ImportSettings())
    got, wanted = source.landmarks(), landmarks_of(tmp_path, amass())
    for name, place in wanted.positions.items():
        np.testing.assert_allclose(got.positions[name], place, atol=1e-6)


@pytest.fixture
def packed(tmp_path):
    """As ComplexMimic's README lays TRUMANS out."""
    folder = tmp_path / "TRUMANS"
    for scene, part, height in (("hall", "a", 0.2), ("hall", "b", 0.3), ("den", "den", 0.25)):
        (folder / "trumans_scene_mesh" / scene).mkdir(parents=True, exist_ok=True)
        box = trimesh.creation.box(bounds=[(1.5, 2 + height, 0.1), (1.6, 2.1 + height, height)])
        box.export(folder / "trumans_scene_mesh" / scene / f"{part}.obj")
    joblib.dump({name: clip() for name in "abcd"}, folder / "trumans_motion_inference.pkl", compress=True)
    mapping = {"a": "hall", "b": {"scene_id": "den", "density_level": "L0"}, "c": "hall", "gone": "attic"}
    (folder / "trumans_inference.json").write_text(json.dumps(mapping))
    return folder / "trumans_motion_inference.pkl"


def test_a_data_set_becomes_a_workspace_per_scene(packed, tmp_path, caplog):
    for _ in range(2):
        assert import_motions([packed], tmp_path / "out") == ["hall/a", "den/b", "hall/c"]
    assert "1 of its clips are not in" in caplog.text
    takes = [(t.name, t.kind, len(t.motion), round(t.ground.heights.max(), 2)) for t in load_takes([tmp_path / "out"])]
    assert takes == [("b", "L0", 31, 0.25), ("a", "unlabelled", 31, 0.3), ("c", "unlabelled", 31, 0.3)]
    assert Mesh.load(tmp_path / "out/hall/scene/mesh.ply").vertices[:, 2].min() == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        (None, "name it with --mapping"),
        ("{", "not JSON"),
        ('{"z": "hall"}', "lists none of the clips"),
        ('{"a": "attic"}', "no folder of the scene attic"),
        ('{"a": "../TRUMANS"}', "can be a folder's name"),
    ],
)
def test_a_data_set_with_a_bad_mapping_imports_nothing(mapping, cause, packed, tmp_path):
    file = packed.with_name("trumans_inference.json")
    file.write_text(mapping) if mapping else file.unlink()
    with pytest.raises(InputError, match=cause):
        import_motions([packed], tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("clips", "cause"),
    [
        ([1], "dict of clips"),
        ({"a": clip(), "b": {"pose_aa": 1}}, "clip 'b': pose_quat_global is missing"),
        ({"a": clip() | {"pose_quat_global": np.zeros((31, 24, 4))}}, "length is not 1"),
        ({"../a": clip()}, "hidden, unusable or given twice"),
    ],
)
def test_a_bad_clip_imports_nothing(clips, cause, tmp_path):
    joblib.dump(clips, tmp_path / "a.pkl")
    with pytest.raises(InputError, match=cause):
        import_motions([tmp_path / "a.pkl"], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_workspace_keeps_its_scene(packed, tmp_path):
    for scene in ("den", "hall"):
        (tmp_path / f"{scene}.json").write_text(json.dumps({"a": scene}))
    assert import_motions([packed], tmp_path / "out", settings=ImportSettings(mapping=tmp_path / "den.json")) == ["a"]
    with pytest.raises(InputError, match="its scene is not"):
        import_motions([packed], tmp_path / "out", settings=ImportSettings(mapping=tmp_path / "hall.json"))
    with pytest.raises(InputError, match="a workspace has one scene"):
        import_motions([packed], tmp_path / "out")
