from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from scenemime.cli.finetune import finetune as command
from scenemime.errors import InputError
from scenemime.mocap.evidence import Evidence
from scenemime.mocap.fit import fit_body
from scenemime.mocap.lifter import finetune as tuning
from scenemime.mocap.lifter import virtual
from scenemime.mocap.lifter.network import WEIGHTS, load_lifter
from scenemime.mocap.lifter.sight import Sight
from scenemime.mocap.people import common_people
from scenemime.mocap.quality import judge
from scenemime.mocap.room import Room
from scenemime.mocap.score import mean_distance, world_error
from scenemime.perception.detections import LIMBS, both_sides
from scenemime.rotations import Z, about
from scenemime.workspace import Workspace
from tests.mocap.synthetic import CAMERAS, dance, figure, film, joints_of, together

TIMES = np.arange(60) / 30
FLOOR = Room(np.array([[9.0, 9, 1]]), Z[None])


def keypoints_of(pose):
    return figure().posed(pose).place(figure().keypoints)


def test_the_lifter_is_small_and_beats_depth_alone_on_a_virtual_phone():
    assert WEIGHTS.stat().st_size < 5e6
    motions = np.array([keypoints_of(dance(TIMES, seed, liveliness=0.6)) for seed in range(8)], np.float32)
    sights, truth = virtual.film(motions, np.random.default_rng(0))
    lifted = np.array([load_lifter().lift(sights[k])[0] for k in range(len(truth))])
    by_depth = sights.origins[:, :, None] + sights.rays * (sights.ranges[..., None] + 0.06)
    deep = np.isfinite(by_depth).all((1, 2, 3))
    errors = [mean_distance(points[deep][:, :, LIMBS], truth[deep][:, :, LIMBS]) for points in (lifted, by_depth)]
    assert errors[0] < 0.6 * errors[1]


@settings(max_examples=5)
@given(st.floats(-np.pi, np.pi), st.floats(-50, 50))
def test_lifting_does_not_depend_on_where_in_the_room_it_happens(yaw, shift):
    sight, turn = Sight.of(film(dance(TIMES[:20]), TIMES[:20], 0.3)), about(Z, yaw).T
    moved = replace(
        sight, origins=sight.origins @ turn + shift, centres=sight.centres @ turn + shift, rays=sight.rays @ turn
    )
    np.testing.assert_allclose(load_lifter().lift(moved)[0], load_lifter().lift(sight)[0] @ turn + shift, atol=1e-3)


def test_one_view_gives_the_motion_and_says_when_an_arm_was_out_of_sight():
    view = film(dance(TIMES, liveliness=0.6), TIMES, 0.3, 0.01)
    view.confidence[25:, both_sides("elbow", "wrist", "index", "pinky")[::2]] = 0
    fit = fit_body(figure(), [view], TIMES, None)
    assert world_error(fit.motion.joints[:25], joints_of(dance(TIMES[:25], liveliness=0.6))) < 40
    quality = judge("t", {"a": view}, {"a": CAMERAS}, fit)
    assert [note[:25] for note in quality["notes"]] == ["One phone filmed this tak", "The left arm is uncertain"]
    ((start, end),) = quality["uncertain"]
    assert 0.7 < start < 1.3 < 1.9 < end


@pytest.mark.parametrize("guess", [0.8, 1.25])
def test_without_depth_the_floor_gives_the_distance(guess):
    pose = dance(TIMES, liveliness=0.2)
    pose.root[:, 2] -= figure().posed(pose).place(figure().skin)[..., 2].min(1)
    view = film(pose, TIMES, 0.3, 0.005)
    view = replace(view, ranges=np.nan * view.ranges, centres=view.origins + guess * (view.centres - view.origins))
    fit = fit_body(figure(), [view], TIMES, FLOOR)
    assert world_error(fit.motion.joints, joints_of(pose)) < 90
    assert judge("t", {"a": view}, {"a": CAMERAS}, fit)["uncertain"] == [(0.0, 1.97)]


def test_alone_a_phone_follows_whom_it_aims_at_through_an_absence():
    times = np.arange(180) / 30
    view = together(film(dance(times), times, 0)[np.r_[:70, 130:180]], film(dance(times, 3, (0, 4.5)), times, 0))
    actor, other = common_people([view], [np.abs(view.centres[:, 1]) / 3], {})
    assert (len(actor.rows[0]), len(other.rows[0])) == (120, 180)
    assert view.centres[actor.rows[0], 1].max() < 1


def test_a_chair_that_passes_for_a_person_for_a_moment_is_not_followed_though_it_is_in_the_middle():
    view = together(
        film(dance(TIMES, at=(0, 0.9), liveliness=0.3), TIMES, 0), film(dance(TIMES, liveliness=0), TIMES, 0)[20:35]
    )
    assert view.centres[common_people([view], [np.abs(view.centres[:, 1]) / 5], {})[0].rows[0], 1].min() > 0.5


def workspace_of(root, lidar_errors, phones=2):
    """A take for each error of the phones' LiDAR, in metres."""
    for seed, error in enumerate(lidar_errors):
        pose, take = dance(TIMES, seed, liveliness=0.5), Workspace(root).take(f"take{seed}")
        views = [film(pose, TIMES, azimuth, 0.01) for azimuth in (-0.6, 0.9)[:phones]]
        sights = [Sight.of(replace(view, ranges=view.ranges + error)) for view in views]
        Evidence.of(keypoints_of(pose), [keypoints_of(pose)] * phones, sights).save(take.keypoints)
        take.motion.touch()
    return root


def test_finetuning_learns_a_phones_fault_and_the_adapter_carries_it(tmp_path):
    outcome = tuning.finetune([workspace_of(tmp_path, [0.08] * 3)], tmp_path / "adapter.safetensors", 20)
    assert (len(outcome.trained_on), outcome.left_out) == (2, [str(tmp_path / "takes" / "take2")])
    assert outcome.after_mm < 0.8 * outcome.before_mm
    left_out, adapted = (
        Evidence.load(Workspace(tmp_path).take("take2").keypoints),
        load_lifter(tmp_path / "adapter.safetensors"),
    )
    lifted = np.array([adapted.lift(left_out.sights[k])[0] for k in range(2)])
    assert mean_distance(lifted[:, :, LIMBS], left_out.keypoints_seen[:, :, LIMBS]) == pytest.approx(
        outcome.after_mm, abs=0.1
    )


def test_an_adapter_that_does_worse_on_the_left_out_take_is_not_kept(tmp_path):
    Workspace(workspace_of(tmp_path, [0.15, -0.05])).adapter.write_text("earlier")
    result = CliRunner().invoke(command, [str(tmp_path), "--steps", "10"])
    assert "no adapter is kept" in result.stdout
    assert Workspace(tmp_path).adapter.read_text() == "earlier"


def test_finetuning_needs_two_different_takes_of_two_phones(tmp_path):
    roots = [workspace_of(tmp_path / "one", [0, 0], phones=1), *(workspace_of(tmp_path / name, [0]) for name in "xy")]
    with pytest.raises(InputError, match=r"two phones filmed.*there are 1"):
        tuning.finetune(roots, tmp_path / "adapter.safetensors", 1)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"text", "damaged"), (WEIGHTS.read_bytes(), "not an adapter for")], ids="ab"
)
def test_a_file_that_is_no_adapter_is_refused(tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_lifter(tmp_path / "file")
