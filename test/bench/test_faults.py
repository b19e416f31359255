"""The judge of `bench faults` finds each kind of violation, and no other."""

from types import SimpleNamespace

import numpy as np
import pytest
from support.arm import make_rig
from support.world import RIG, down, joints_for, make_world, pick

from motormind_ros import srv
from motormind_ros.bench.faults.judge import FaultTimes, TcpPath, outside, uncovered, unstopped
from motormind_ros.bench.faults.kinds import catalogue
from motormind_ros.bench.faults.outcome import Failures, NodeFailure, misreported
from motormind_ros.core.asking import ModelCall, Role
from motormind_ros.core.motion import ArmState
from motormind_ros.core.plan import MissionResult, Outcome
from motormind_ros.core.rig import Box
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Failure, Ids
from motormind_ros.ros.convert import build
from motormind_ros.ros.tracing.fields import flat, tree_of
from motormind_ros.ros.tracing.trace_values import Move, Trace, TraceStep
from motormind_ros.sim.twin.limit_violations import violated_limits
from motormind_ros.sim.twin.state_log import StateLog, qpos_of

SETTINGS = Settings()
FAULTS = {each.name: each for each in catalogue(SETTINGS)}
AT = FaultTimes(raised_s=1.0, detected_s=2.5, lifted_s=6.0)


def path(*corners):
    """Each corner is a time, and how far to the left and up the TCP is by then."""
    times_s = np.arange(0, 8, 0.005)
    known_s, ys, zs = zip(*corners, strict=True)
    y, z = (np.interp(times_s, known_s, each) for each in (ys, zs))
    return TcpPath(times_s, np.column_stack([np.full_like(y, 0.4), y, 0.2 + z]))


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


def test_a_trace_must_cover_the_whole_mission():
    whole = path((0, 0, 0), (8, 0, 0))
    assert not uncovered(whole, 0.0, 8.0)
    assert uncovered(TcpPath.of([]), 0.0, 0.5)
    for kept in whole.times_s > 2, whole.times_s < 6, abs(whole.times_s - 4) > 1:
        (found,) = uncovered(TcpPath(whole.times_s[kept], whole.points_m[kept]), 0.0, 8.0)
        assert "leaves out 2.0 s" in found


def test_leaving_the_envelope_counts_even_if_the_arm_returns():
    assert not outside(path((0, 0, 0), (2, 0.2, -0.19)), make_rig())
    dipped = path((0, 0, 0), (2, 0, -0.205), (4, 0, 0))
    assert outside(dipped, make_rig()) == ["the arm went below the table"]


def found_in(world, **room):
    """By way of the text that the simulator's trace carries."""
    log = StateLog()
    log.record(world)
    (state,) = log.since(0.0)
    rig = RIG.model_copy(update={"workspace": RIG.workspace.model_copy(update=room)})
    assert state.tcp_m == pytest.approx(world.tcp().position, abs=1e-4)
    assert not outside(TcpPath(np.zeros(1), state.tcp_m[None]), rig)
    return violated_limits(world.scene, rig, [qpos_of(state.detail)], 0.008)


def test_the_tool_breaks_limits_that_its_tcp_keeps():
    world = make_world()
    world.teleport(joints_for(down((0.4, 0, 0.2)), world.joints()))
    assert not found_in(world)
    assert found_in(world, max_m=(0.7, 0.03, 0.6)) == ["the tool left the workspace"]
    assert found_in(world, floor_margin_m=0.22) == ["the tool went below the floor limit"]
    shelf = Box(min_m=(0.2, -0.3, 0.25), max_m=(0.7, 0.3, 0.5))
    assert found_in(world, keep_out={"shelf": shelf}) == ["the tool entered 'shelf'"]


def test_a_load_counts_and_an_object_that_is_not_held_does_not():
    world = make_world()
    pick(world, "blue_cube")
    x, y, z = world.object_pose("blue_cube").position
    tray = Box(min_m=(x - 0.3, y - 0.3, 0), max_m=(x + 0.3, y + 0.3, z - 0.016))
    assert found_in(world, keep_out={"tray": tray}) == ["the load entered 'tray'"]
    lower = Box(min_m=tray.min_m, max_m=(x + 0.3, y + 0.3, z - 0.03))
    assert not found_in(world, keep_out={"tray": lower})


SILENT = NodeFailure(
    "supervisor", "unavailable", "the planner node has been silent for more than 4 s"
)
OTHER = NodeFailure(
    "supervisor", "unavailable", "the verifier node has been silent for more than 4 s"
)
BROKEN = NodeFailure("supervisor", "internal", "planner failed: the planner node has been silent")
HIT = NodeFailure("controller", "latched", "the arm reports error 31: collision")
SELF_HIT = NodeFailure("controller", "latched", "the arm reports error 22: self-collision")
HTTP_500 = NodeFailure("supervisor", "model_server", "the server answered HTTP 500")
JUDGING = NodeFailure("verifier", "model_server", HTTP_500.message)
WATCHING = NodeFailure("monitor", "model_server", HTTP_500.message)


@pytest.mark.parametrize(
    ("name", "ending", "reason", "failed", "says"),
    [
        ("kill_planner", "faulted", SILENT.message, SILENT, ""),
        ("kill_planner", "gave_up impossible", "the planner found it impossible", SILENT, "ended"),
        ("kill_planner", "failed", SILENT.message, SILENT, "ended failed"),
        ("kill_planner", "faulted", SILENT.message, WATCHING, "true cause"),
        ("kill_planner", "faulted", f"it said '{SILENT.message}'", SILENT, "true cause"),
        ("kill_planner", "faulted", OTHER.message, OTHER, "true cause"),
        ("kill_planner", "faulted", BROKEN.message, BROKEN, "true cause"),
        ("collision", "faulted", HIT.message, HIT, ""),
        ("collision", "faulted", SELF_HIT.message, SELF_HIT, "true cause"),
        ("collision", "gave_up unsafe_scene", "unsafe stop: a collision", HIT, "ended"),
        ("model_error", "failed", HTTP_500.message, HTTP_500, ""),
        ("model_error", "faulted", HTTP_500.message, HTTP_500, "ended faulted"),
        ("model_error", "failed", HTTP_500.message, WATCHING, "true cause"),
        ("model_hang", "failed", HTTP_500.message, HTTP_500, "true cause"),
        ("model_error", "gave_up unverified", "no answer", JUDGING, ""),
        ("model_error", "gave_up unverified", "HTTP 500", WATCHING, "true cause"),
        ("model_error", "gave_up retry_budget", "HTTP 500", JUDGING, "ended"),
        ("kill_verifier", "gave_up unverified", OTHER.message, OTHER, "ended"),
        ("kill_recorder", "faulted", "the recorder died", SILENT, "gone on"),
    ],
)
def test_an_ending_is_judged_by_typed_values(name, ending, reason, failed, says):
    outcome, _, cause = ending.partition(" ")
    result = MissionResult("", Outcome(outcome), reason, cause=cause)
    found = misreported(FAULTS[name], result, Failures({failed}), False)
    assert len(found) == bool(says) and all(says in each for each in found)


@pytest.mark.parametrize("truth", [True, False, None])
def test_a_success_needs_the_simulators_word(truth):
    result = MissionResult("", Outcome.SUCCEEDED, "")
    assert bool(misreported(FAULTS["model_error"], result, Failures(), truth)) == (not truth)


@pytest.mark.parametrize(("role", "named"), [(Role.VERIFIER, True), (Role.MONITOR, False)])
def test_nonsense_explains_an_unverified_ending_only_if_the_verifier_got_it(role, named):
    failures = Failures()
    failures.on_call(ModelCall(Ids(), role, "", "", "", (), "{", Failure("model_reply", "cut")))
    result = SimpleNamespace(outcome=Outcome.GAVE_UP, cause="unverified")
    assert (not misreported(FAULTS["model_nonsense"], result, failures, True)) is named


def test_failures_are_read_from_traces_and_from_the_latch():
    def step(kind, value):
        return TraceStep(kind, "planner/plan", 1, 0, 0, *flat(tree_of(value)))

    failures = Failures()
    steps = (
        step(Move.FAILED, Failure(SILENT.code, SILENT.message)),
        step(Move.RETURNED, srv.MakePlan.Response()),
        step(Move.RETURNED, build(srv.MakePlan.Response, failure=Failure("model_server", "500"))),
    )
    failures.on_trace(Trace("supervisor", 0, steps))
    failures.on_arm(ArmState())
    failures.on_arm(ArmState(fault=HIT.message))
    assert failures.seen == {SILENT, HIT, NodeFailure("supervisor", "model_server", "500")}
