import numpy as np
import pytest
from click.testing import CliRunner

from scenemime.cli.doctor import doctor
from scenemime.sim.backends import backend
from scenemime.sim.character import DRIVEN, Humanoid
from scenemime.sim.conformance import CHECKS, Bench
from scenemime.sim.mujoco_sim import MujocoSimulator
from scenemime.sim.simulator import World
from tests.samples import squat


@pytest.fixture(scope="module", params=["mujoco", "isaacgym"])
def bench(request):
    if request.param == "isaacgym":
        request.getfixturevalue("double")
    return Bench(backend(request.param), Humanoid(squat().body))


@pytest.mark.parametrize("check", CHECKS)
def test_each_back_end_conforms(bench, check):
    findings = bench.check(check)
    assert findings
    assert [finding for finding in findings if not finding.passed] == []


class Bare(MujocoSimulator):
    def assign(self, group, world):
        super().assign(group, World(world.character))


def mixing(positions, velocities):
    """A simulator that swaps some numbers on the way in and back on the way out, as a wrong adapter would."""

    class Mixed(MujocoSimulator):
        def step(self, targets):
            targets = np.c_[self.qpos[:, :7], targets]
            swap(targets, positions)
            self.exchange()
            broken = super().step(targets[:, 7:])
            self.exchange()
            return broken

        def exchange(self):
            swap(self.qpos, positions)
            swap(self.qvel, velocities)

    def swap(table, pair):
        a, b, size = pair
        table[:, np.r_[a : a + size, b : b + size]] = table[:, np.r_[b : b + size, a : a + size]]

    return Mixed


LEFT, RIGHT = DRIVEN.index("left_hip"), DRIVEN.index("right_hip")


@pytest.mark.parametrize(
    ("faulty", "check"),
    [
        (Bare, "seat"),
        (Bare, "sliding"),
        (mixing((3, 6, 1), (0, 0, 0)), "standing"),
        (mixing((0, 0, 0), (3, 5, 1)), "frames"),
        (mixing((7 + 4 * LEFT, 7 + 4 * RIGHT, 4), (6 + 3 * LEFT, 6 + 3 * RIGHT, 3)), "joint order"),
    ],
)
def test_the_checks_find_faults(faulty, check):
    assert not all(finding.passed for finding in Bench(faulty, Humanoid(squat().body)).check(check))


def test_doctor_runs_the_checks(double, monkeypatch):
    result = CliRunner().invoke(doctor, ["--sim", "isaacgym"])
    assert result.exit_code == 0
    assert all(check in result.stdout for check in CHECKS)
    monkeypatch.setattr("scenemime.sim.backends.MujocoSimulator", Bare)
    assert "sliding, seat" in str(CliRunner().invoke(doctor, ["--sim", "mujoco"]).exception)
