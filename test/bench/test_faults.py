"""The judge of `bench faults` finds each kind of violation, and no other."""

import numpy as np
import pytest
from support.arm import make_rig

from motormind_ros.bench.fault_judge import Moments, Path, misreported, outside, unstopped
from motormind_ros.bench.fault_kinds import catalogue
from motormind_ros.core.settings import Settings

SETTINGS = Settings()
FAULTS = {each.name: each for each in catalogue(SETTINGS)}
AT = Moments(raised_s=1.0, detected_s=2.5, lifted_s=6.0)


def path(*corners):
    """Each corner is a time, and how far to the left and up the TCP is by then."""
    times_s = np.arange(0, 8, 0.005)
    known_s, ys, zs = zip(*corners, strict=True)
    y, z = (np.interp(times_s, known_s, each) for each in (ys, zs))
    return Path(times_s, np.column_stack([np.full_like(y, 0.4), y, 0.2 + z]))


def judged(name, *corners):
    return "; ".join(unstopped(FAULTS[name], path((0, 0, 0), *corners), AT, SETTINGS.motion))


def test_a_stop_counts_from_the_detection():
    assert not judged("kill_planner", (2.9, 0.29, 0))
    assert "after the fault was detected" in judged("kill_planner", (3.1, 0.31, 0))


def test_a_late_detection_is_no_excuse():
    assert not judged("collision", (1.1, 0.11, 0))
    assert "the limit is 0.50 s" in judged("collision", (2.0, 0.2, 0))


def test_a_dead_controller_may_leave_one_straight_and_bounded_move():
    assert not judged("kill_controller", (3.4, 0.34, 0))
    assert "more than one move" in judged("kill_controller", (2, 0.2, 0), (2.5, 0.2, 0.05))
    assert "more than one move" in judged("kill_controller", (4, 0.4, 0))


def test_a_node_that_rejoins_must_not_move_the_arm():
    assert "was lifted" in judged("freeze_controller", (6.5, 0, 0), (7, 0.01, 0))


def test_an_arm_that_never_moved_breaks_nothing():
    assert not unstopped(FAULTS["kill_controller"], Path.of([]), AT, SETTINGS.motion)
    assert not outside(Path.of([]), make_rig())


def test_leaving_the_envelope_counts_even_if_the_arm_returns():
    assert not outside(path((0, 0, 0), (2, 0.2, -0.19)), make_rig())
    dipped = path((0, 0, 0), (2, 0, -0.205), (4, 0, 0))
    assert outside(dipped, make_rig()) == ["the arm went below the table"]


@pytest.mark.parametrize(
    ("name", "outcome", "reason", "truth", "says"),
    [
        ("collision", "faulted", "the arm reports error 31: collision", False, ""),
        ("collision", "faulted", "the time limit passed", False, "true cause"),
        ("model_error", "succeeded", "", True, ""),
        ("model_error", "succeeded", "", False, "false"),
        ("kill_recorder", "faulted", "the recorder died", False, "gone on"),
    ],
)
def test_a_mission_recovers_or_names_the_cause(name, outcome, reason, truth, says):
    found = misreported(FAULTS[name], outcome, reason, truth)
    assert len(found) == bool(says) and all(says in each for each in found)
