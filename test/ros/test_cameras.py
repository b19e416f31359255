"""The hub receives from any ordinary publisher, and says when a camera is not live."""

import asyncio
import time

import pytest
from support.cameras import Publisher, listening, until

from motormind_ros.core.errors import MotorMindError
from motormind_ros.ros.camera import reconnect
from motormind_ros.ros.camera.hub import Moment


@pytest.mark.parametrize("reliable", [True, False])
def test_fresh_frames_are_newer_than_the_call_and_carry_their_own_depth(reliable):
    async def check():
        async with listening() as (hub, link, prefix):
            camera = Publisher(link, prefix, reliable)
            await hub.fresh()
            for _ in range(5):
                before = camera.count
                frame = (await hub.fresh())["scene"]
                number = int(frame.rgb[0, 0, 0])
                assert 0 < (number - before) % 256 <= camera.count - before
                assert frame.depth_m[0, 0] == pytest.approx(1 + number / 1000)
            assert hub.problem() == ""
            assert hub.feeds["scene"].colour.reliability == camera.colour.qos_profile.reliability

    asyncio.run(check())


@pytest.mark.parametrize(("skew_s", "served"), [(0.0, True), (30.0, False), (-30.0, False)])
def test_a_frame_in_hand_serves_only_if_its_stamp_shows_that_it_is_late_enough(skew_s, served):
    async def check():
        async with listening(stale_s=30.0) as (hub, link, prefix):
            camera = Publisher(link, prefix)
            camera.skew_s = skew_s
            before = Moment(time.monotonic(), link.now())
            await hub.fresh()
            camera.paused = True
            await until(lambda: hub.feeds["scene"].colour.age_s() > 0.3)
            after = Moment(time.monotonic(), link.now())
            waits = [asyncio.ensure_future(hub.fresh(since=each)) for each in (before, after)]
            await asyncio.wait(waits, timeout=10 if served else 0.3, return_when="FIRST_COMPLETED")
            assert [each.done() for each in waits] == [served, False]

    asyncio.run(check())


# realsense-ros#2913
def test_a_camera_under_another_prefix_is_named_beside_the_expected_topic():
    async def check():
        async with listening(stale_s=0.1, start_s=0.1) as (hub, link, prefix):
            Publisher(link, "/old_style")
            await until(lambda: "/old_style" in hub.problem())
            with pytest.raises(MotorMindError) as raised:
                await hub.fresh()
            assert raised.value.code == "camera_stale"
            assert f"{prefix}/color/image_raw" in raised.value.message
            assert "cameras.scene.topic_prefix" in raised.value.message

    asyncio.run(check())


def test_missing_depth_names_the_driver_switch_unless_depth_is_not_wanted():
    async def check():
        async with listening() as (hub, link, prefix):
            Publisher(link, prefix, depth=False)
            await until(lambda: "align_depth.enable:=true" in hub.problem())
        async with listening(depth=False) as (hub, link, prefix):
            Publisher(link, prefix, depth=False)
            assert (await hub.fresh())["scene"].depth_m is None

    asyncio.run(check())


# realsense-ros#3493
def test_an_unplugged_camera_is_stale_and_may_return_with_another_size_and_reliability():
    async def check():
        async with listening(stale_s=0.5) as (hub, link, prefix):
            camera = Publisher(link, prefix)
            await until(lambda: hub.latest("scene"))
            camera.unplug()
            await until(lambda: hub.latest("scene") is None and "no frame on" in hub.problem())
            Publisher(link, prefix, reliable=False, size=(16, 12))
            frame = (await hub.fresh())["scene"]
            assert (frame.intrinsics.width, frame.rgb.shape) == (16, (12, 16, 3))
            await until(lambda: not hub.problem())

    asyncio.run(check())


# librealsense#10775
@pytest.mark.parametrize("skew_s", [30.0, -30.0])
def test_staleness_follows_arrival_whatever_the_stamps_claim(skew_s):
    async def check():
        async with listening(stale_s=0.5) as (hub, link, prefix):
            camera = Publisher(link, prefix)
            camera.skew_s = skew_s
            await hub.fresh()
            assert hub.feeds["scene"].colour.skew_s() == pytest.approx(skew_s, abs=2)
            camera.paused = True
            await until(lambda: "no frame on" in hub.problem())

    asyncio.run(check())


@pytest.mark.parametrize("fault", ["frozen", "same_picture"])
def test_a_repeated_frame_is_frozen(fault):
    async def check():
        async with listening(stale_s=0.3, identical_is_frozen=True) as (hub, link, prefix):
            camera = Publisher(link, prefix)
            await hub.fresh()
            setattr(camera, fault, True)
            await until(lambda: "frozen" in hub.problem() and hub.latest("scene") is None)

    asyncio.run(check())


def test_a_second_publisher_is_a_fault_until_it_leaves():
    async def check():
        async with listening(stale_s=0.3, start_s=0.1) as (hub, link, prefix):
            Publisher(link, prefix)
            bag = Publisher(link, prefix)
            await until(lambda: "2 publishers" in hub.problem())
            with pytest.raises(MotorMindError, match="2 publishers"):
                await hub.fresh()
            bag.unplug()
            await until(lambda: not hub.problem())

    asyncio.run(check())


def test_an_unreadable_encoding_is_a_fault_until_it_changes():
    async def check():
        async with listening() as (hub, link, prefix):
            camera = Publisher(link, prefix)
            camera.encoding = "bayer_rggb8"
            with pytest.raises(MotorMindError, match="bayer_rggb8"):
                await hub.fresh()
            assert "bayer_rggb8" in hub.problem()
            camera.encoding = "rgb8"
            await until(lambda: not hub.problem())

    asyncio.run(check())


def test_a_bag_in_place_of_the_camera_is_a_fault():
    async def check():
        async with listening() as (hub, link, prefix):
            Publisher(link, prefix).skew_s = -600
            await hub.fresh()
            assert "looks recorded" in hub.problem()

    asyncio.run(check())


def test_a_deaf_hub_listens_afresh_and_a_hearing_one_is_left_alone(monkeypatch):
    monkeypatch.setattr(reconnect, "_RETRY_S", 0.05)

    async def check():
        async with listening() as (hub, link, prefix):
            Publisher(link, prefix)
            await hub.fresh()
            streams, ears = hub.feeds["scene"].images, []
            hearing = asyncio.ensure_future(reconnect.keep_hearing(link, streams, 1.0))
            await asyncio.sleep(1.3)
            assert streams[0]._listener is link
            for _ in range(2):
                ears.append(streams[0]._listener)
                streams[0]._subscription.callback = lambda _: None  # as if its port were lost
                await until(lambda: streams[0]._listener not in [link, *ears])
                assert (await hub.fresh())["scene"].depth_m is not None
            hearing.cancel()
            await asyncio.gather(hearing, return_exceptions=True)
            assert (await hub.fresh())["scene"].depth_m is not None

    asyncio.run(check())
