import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenemime.errors import InputError
from scenemime.mocap.calibration import MIN_SYNC_CONFIDENCE
from scenemime.mocap.people import common_people, link
from scenemime.mocap.refinement import refine
from scenemime.mocap.registration import Keyframe, Registration, align_yaw, mend_jumps
from scenemime.mocap.room import Room
from scenemime.mocap.settings import CalibrationSettings, FitSettings
from scenemime.mocap.sync import find_sync
from scenemime.recordings.cameras import rigid, transform_points
from scenemime.rotations import X, Z, about, unit
from tests.mocap.synthetic import dance, film, together

TIMES = np.arange(180) / 30


def path(times):
    """A phone that is carried along, looking level and a little down."""
    return rigid(about(Z, 0.2 * times) @ about(X, -1.9), np.c_[0.3 * times, np.sin(times), 1.4 + 0 * times])


def phone(azimuth, start=0.0, times=TIMES, **motion):
    return film(dance(times + start, **motion), times, azimuth, 0.01, seed=int(10 * azimuth))


@given(st.floats(-np.pi, np.pi), st.floats(-20, 20), st.booleans())
def test_the_closed_form_survives_wrong_keyframes_and_a_phone_on_a_tripod(yaw, shift, still):
    own, truth = path(TIMES[::20] * (not still)), rigid(about(Z, yaw), [shift, 1, -0.3])
    seen = truth @ own
    seen[[2, 5]] = rigid(about(Z, 2.0), [3, 0, 0]) @ seen[[2, 5]]
    np.testing.assert_allclose(align_yaw(own, seen), truth, atol=1e-6)


@given(st.sets(st.integers(1, 17), max_size=3), st.floats(0.05, 2))
def test_tracking_jumps_are_mended_and_dropped_frames_are_not_jumps(places, size):
    times = TIMES[np.r_[:54, 58:180]]
    poses = path(times)
    for place in places:
        poses[10 * place :] = rigid(about(Z, 0.1), [size, 0, 0.05]) @ poses[10 * place :]
    mended, jumps = mend_jumps(times, poses)
    assert list(jumps) == [times[10 * place] for place in sorted(places)]
    np.testing.assert_allclose(mended, path(times), atol=0.004)


def test_refinement_takes_out_drift_and_finds_the_depth_scale():
    rng, truth = np.random.default_rng(0), path(TIMES)
    grid = np.mgrid[-4:6:0.03, -3:6:0.03].reshape(2, -1).T
    floor = Room(np.c_[grid, 0 * grid[:, 0]], np.tile(Z, (len(grid), 1)))
    keyframes = []
    for index in range(0, 180, 22):
        seen = rng.uniform([-2, -1, 2], [2, 1, 5], (300, 3))
        rays = unit(seen + rng.normal(0, 0.003, seen.shape))
        rays[:20] = unit(rng.normal(size=(20, 3)))
        ground = truth[index, :3, 3] * [1, 1, 0] + rng.uniform([-1, 1, 0], [1, 2, 0], (200, 3))
        cloud = transform_points(np.linalg.inv(truth[index]), ground) / 1.008
        keyframes.append(Keyframe(index, rays, transform_points(truth[index], seen), cloud, truth[index]))
    drift = rigid(about(Z, 0.002 * TIMES), np.outer(np.sin(TIMES / 2), [0.03, -0.02, 0.01]))
    start = Registration(TIMES, drift @ truth, keyframes, 1.0)
    (better,) = refine([start], [], [0.0], floor, ("reprojection", "chamfer"))
    before, after = (np.linalg.norm((r.cam_to_world - truth)[:, :3, 3], axis=1).mean() for r in (start, better))
    assert before > 0.02
    assert after < 0.002
    assert better.depth_scale == pytest.approx(1.008, abs=0.001)
    np.testing.assert_allclose(refine([start], [], [0.0], floor, ())[0].cam_to_world, start.cam_to_world)


@settings(max_examples=10)
@given(st.floats(-2.5, 2.5), st.sampled_from([24, 30, 60]), st.integers(0, 50))
def test_sync_from_motion_with_unequal_rates_and_dropped_frames(offset, rate, seed):
    times = np.delete(np.arange(5 * rate) / rate, np.s_[30::17])
    sync = find_sync(phone(0, seed=seed), phone(1.5, offset, times, seed=seed))
    assert sync.offset == pytest.approx(offset, abs=0.012)
    assert sync.confidence > 0.3


def test_a_person_who_stands_still_gives_no_confidence():
    assert find_sync(phone(0, liveliness=0), phone(1.5, liveliness=0)).confidence < MIN_SYNC_CONFIDENCE


def aims(view):
    return np.linalg.norm(view.centres[:, :2], axis=1) / 3


def test_the_person_in_both_views_is_kept_and_the_other_operator_is_not():
    first = together(phone(0, seed=7, at=(0, 0.9), liveliness=0.2), phone(0, at=(0, -1.2)))
    second = phone(1.5, 0.5, at=(0, -1.2))
    (person,) = common_people([first, second], [aims(first), aims(second)], {})
    assert len(person.rows[0]) == len(TIMES)
    assert first.centres[person.rows[0], 1].max() < -0.5
    assert person.syncs[1].offset == pytest.approx(0.5, abs=0.012)


def test_of_two_people_in_both_views_the_one_aimed_at_comes_first():
    views = [together(phone(a, start, seed=7, at=(-1, -1.3)), phone(a, start)) for a, start in ((0, 0), (1.5, 0.3))]
    actor, other = common_people(views, list(map(aims, views)), {})
    assert np.abs(views[1].centres[actor.rows[1], :2]).max() < 0.5
    assert views[1].centres[other.rows[1], 1].max() < -0.8


def test_the_person_is_picked_up_again_after_a_long_absence_from_one_view():
    first, second = phone(0)[np.r_[:70, 130:180]], phone(1.5)
    assert len(link(first)) == 2
    (person,) = common_people([first, second], [aims(first), aims(second)], {})
    assert len(person.rows[0]) == 120


def test_two_different_takes_have_nobody_in_common():
    views = [phone(0, seed=1), phone(1.5, seed=2, at=(0.5, 0))]
    assert common_people(views, list(map(aims, views)), {}) == []


def test_a_given_offset_is_used_as_it_is():
    views = [phone(0), phone(1.5, 0.4)]
    assert common_people(views, list(map(aims, views)), {1: 0.41})[0].syncs[1].offset == 0.41


@pytest.mark.parametrize(
    "make",
    [
        lambda: CalibrationSettings(terms=("magic",)),
        lambda: CalibrationSettings(offsets={"b": np.nan}),
        lambda: CalibrationSettings(person=-1),
        lambda: FitSettings(start_s=3, end_s=2),
    ],
)
def test_impossible_settings_are_refused(make):
    with pytest.raises(InputError):
        make()
