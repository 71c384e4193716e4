"""Against the real G1's model, Kimodo's motions and Unitree's own policy."""

import re
import runpy
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from scenemime.errors import InputError, SetupError
from scenemime.export import export
from scenemime.imports import import_motions
from scenemime.motion.importing import ImportSettings
from scenemime.sim.robot import load_robot
from scenemime.tasks import senses
from scenemime.tasks.robots import library_of
from scenemime.tasks.takes import load_takes
from scenemime.workspace import Workspace
from tests.robot.toy import save_random_policy
from tests.samples import squat

ISAAC_ORDER = "0 6 12 1 7 13 2 8 14 3 9 15 22 4 10 16 23 5 11 17 24 18 25 19 26 20 27 21 28"


def test_unitrees_policy_finishes_its_five_clips_in_our_simulator(g1, data, tmp_path):
    import_motions(sorted(data.glob("g1/g1_csv_kimodo/*.csv")), tmp_path)
    library, session = (
        library_of(load_takes([tmp_path], g1)),
        onnxruntime.InferenceSession(data / "g1/g1_policy_unitree/policy.onnx"),
    )
    settings = (data / "g1/g1_policy_unitree/deploy.yaml").read_text()
    default, scale = (
        np.array(re.search(rf"{key}: \[(.*?)\]", settings, re.S)[1].split(","), float) for key in ("offset", "scale")
    )
    reference, task, actions, errors = library.reference, library.task([1] * 5), np.zeros((5, 29)), []
    library.__dict__["targets"] = lambda takes, frames, qpos, qvel, actions: default + scale * actions
    for take in range(5):
        task.assign(take, take)
    task.place(np.arange(5), np.zeros(5, int))
    for _ in range(max(take.frames for take in library.takes)):
        frames, state = task.frames, task.simulator
        seen = senses.measure(reference.links, frames, g1.anchor, state.qpos, state.qvel, task.links)
        command = np.c_[reference.qpos[frames, 7:], reference.qvel[frames, 6:]]
        rows = np.float32(np.c_[command, seen[:, 3:9], seen[:, 12:15], seen[:, 15:44] - default, seen[:, 44:], actions])
        task.step(actions := np.vstack([session.run(None, {"obs": row[None]})[0] for row in rows]))
        miss = (task.links - reference.links[task.frames])[:, :-1, :3]
        errors.append(np.linalg.norm(miss - miss[:, :1], axis=-1).mean(1))
        assert np.abs(miss[:, 0, 2]).max() < 0.25
    assert np.mean(errors, 0).max() < 0.09


def test_a_csv_comes_out_as_it_went_in_whatever_its_dialect(g1, data, tmp_path):
    source = data / "g1/g1_csv_kimodo/output_walk.csv"
    wanted = np.loadtxt(source, delimiter=",")[:, np.r_[:3, 4:7, 3, 7:36]]
    (tmp_path / "Excel.CSV").write_text(
        "\ufeff" + source.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n\r\n")
    )
    import_motions([source, tmp_path / "Excel.CSV"], tmp_path / "first")
    import_motions(export(tmp_path / "first", "g1-csv", tmp_path / "out"), tmp_path / "second")
    for file in export(tmp_path / "second", "g1-csv", tmp_path / "again"):
        np.testing.assert_allclose(np.loadtxt(file, delimiter=","), wanted, atol=1e-5)
    squat().save(Workspace(tmp_path / "second").take("Excel").motion)
    assert len(load_takes([tmp_path / "second"], g1)[0].poses) == 101


def test_a_csv_that_is_wrong_or_could_mean_two_things_is_refused(g1, tmp_path):
    row = "0,0,0.79,0,0,0,1" + ",0" * 29 + "\n"
    for text, cause in [
        (9 * row, "--quaternion"),
        ("x,y,z\n" + 9 * row, "line 1 is not numbers"),
        (9 * row + row[:20], "line 10 has 9 values"),
        (9 * row.replace("0.79", "nan"), "finite"),
        (9 * row.replace(",1,", ",3,"), "unit quaternion"),
        ("", "four rows"),
    ]:
        (tmp_path / "a.csv").write_text(text)
        with pytest.raises(InputError, match=cause):
            import_motions([tmp_path / "a.csv"], tmp_path / "room")
    (tmp_path / "a.csv").write_text(9 * row)
    assert import_motions([tmp_path / "a.csv"], tmp_path / "room", settings=ImportSettings(quaternion="xyzw")) == ["a"]


def test_the_two_npz_files_differ_by_isaac_labs_order_and_the_onnx_runs_in_plain_mujoco(g1, data, tmp_path):
    room = Workspace(tmp_path / "room")
    squat(1.0, 0.3).save(room.take("squat").motion)
    save_random_policy(room, g1)
    mjlab = np.load(*export(room.root, "mjlab", tmp_path / "mjlab"))
    arrays, policy = export(room.root, "beyondmimic", tmp_path / "isaac", policy=room.policy)
    isaac, order = np.load(arrays), np.array(ISAAC_ORDER.split(), int)
    assert (mjlab["fps"].tolist(), mjlab["body_quat_w"].shape) == ([50], (51, 30, 4))
    np.testing.assert_allclose(isaac["joint_pos"], mjlab["joint_pos"][:, order], atol=1e-4)
    np.testing.assert_allclose(isaac["body_pos_w"], mjlab["body_pos_w"][:, np.r_[0, order + 1]], atol=1e-4)
    np.testing.assert_allclose(np.gradient(mjlab["body_pos_w"], axis=0) * 50, mjlab["body_lin_vel_w"], atol=0.02)
    assert onnxruntime.InferenceSession(policy).get_inputs()[0].shape == [1, 160]
    play = runpy.run_path(Path(__file__).parents[2] / "examples/robot/play_onnx.py")["play"]
    result = play(str(policy), str(data / "g1/g1_model_mjlab/g1.xml"))
    assert result["success"] and result["mpjpe_global_mm"] < 100


def test_the_model_comes_from_a_menagerie_checkout_or_the_message_says_how_to_name_it(data, tmp_path, monkeypatch):
    monkeypatch.delenv("SCENEMIME_G1_MODEL", raising=False)
    monkeypatch.setenv("MENAGERIE_ROOT", str(tmp_path))
    with pytest.raises(SetupError, match="SCENEMIME_G1_MODEL"):
        load_robot("g1")
    (tmp_path / "unitree_g1").mkdir()
    (tmp_path / "unitree_g1/g1_mjlab.xml").write_bytes((data / "g1/g1_model_mjlab/g1.xml").read_bytes())
    assert load_robot("g1").model.body_mass.sum() == pytest.approx(33.34, abs=0.01)
