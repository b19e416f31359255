"""The controller moves the arm only when it may, and stops it when it may not."""

import asyncio
import math
import random
from dataclasses import replace

import numpy as np
import pytest
from support.arm import CLOSE, HOME, OPEN, SIM_RIG, ideal, in_virtual_time, make_rig, move, wait
from support.voxels import box, scene_of

from motormind_ros.arm.approval import token_in
from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.geometry import Pose, vector
from motormind_ros.core.motion import BatchStatus as Status
from motormind_ros.core.motion import Heartbeat, Kind, Payload, Primitive, Stop, StopCause
from motormind_ros.core.rig import load_rig
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Ids, Truth

OPERATOR = Stop(StopCause.OPERATOR, "hand in the way")
SUPERVISED = {"safety.heartbeats": "supervisor", "safety.heartbeat_timeout_s": 60}


def task_stop(attempt=""):
    return Stop(StopCause.TASK, "wrong object", Ids(attempt=attempt))


def beat(bench, node="supervisor", problem=""):
    bench.controller.watchdog.hear(Heartbeat(node, bench.controller.boot, problem))


@in_virtual_time
async def test_a_batch_reports_what_was_requested_accepted_and_measured():
    async with ideal() as bench:
        bench.arm.object_m = 0.03
        steps = move(z=-100, turn=(0, 0, 20)), CLOSE, wait(2), HOME
        result = await bench.run(*steps)
    assert result.status is Status.COMPLETED
    assert result.requested == result.accepted == steps
    down, close, pause, home = result.executed
    assert down.translation_m == pytest.approx([0, 0, -0.1])
    assert np.degrees(down.rotation_rad) == pytest.approx([0, 0, 20])
    assert (close.opening_m, pause.duration_s) == pytest.approx((0.03, 2))
    assert home.translation_m == pytest.approx([0, 0, 0.1])


@in_virtual_time
async def test_it_starts_disarmed_and_slow():
    assert load_settings().motion.speed_m_s <= 0.025
    async with ideal(armed=False) as bench:
        result = await bench.run(move(z=10))
    assert (result.status, bench.arm.commands) == (Status.FAULTED, [])
    assert "motormind arm" in result.reason


@in_virtual_time
async def test_the_example_rig_refuses_to_arm():
    async with ideal(rig=load_rig(SIM_RIG.with_name("rig.xarm6.example.yaml")), armed=False) as b:
        with pytest.raises(MotorMindError, match="example"):
            await b.controller.arm()
    assert b.arm.commands == []


@in_virtual_time
async def test_a_bad_last_step_refuses_the_whole_batch():
    async with ideal() as bench:
        result = await bench.run(move(z=-200), move(z=-200))
    assert (result.status, result.accepted, result.executed) == (Status.REFUSED, (), ())
    assert bench.arm.commands == ["enable"]


@in_virtual_time
async def test_slow_moves_and_pushes_use_a_fraction_of_the_speed():
    async with ideal({"motion.slow_fraction": 0.2}) as bench:
        for step in move(z=-10, slow=True), Primitive(Kind.PUSH, vector(x=0.01)):
            await bench.run(step)
            assert bench.arm.speed.linear_m_s == pytest.approx(0.02)


@pytest.mark.parametrize(("senses", "end_z"), [(True, 0.32), (False, 0.26863)])
@in_virtual_time
async def test_a_push_ends_at_contact_only_on_an_arm_that_senses_it(senses, end_z):
    async with ideal() as bench:
        bench.arm.senses_contact, bench.arm.contact_z_m = senses, 0.3
        result = await bench.run(Primitive(Kind.PUSH, vector(z=-0.1)), move(z=20))
    assert result.status is Status.COMPLETED
    assert result.arm.pose.position[2] == pytest.approx(end_z, abs=0.001)


@in_virtual_time
async def test_the_steps_after_an_early_contact_are_checked_again():
    async with ideal() as bench:
        bench.arm.senses_contact, bench.arm.contact_z_m = True, 0.34
        result = await bench.run(Primitive(Kind.PUSH, vector(z=-0.2)), move(z=200))
    assert (result.status, len(result.executed)) == (Status.STOPPED, 1)
    assert "step 2" in result.reason and not result.arm.fault


@in_virtual_time
async def test_a_batch_from_another_start_pose_is_stale():
    async with ideal() as bench:
        batch = bench.batch(move(z=10))
        for start in batch.start.moved([0.003, 0, 0]), batch.start.moved([0, 0, 0], [0, 0, 0.02]):
            assert (await bench.send(replace(batch, start=start))).status is Status.STALE
        unknown = replace(batch, start=Pose(rotation=np.full((3, 3), math.nan)))
        assert (await bench.send(unknown)).status is Status.REFUSED
    assert bench.arm.commands == ["enable"]


@in_virtual_time
async def test_a_batch_is_checked_against_its_scene_which_must_be_of_this_epoch_and_recent():
    async with ideal() as bench:
        batch, now = bench.batch(move(z=-100)), bench.state
        lamp = box("lamp", now.pose.position * 1000 - (0, 0, 80), (80, 120, 20))
        scene = scene_of(lamp, epoch=now.epoch, stamp_s=now.stamp_s)
        for stale in {"epoch": "recorded"}, {"stamp_s": -601.0}, {"stamp_s": math.nan}:
            result = await bench.send(replace(batch, scene=replace(scene, **stale)))
            assert result.status is Status.STALE and "scene" in result.reason
        result = await bench.send(replace(batch, scene=scene))
        met = result.obstruction
        assert (result.status, met.part, met.obstacle) == (Status.REFUSED, "fingers", "lamp")
        assert met.place_m[2] == pytest.approx(lamp.pose.position[2] + 0.01, abs=0.004)
        assert bench.arm.commands == ["enable"]
        assert (await bench.send(batch)).status is Status.COMPLETED


@in_virtual_time
async def test_a_task_stop_ends_the_batch_mid_motion_and_the_next_one_runs():
    async with ideal() as bench:
        running = bench.run(move(y=100), move(z=-100))
        await asyncio.sleep(0.5)
        bench.controller.stop(task_stop())
        assert bench.arm.commands[-1] == "halt"
        result = await running
        assert (result.status, result.arm.fault, result.arm.armed) == (Status.STOPPED, "", True)
        assert [s.translation_m[1] for s in result.executed] == pytest.approx([0.05], abs=0.003)
        assert (await bench.run(move(y=-10))).status is Status.COMPLETED


@in_virtual_time
async def test_the_boundary_setting_defers_task_stops_and_no_others():
    async with ideal({"safety.task_stop": "boundary"}) as bench:
        running = bench.run(move(y=100), move(z=-100))
        await asyncio.sleep(0.5)
        bench.controller.stop(task_stop())
        result = await running
        assert result.status is Status.STOPPED
        assert [step.translation_m[1] for step in result.executed] == pytest.approx([0.1])
        running = bench.run(move(y=-100))
        await asyncio.sleep(0.3)
        bench.controller.stop(task_stop())
        bench.controller.stop(Stop(StopCause.UNSAFE, "a person"))
        assert (await running).executed[0].translation_m[1] > -0.04


@pytest.mark.parametrize("kind", [Kind.MOVE, Kind.PUSH])
@in_virtual_time
async def test_a_boundary_stop_comes_within_a_chunk_and_an_unstopped_move_arrives(kind):
    async with ideal({"safety.task_stop": "boundary", "motion.chunk_m": 0.05}) as bench:
        running = bench.run(Primitive(kind, vector(y=0.2)), move(z=-50))
        await asyncio.sleep(0.3)
        bench.controller.stop(task_stop())
        result = await running
        assert result.status is Status.STOPPED
        assert [step.translation_m[1] for step in result.executed] == pytest.approx([0.05])
        result = await bench.run(Primitive(kind, vector(y=-0.13)))
        assert result.status is Status.COMPLETED
        assert [step.translation_m[1] for step in result.executed] == pytest.approx([-0.13])


@in_virtual_time
async def test_a_stop_voids_the_batch_that_was_still_with_the_model():
    async with ideal() as bench:
        decided = bench.batch(move(z=10))
        bench.controller.stop(task_stop())
        assert (await bench.send(decided)).status is Status.STALE
    async with ideal() as restarted:
        assert (await restarted.send(decided)).status is Status.STALE


@in_virtual_time
async def test_batches_and_task_stops_count_only_for_the_current_attempt():
    async with ideal(SUPERVISED) as bench:
        beat(bench)
        bench.controller.attempt_is("new")
        assert (await bench.run(move(z=10), attempt="old")).status is Status.STALE
        epoch, running = bench.state.epoch, bench.run(move(y=100), attempt="new")
        await asyncio.sleep(0.5)
        bench.controller.stop(task_stop("old"))
        assert ((await running).status, bench.state.epoch) == (Status.COMPLETED, epoch)


@in_virtual_time
async def test_a_batch_may_overtake_its_attempt_but_does_not_outlive_it():
    async with ideal(SUPERVISED) as bench:
        beat(bench)
        running = bench.run(move(y=100), attempt="one")
        await asyncio.sleep(0.02)
        bench.controller.attempt_is("one")
        await asyncio.sleep(0.5)
        bench.controller.attempt_is("")
        result = await running
    assert (result.status, result.arm.fault) == (Status.STOPPED, "")
    assert 0.04 < result.executed[0].translation_m[1] < 0.06


@pytest.mark.parametrize("cause", [StopCause.OPERATOR, StopCause.WATCHDOG, StopCause.UNSAFE])
@in_virtual_time
async def test_a_safety_stop_latches_whatever_its_ids(cause):
    async with ideal() as bench:
        running = bench.run(move(y=100))
        await asyncio.sleep(0.2)
        bench.controller.stop(Stop(cause, "hand in the way", Ids(attempt="long gone")))
        result = await running
        assert (result.status, result.arm.armed) == (Status.STOPPED, False)
        assert "hand in the way" in result.arm.fault
        assert (await bench.run(move(z=10))).status is Status.FAULTED
        await bench.controller.arm()
        assert (await bench.run(move(z=10))).status is Status.COMPLETED


@in_virtual_time
async def test_an_unconfirmed_stop_says_so_and_latches():
    async with ideal() as bench:
        bench.arm.ignores_halts = True
        running = bench.run(move(y=100))
        await asyncio.sleep(0.2)
        bench.controller.stop(task_stop())
        result = await running
    assert (result.status, result.arm.armed) == (Status.UNCONFIRMED, False)
    assert "emergency stop" in result.reason


@in_virtual_time
async def test_a_stop_wins_over_an_arming_that_began_before_it():
    for delay_s in 0.05, 0.15, 0.25:  # while the last halt is confirmed, and while enabling
        async with ideal() as bench:
            bench.controller.stop(OPERATOR)
            arming = asyncio.ensure_future(bench.controller.arm())
            await asyncio.sleep(delay_s)
            bench.controller.stop(OPERATOR)
            with pytest.raises(MotorMindError, match="stop came"):
                await arming
            await asyncio.sleep(1)
            assert not bench.state.armed


@in_virtual_time
async def test_nothing_is_commanded_after_a_stop_whenever_it_comes():
    chance = random.Random(0)
    for _ in range(50):
        async with ideal() as bench:
            running = bench.run(move(y=3), move(z=-3), wait(0.01), move(y=-3), move(z=3))
            await asyncio.sleep(chance.randrange(12) * 0.01)
            for _ in range(chance.randrange(1, 5)):
                await asyncio.sleep(0)
            before = len(bench.arm.commands)
            stops = [running.cancel, *(lambda s=s: bench.controller.stop(s) for s in STOPS)]
            stop = chance.choice(stops)
            stop()
            if stop == running.cancel:  # which takes effect when its task next runs
                await asyncio.sleep(0)
                before = len(bench.arm.commands)
            assert (await running).status is Status.STOPPED
            assert set(bench.arm.commands[before:]) <= {"halt"}


STOPS = OPERATOR, task_stop()


@pytest.mark.parametrize("step", [move(y=200), wait(10)])
@in_virtual_time
async def test_a_cancel_stops_at_once_without_a_latch(step):
    async with ideal() as bench:
        running = bench.run(step)
        await asyncio.sleep(0.5)
        cancelled_s = bench.state.stamp_s
        running.cancel()
        result = await running
        assert result.status is Status.STOPPED and result.arm.stamp_s - cancelled_s < 0.2
        assert (await bench.run(move(z=10))).status is Status.COMPLETED


@in_virtual_time
async def test_a_second_goal_or_arming_does_not_disturb_the_running_batch():
    async with ideal() as bench:
        first = bench.run(move(y=100))
        await asyncio.sleep(0.2)
        assert (await bench.run(move(z=10))).status is Status.REFUSED
        await bench.controller.arm()
        assert (await first).status is Status.COMPLETED
    assert bench.arm.commands == ["enable", "move"]


@in_virtual_time
async def test_an_absent_node_refuses_motion_without_a_latch():
    async with ideal({"safety.heartbeats": "monitor"}) as bench:
        bench.controller.watchdog.hear(Heartbeat("monitor", "the boot in a recording"))
        result = await bench.run(move(z=10))
        assert (result.status, result.arm.fault) == (Status.FAULTED, "")
        assert "monitor" in result.reason
        running = bench.run(move(z=10))
        await asyncio.sleep(0.5)
        beat(bench, "monitor")
        assert (await running).status is Status.COMPLETED


@pytest.mark.parametrize(
    ("befall", "within_s", "says"),
    [
        (lambda bench: None, 1.1, "perception node has been silent"),
        (lambda bench: beat(bench, "perception", "camera side is stale"), 0.1, "side is stale"),
        (lambda bench: setattr(bench.arm, "silence", "no reports"), 0.1, "no reports"),
        (lambda bench: setattr(bench.arm, "error", "collision"), 0.1, "collision"),
        (lambda bench: setattr(bench.controller, "rival", lambda: "a bag plays"), 0.1, "a bag"),
        (lambda bench: setattr(bench.controller, "jump", lambda: "it jumped"), 0.1, "jumped"),
    ],
)
@in_virtual_time
async def test_trouble_during_a_move_stops_it_and_says_why(befall, within_s, says):
    async with ideal({"safety.heartbeats": "perception"}) as bench:
        beat(bench, "perception")
        running = bench.run(move(y=250))
        await asyncio.sleep(0.5)
        befall(bench)
        await asyncio.sleep(within_s)
        assert bench.arm.commands[-1] == "halt"
        result = await running
    assert says in result.arm.fault and says in result.reason and not result.arm.armed


@in_virtual_time
async def test_arming_unattended_clears_no_error():
    async with ideal({"safety.start_armed": True}, armed=False) as bench:
        bench.arm.error = "emergency stop"
        await asyncio.sleep(5)
        assert (bench.state.armed, bench.state.fault) == (False, "emergency stop")
        assert bench.arm.commands == ["enable"]


@in_virtual_time
async def test_a_dry_run_checks_and_shows_and_never_touches_the_arm():
    async with ideal({"safety.dry_run": True, "safety.start_armed": True}) as bench:
        result = await bench.run(move(z=-100), CLOSE)
        assert (result.status, result.executed, result.arm.armed) == (Status.DRY_RUN, (), False)
        assert "down 100 mm, to x 323, y 0, z 249 mm" in result.reason
        assert (await bench.run(move(z=300))).status is Status.REFUSED
    assert bench.arm.commands == []


@pytest.mark.parametrize(("approve", "status"), [(True, Status.COMPLETED), (False, Status.REFUSED)])
@in_virtual_time
async def test_a_batch_waits_for_the_operator(approve, status):
    async with ideal({"safety.approve": True}) as bench:
        running = bench.run(move(y=30, turn=(0, 0, 15)))
        await asyncio.sleep(3.5)
        asked = [text for kind, text in bench.events if kind == "approval"]
        assert len(asked) > 2 and "30 mm" in asked[0] and "15 degrees" in asked[0]
        with pytest.raises(MotorMindError, match="not waiting"):
            bench.controller.approval.answer("", True)
        assert bench.arm.commands == ["enable"]
        bench.controller.approval.answer(token_in(asked[-1]), approve)
        assert (await running).status is status


@in_virtual_time
async def test_an_approval_lapses_with_time_a_stop_or_a_moved_arm():
    async with ideal({"safety.approve": True}) as bench:
        assert "within 120 s" in (await bench.run(move(y=30))).reason
        running = bench.run(move(y=30))
        await asyncio.sleep(1)
        bench.controller.stop(task_stop())
        assert (await running).status is Status.STOPPED
        with pytest.raises(MotorMindError):
            bench.controller.approval.answer(token_in(bench.events[-1][1]), True)
        running = bench.run(move(y=30))
        await asyncio.sleep(1)
        bench.arm.pose = bench.arm.pose.moved([0, 0, 0.01])
        bench.controller.approval.answer(token_in(bench.events[-1][1]), True)
        assert (await running).status is Status.STALE
    assert bench.arm.commands == ["enable"]


@pytest.mark.parametrize(
    ("object_m", "asked_m", "hold"),
    [
        (0.03, 0, Truth.TRUE),
        (0.003, 0, Truth.TRUE),
        (0, 0, Truth.FALSE),
        (0, 0.04, Truth.FALSE),
        (0.05, 0.02, Truth.TRUE),
    ],
)
@in_virtual_time
async def test_hold_comes_from_the_measured_gap(object_m, asked_m, hold):
    async with ideal() as bench:
        bench.arm.object_m = object_m
        running = bench.run(Primitive(Kind.GRIPPER, opening_m=asked_m))
        await asyncio.sleep(0.5)
        assert bench.state.hold is Truth.UNKNOWN
        assert (await running).arm.hold is hold
        assert (await bench.run(OPEN)).arm.hold is Truth.FALSE


@pytest.mark.parametrize(
    ("gap_m", "hold"), [(0.03, Truth.TRUE), (0.0016, Truth.FALSE), (0.0889, Truth.FALSE)]
)
@in_virtual_time
async def test_hold_outlasts_a_stop_and_arming_unless_the_gap_changes(gap_m, hold):
    async with ideal() as bench:
        bench.arm.object_m = 0.03
        running = bench.run(CLOSE)
        await asyncio.sleep(0.5)
        bench.controller.stop(OPERATOR)
        assert (await running).arm.hold is Truth.TRUE
        bench.arm.opening_m = gap_m
        await bench.controller.arm()
        assert bench.state.hold is hold


@in_virtual_time
async def test_jaws_that_do_not_move_are_not_believed():
    async with ideal() as bench:
        bench.arm.opening_m, bench.arm.jaws_stuck = 0.04, True
        assert (await bench.run(CLOSE)).arm.hold is Truth.UNKNOWN
        result = await bench.run(OPEN, move(z=50))
    assert result.status is Status.FAULTED and "did not open" in result.reason
    assert "move" not in bench.arm.commands


@in_virtual_time
async def test_a_payload_is_remembered_until_it_is_let_go():
    rod = Payload("rod", Pose(vector(z=0.1)), vector(0.02, 0.02, 0.2))
    async with ideal() as bench:
        bench.arm.object_m = 0.02
        await bench.run(CLOSE)
        await bench.run(move(z=-10), payload=rod)
        assert "payload" in (await bench.run(move(z=-200))).reason
        await bench.run(OPEN)
        assert (await bench.run(move(z=-200))).status is Status.COMPLETED


# xArm-Python-SDK#75
@in_virtual_time
async def test_an_all_zero_home_is_refused():
    async with ideal(rig=make_rig(arm={"home_joints_deg": [0] * 6}), armed=False) as bench:
        bench.arm.joints = np.radians([0, -30, -60, 0, 90, 0])
        bench.arm.pose = bench.arm.kinematics.tcp(bench.arm.joints)
        await bench.controller.arm()
        result = await bench.run(HOME)
    assert result.status is Status.REFUSED and "below the floor" in result.reason


@pytest.mark.parametrize(
    "typed", ["Monitor, perception", "[monitor,perception]", "monitor perception"]
)
def test_required_heartbeats_may_be_typed_as_any_list(typed):
    required = load_settings({"safety.heartbeats": typed}).safety.required_heartbeats
    assert required == ("monitor", "perception")


def test_a_misspelt_heartbeat_is_refused():
    with pytest.raises(UsageError, match="did you mean 'monitor'"):
        load_settings({"safety.heartbeats": "moniter"})


def test_only_the_word_none_switches_the_heartbeats_off():
    assert load_settings({"safety.heartbeats": "None"}).safety.required_heartbeats == ()
    with pytest.raises(UsageError, match="no value"):
        load_settings({"safety.heartbeats": ""})
