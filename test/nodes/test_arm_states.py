"""Perception knows since when the robot has rested, and waits for a state only while it moves."""

import asyncio

import pytest

from motormind_ros.core.geometry import Pose, vector
from motormind_ros.core.motion import ArmState
from motormind_ros.nodes.feeds import arm_states
from motormind_ros.nodes.feeds.arm_states import ArmStates


@pytest.fixture(autouse=True)
def on_a_busy_machine_too(monkeypatch):
    monkeypatch.setattr(arm_states, "_JUST_NOW_S", 60.0)


def heard(*states):
    """Each is the height and the jaws' gap in mm, and whether it says that it moves."""
    arm = ArmStates()
    for stamp_s, (z_mm, gap_mm, moving) in enumerate(states):
        pose = Pose(vector(z=z_mm / 1000))
        arm.hear(ArmState(stamp_s, pose, opening_m=gap_mm / 1000, moving=moving))
    return arm


@pytest.mark.parametrize(
    ("states", "since_s"),
    [
        ([(9, 80, True), (10, 80, True), (10, 80, True), (10, 80, False)], 1),
        ([(9, 80, True), (9.8, 80, True), (10, 80, False)], 2),
        ([(10, 80, True), (10, 40, True), (10, 40, False), (10, 40, False)], 1),
        ([(9, 80, True), (10, 80, True)], None),
        ([(9, 80, True), (10, 80, False), (10, 80, True)], None),
    ],
)
def test_the_arrival_is_the_first_state_at_the_final_pose_and_is_given_once(states, since_s):
    arm = heard(*states)
    arrival = arm.take_arrival()
    assert (arrival and arrival.arm.stamp_s) == since_s
    arm.hear(arm.latest)
    assert arm.take_arrival() is None


def test_an_old_arrival_is_not_given(monkeypatch):
    monkeypatch.setattr(arm_states, "_JUST_NOW_S", 0.0)
    assert heard((9, 80, True), (10, 80, False)).take_arrival() is None


@pytest.mark.parametrize("moving", [False, True])
def test_only_a_moving_arms_next_state_is_waited_for(moving):
    async def check():
        arm = heard((10, 80, moving))
        current = asyncio.ensure_future(arm.current())
        await asyncio.sleep(0.01)
        arm.hear(ArmState(1.0))
        assert (await current).stamp_s == (1.0 if moving else 0.0)

    asyncio.run(check())
