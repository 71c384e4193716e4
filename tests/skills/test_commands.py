"""`scenemime skill`, as users run it, and what its figures mean."""

import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from scenemime.cli.main import main
from scenemime.skills.evaluation import actor_of, perform
from scenemime.skills.folder import SHIPPED
from scenemime.skills.scoring import diversity, score, summarise
from scenemime.skills.trials import trials
from tests.skills.furnished import SEAT


def skill(*arguments):
    return CliRunner().invoke(main, ["skill", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(("name", "centimetres"), [("sit", 5), ("follow", 10)])
def test_a_shipped_skill_is_small_and_works_without_data(name, centimetres):
    assert sum(path.stat().st_size for path in (SHIPPED / name).iterdir()) <= 3_000_000
    result = json.loads(skill("eval", name, "--json", "--episodes", 8).stdout)
    assert result["success"] >= 0.75
    assert 0 < result["contact_error_cm"] < centimetres
    assert result["apd"] > 1


def test_send_writes_a_report_with_the_goal(lounge):
    result = json.loads(skill("send", "sit", lounge, "--to", SEAT.real, SEAT.imag, "--episodes", 3, "--json").stdout)
    assert result["success"] > 0.5
    assert result["load"] > 0.4
    assert '"Goal"' in (lounge / "report-sit.html").read_text()


def test_figures_are_of_the_body_against_the_goal_and_not_of_the_plan(sit):
    episodes = list(trials(sit.planner, "test", 2))
    trial, rollout, good = next(each for each in perform(sit.kind, actor_of(sit), episodes) if each[2].success)
    assert good.error == pytest.approx(np.linalg.norm(rollout.qpos[:, :3] - trial.targets[-1], axis=1).min(), abs=1e-5)
    elsewhere = score(sit.kind, rollout, trial.targets - [0, 0, 0.3])
    assert (elsewhere.success, elsewhere.reached) == (False, False)
    no_seat = replace(rollout, take=rollout.take.on_bare_floor())
    hovering = score(sit.kind, no_seat, trial.targets)
    assert (hovering.success, hovering.reached, hovering.load) == (False, True, 0)
    figures = summarise([good, hovering], 4)
    assert (figures["success"], figures["reached"], figures["unplanned"]) == (0.25, 0.5, 2)
    assert figures["contact_error_cm"] == pytest.approx(100 * good.error)


def test_diversity_is_the_mean_distance_of_pairs():
    assert diversity(np.array([[[0.0], [0]], [[3], [0]], [[3], [4]]])) == pytest.approx((3 + 4 + 5) / 3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("eval lie", "no trained lie is shipped"),
        ("eval sit --episodes 0", "1 to 10000 episodes"),
        ("eval sit --policy {room}", "not a skill"),
        ("eval sit --policy {follow}", "it holds follow"),
        ("send sit {room}/nothing --to 1 2", "not a workspace"),
        ("send sit {room} --to 3 3", "0.00 m high"),
        ("send sit {room} --to 1 2 --start nan 0", "must be finite"),
        ("send follow {room}", "needs a point"),
        ("train sit {room} --style 2", "between 0 and 1"),
    ],
)
def test_bad_input_gets_one_message(lounge, arguments, words):
    result = skill(*(word.format(room=lounge, follow=SHIPPED / "follow") for word in arguments.split()))
    assert (result.exit_code, result.stdout) == (1, "")
    assert words in result.stderr.splitlines()[-1]
