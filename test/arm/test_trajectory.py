"""Timed moves and approaches are checked whole, run without stopping, and stop in the middle."""

import asyncio
from dataclasses import replace

import numpy as np
import pytest
from support.arm import CLOSE, ideal, in_virtual_time, move
from support.xarm import commands, in_real_time, on_twin, under_way

from motormind_ros.arm.interface import Speed, Waypoint
from motormind_ros.arm.panda.following import track
from motormind_ros.arm.xarm.lines import lines_through
from motormind_ros.core.geometry import Pose, length, vector
from motormind_ros.core.motion import BatchStatus, Stop, StopCause
from motormind_ros.core.trajectory import condensed, stretches


def timed(count, seconds=0.05, **shift):
    return [move(**shift, duration_s=seconds)] * count


def arc(count=16, step_mm=4.0):
    """A quarter circle that starts along +y."""
    angles = np.linspace(0, np.pi / 2, count)
    return [move(step_mm * np.sin(a), step_mm * np.cos(a), duration_s=0.05) for a in angles]


def test_a_stretch_is_never_longer_than_its_limit_and_ends_at_any_other_step():
    steps = [*timed(5, y=100), CLOSE, move(z=5), *timed(2, turn=(0, 0, 30))]
    found = [list(each) for each in stretches(steps, 0.25, 1.6)]
    assert found == [[0, 1], [2, 3], [4], [5], [6], [7, 8]]
    across, _, _, turn = condensed(steps)
    assert (across.translation_m[1], across.duration_s) == pytest.approx((0.5, 0.25))
    assert np.degrees(turn.rotation_rad) == pytest.approx([0, 0, 60])


@pytest.mark.parametrize(
    ("steps", "says"),
    [
        (timed(40, z=-10), "below the floor limit"),
        (timed(65, y=1), "65 timed moves; send at most 64"),
        ([*timed(20, y=1), *[move(y=1)] * 13], "send 1 to 12"),
        (timed(1, seconds=11, y=1), "lasts 11 s"),
        ([*timed(3, y=1), move(y=np.nan, duration_s=0.05)], "not finite"),
    ],
)
@in_virtual_time
async def test_one_bad_step_refuses_the_whole_chunk(steps, says):
    async with ideal() as bench:
        result = await bench.run(*steps)
        assert (result.status, bench.arm.commands) == (BatchStatus.REFUSED, ["enable"])
        assert says in result.reason


@pytest.mark.parametrize(
    ("setting", "status"), [("dry_run", BatchStatus.DRY_RUN), ("approve", BatchStatus.REFUSED)]
)
@in_virtual_time
async def test_a_chunk_does_not_run_in_a_dry_run_or_without_approval(setting, status):
    async with ideal({f"safety.{setting}": True, "safety.approve_timeout_s": 1}) as bench:
        result = await bench.run(*timed(16, y=5))
        assert (result.status, "move" in bench.arm.commands) == (status, False)


@in_virtual_time
async def test_an_arm_that_cannot_follow_rests_at_each_pose():
    async with ideal() as bench:
        result = await bench.run(*timed(16, y=5))
        assert bench.arm.commands.count("move") == 16
        assert [step.translation_m[1] for step in result.executed] == pytest.approx([0.08])


@in_virtual_time
async def test_the_driver_gets_no_more_than_one_move_at_once_and_within_the_speed_limit():
    async with ideal() as bench:
        given = []

        async def follow(waypoints, speed):
            given.append([each.duration_s for each in waypoints])
            return await bench.arm.move(waypoints[-1].pose, speed, False)

        bench.arm.follow = follow
        await bench.run(*timed(14, y=20), *timed(2, y=1))
        assert given == [pytest.approx([0.2] * 12), pytest.approx([0.2, 0.2, 0.05, 0.05])]
        await bench.run(*timed(1, y=-20), *timed(1, y=-20, slow=True), *timed(1, y=-20))
        assert given[-1] == pytest.approx([0.2, 0.4, 0.2])


def test_steps_too_small_for_the_xarm_add_up_to_one_that_it_takes():
    creeping = [Waypoint(Pose(vector(y=n * 3e-5)), 0.05) for n in range(1, 7)]
    lines = lines_through(Pose(), creeping, Pose(), Speed(0.1, 0.3))
    assert [each.goal.position[1] for each in lines] == pytest.approx([6e-5, 12e-5, 18e-5])


@in_real_time
async def test_the_xarm_runs_a_chunk_along_its_checked_path_without_stopping():
    async with on_twin(pace=2, start_delay_s=0.5) as bench:  # time to queue, on a busy machine
        plant, seen = bench.twin.plant, []
        command = plant.command_joints
        plant.command_joints = lambda joints: (command(joints), seen.append(plant.tcp().position))
        start, steps = bench.state.pose.position, arc()
        result = await bench.run(*steps)
    assert result.status is BatchStatus.COMPLETED
    corners = start + np.cumsum([vector(), *(step.translation_m for step in steps)], axis=0)
    path = np.linspace(corners[:-1], corners[1:], 80).reshape(-1, 3)
    assert max(np.linalg.norm(path - each, axis=1).min() for each in seen) < 0.0001
    speeds_m_s = np.linalg.norm(np.diff(seen, axis=0), axis=1) / 0.004
    assert speeds_m_s[15:-15] == pytest.approx(0.08, abs=0.004)
    assert length(result.arm.pose.position - corners[-1]) < 0.001


@in_real_time
async def test_a_stop_in_the_middle_discards_the_queue_and_the_next_chunk_runs():
    async with on_twin(pace=2) as bench:
        running = bench.run(*timed(60, seconds=0.2, y=4), CLOSE)
        await under_way(bench.twin)
        bench.controller.stop(Stop(StopCause.TASK, "moved"))
        result = await running
        assert result.status is BatchStatus.STOPPED
        assert 0.001 < result.executed[0].translation_m[1] < 0.12
        assert "gripper" not in " ".join(call.kind for call in commands(bench.twin)[-3:])
        again = await bench.run(*timed(4, z=4))
        assert again.executed[0].translation_m == pytest.approx([0, 0, 0.016], abs=0.001)


@pytest.mark.parametrize(
    ("steps", "count"),
    [
        ([move(z=-60), move(z=-20, slow=True)], 1),
        ([move(z=-240), move(z=-20, slow=True)], 2),
        ([move(z=-60), move(z=20, slow=True)], 2),
        ([move(z=-60), move(y=1, z=-20, slow=True)], 2),
        ([move(z=-60, turn=(0, 0, 5)), move(z=-20, slow=True)], 2),
        ([move(z=-60), move(z=-20)], 2),
    ],
)
def test_only_a_straight_line_within_one_moves_limit_runs_on_into_its_slow_part(steps, count):
    assert len(stretches(steps, 0.25, 1.6)) == count
    assert len(stretches(steps, 0.25, 1.6, approaches=False)) == len(condensed(steps)) == 2


@in_real_time
async def test_the_xarm_is_slow_for_all_of_an_approachs_slow_part_and_does_not_rest_before_it():
    async with on_twin(pace=2, start_delay_s=0.5) as bench:
        plant, seen = bench.twin.plant, []
        command = plant.command_joints
        plant.command_joints = lambda joints: (command(joints), seen.append(plant.tcp().position))
        start = bench.state.pose.position
        result = await bench.run(move(z=-40), move(z=-20, slow=True))
    down_m = start[2] - np.array(seen)[:, 2]
    speeds_m_s, down_m = np.diff(down_m) / 0.004, down_m[:-1]
    assert speeds_m_s[(down_m > 0.005) & (down_m < 0.055)].min() > 0.045
    assert speeds_m_s[down_m > 0.04].max() < 0.0505 < speeds_m_s.max()
    went = [(step.translation_m[2], step.slow) for step in result.executed]
    assert went == [(pytest.approx(-0.04), False), (pytest.approx(-0.02, abs=0.001), True)]


@in_real_time
async def test_an_approach_that_is_stopped_early_records_only_its_fast_part():
    async with on_twin({"motion.speed_m_s": 0.02}, pace=2) as bench:
        running = bench.run(move(z=-100), move(z=-20, slow=True))
        await under_way(bench.twin)
        bench.controller.stop(Stop(StopCause.TASK, "moved"))
        (step,) = (await running).executed
    assert -0.1 < step.translation_m[2] < 0 and not step.slow


@pytest.mark.parametrize("wall_m", [1.0, 0.02])
def test_the_panda_keeps_moving_through_its_waypoints_until_it_is_blocked(wall_m):
    poses = [Pose()]

    async def step(velocity):
        moved = poses[-1].moved(*velocity * 0.05)
        poses.append(replace(moved, position=np.minimum(moved.position, wall_m)))
        return poses[-1]

    waypoints = [Waypoint(Pose(vector(y=n * 0.005)), 0.05) for n in range(1, 11)]
    kept_up = asyncio.run(track(Pose(), waypoints, Speed(0.2, 0.8), 0.05, step))
    assert kept_up is (wall_m == 1.0)
    expected = np.minimum(np.arange(11) * 0.005, wall_m)[: len(poses)]
    assert [each.position[1] for each in poses[:11]] == pytest.approx(expected)
