"""A step of ROS time is told from time that passes, however slowly."""

import asyncio

import pytest
from support.arm import in_virtual_time

from motormind_ros.arm.clock_watch import ClockWatch


async def after(start_s, passed_s, wall_s):
    readings = [start_s, start_s + passed_s]
    watch = ClockWatch(lambda: readings.pop(0) if len(readings) > 1 else readings[0], 1.0)
    assert not watch.problem()
    await asyncio.sleep(wall_s)
    return watch


@pytest.mark.parametrize(
    ("passed_s", "says"), [(30.05, "jumped ahead by 30.0 s"), (-5, "jumped back by 5.0 s")]
)
@in_virtual_time
async def test_a_step_is_named_for_a_second(passed_s, says):
    watch = await after(100.0, passed_s, 0.05)
    assert says in watch.problem() and says in watch.problem()
    await asyncio.sleep(1.1)
    assert not watch.problem()


@pytest.mark.parametrize(
    ("start_s", "passed_s", "wall_s"),
    [(100, 0.05, 0.05), (100, 30, 30), (100, 0, 30), (100, -0.5, 0.05), (0, 500, 0.05)],
    ids=["running", "a late process", "paused", "a small correction", "first heard"],
)
@in_virtual_time
async def test_these_are_no_steps(start_s, passed_s, wall_s):
    assert not (await after(start_s, passed_s, wall_s)).problem()
