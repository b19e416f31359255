"""Actions become bounded primitives that reach the anchor from above, and commit no further than
the measurements allow."""

import contextlib
from dataclasses import replace

import numpy as np
import pytest
from support.logic import IDS, arm_at, down_at
from support.voxels import box, posture, scene_of
from support.world import RIG

from motormind_ros.core.asking import Rejected
from motormind_ros.core.envelope.sizes import check_sizes
from motormind_ros.core.geometry import Pose, length
from motormind_ros.core.motion import Kind, Payload
from motormind_ros.core.observations import Anchor, Survey
from motormind_ros.core.plan import Subgoal
from motormind_ros.core.routes.crossings import NUDGE_M
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Truth
from motormind_ros.roles.executor.actions import Gripper, MoveTo, Push, Rotate, Translate
from motormind_ros.roles.executor.motion_builder import resolve, strays
from motormind_ros.skills.registry import skill_of

HOVER = Anchor("above_target", "", down_at(0.4, 0.1, 0.12))
GRASP = Anchor("grasp", "", down_at(0.4, 0.1, 0.015), True, 0.06)
PUSH_END = Anchor(
    "push_end", "", down_at(0.4, 0.1, 0.02), through=(down_at(0.4, 0, 0.02),), push=True
)
PLACE = Anchor("place", "", down_at(0.4, 0.1, 0.03), True, 0.05)
OPEN, CLOSE = (Gripper(action="gripper", command=each) for each in ("open", "close"))
DEFAULT, PAPER = load_settings(), load_settings(profile="paper")


def to(name, left_mm=0, up_mm=0):
    return MoveTo(action="move_to", anchor=name, forward_mm=0, left_mm=left_mm, up_mm=up_mm)


def translate(direction, distance_mm):
    return Translate(action="translate", direction=direction, distance_mm=distance_mm)


def resolved(actions, arm, anchors=(HOVER, GRASP), skill="pick", settings=DEFAULT, **survey):
    found = Survey(IDS, "o", anchors=anchors, transit_z_m=0.15, **survey)
    return resolve(actions, skill_of(Subgoal("", skill, "", "")), arm, found, RIG, settings)


def end_of(result, arm):
    return arm.pose.position + sum(step.translation_m for step in result.primitives)


def whole_route(pose, anchor):
    for batch in resolved([to(anchor.name)], arm_at(pose=pose), (anchor,)).batches:
        check_sizes(batch, DEFAULT.motion, 0.088)
        yield from batch


def test_any_move_to_arrives_in_bounded_steps_and_travels_only_above_the_obstacles():
    random = np.random.default_rng(3)
    for _ in range(500):
        start, goal = random.uniform([0.2, -0.4, 0.01, -3], [0.6, 0.4, 0.45, 3], (2, 4))
        if random.random() < 0.3:
            goal = start + random.normal(0, 0.01, 4)
        anchor = Anchor("grasp", "", down_at(*goal), bool(random.integers(2)))
        pose = down_at(*start)
        for step in whole_route(pose, anchor):
            after = pose.moved(step.translation_m, step.rotation_rad)
            assert length(step.translation_m) <= DEFAULT.motion.max_step_m
            assert length(step.rotation_rad) <= DEFAULT.motion.max_step_rad
            if length(step.translation_m[:2]) > NUDGE_M:
                assert min(pose.position[2], after.position[2]) > 0.15 - 0.0031
            pose = after
        shift, turn = pose.offset_to(anchor.pose)
        assert length(shift) < 0.002
        assert length(turn) < 0.013


def test_the_jaws_are_set_before_the_descent_whose_end_is_slow():
    steps = resolved([to("grasp"), CLOSE], arm_at(0.4, 0.1, 0.12)).primitives
    assert [(step.kind.value, step.slow) for step in steps] == [
        ("gripper", False), ("move", False), ("move", True), ("gripper", False),
    ]  # fmt: skip
    assert (steps[0].opening_m, steps[-1].opening_m) == (0.06, 0.0)


@pytest.mark.parametrize("hold", [Truth.TRUE, Truth.UNKNOWN])
def test_going_to_an_anchor_never_opens_jaws_that_may_hold_something(hold):
    steps = resolved([to("place")], arm_at(hold=hold, opening_m=0.01), (PLACE,)).primitives
    assert {step.kind for step in steps} == {Kind.MOVE}


@pytest.mark.parametrize(
    "descent",
    [
        to("grasp"),
        to("above_target", up_mm=-105),
        translate("down", 285),
        Push(action="push", direction="down", distance_mm=240),
    ],
)
def test_a_provisional_aim_ends_the_batch_at_the_hover(descent):
    arm = arm_at(0.4, 0.1, 0.3)
    result = resolved([descent, CLOSE], arm, settled=False)
    assert end_of(result, arm) == pytest.approx(HOVER.pose.position)
    assert "provisional" in result.cut
    assert result.primitives[-1].kind is Kind.MOVE


def test_the_paper_profile_commits_as_written_and_has_no_move_to():
    arm = arm_at(0.4, 0.1, 0.3)
    result = resolved([translate("down", 285)], arm, settings=PAPER, settled=False)
    assert end_of(result, arm) == pytest.approx(GRASP.pose.position)
    with pytest.raises(Rejected, match="move_to is not allowed"):
        resolved([to("grasp")], arm, settings=PAPER)


def test_a_batch_ends_at_a_close():
    result = resolved([CLOSE, translate("up", 100)], arm_at(0.4, 0.1, 0.015))
    assert ([step.kind for step in result.primitives], bool(result.cut)) == ([Kind.GRIPPER], True)


def test_a_long_sideways_move_rises_first_unless_it_is_a_push():
    low, across = arm_at(z=0.02), [translate("left", 100)]
    assert end_of(resolved(across, low), low)[2] == pytest.approx(0.15)
    assert end_of(resolved(across, low, skill="push"), low)[2] == pytest.approx(0.02)


def test_short_steps_that_add_up_to_a_long_way_rise_too():
    low, steps = arm_at(z=0.02), [translate("left", 50)] * 3
    assert end_of(resolved(steps, low), low)[2] == pytest.approx(0.15)
    assert strays(steps)
    assert not strays(steps[:1])


def test_a_large_offset_from_an_anchor_leaves_the_cleared_way():
    assert strays([to("above_target", left_mm=200)])
    assert not strays([to("above_target", left_mm=10, up_mm=100)])


def test_a_push_does_not_dive_at_its_end_from_above():
    *down, push = resolved([to("push_end")], arm_at(0.4, 0.0, 0.09), (PUSH_END,), "push").primitives
    assert sum(each.translation_m for each in down) == pytest.approx([0, 0, -0.07])
    assert (push.kind, list(push.translation_m)) == (Kind.PUSH, pytest.approx([0, 0.1, 0]))


def test_a_load_is_released_only_at_its_place_and_to_the_gap_that_fits_there():
    held = {"hold": Truth.TRUE, "opening_m": 0.04}
    for arm in arm_at(0.4, 0.1, 0.2, **held), arm_at(0.4, -0.1, 0.03, **held):
        with pytest.raises(Rejected, match="would fall"):
            resolved([OPEN], arm, (PLACE,), "place")
    with pytest.raises(Rejected, match="would fall 200 mm"):
        resolved([OPEN], arm_at(**held), (), clearance_m=0.2)
    steps = resolved([to("place"), OPEN], arm_at(**held), (PLACE,), "place").primitives
    assert steps[-1].opening_m == 0.05


def test_a_push_is_straight_and_bounded():
    (step,) = resolved([to("push_end")], arm_at(0.4, 0.0, 0.02), (PUSH_END,), "push").primitives
    assert (step.kind, list(step.translation_m)) == (Kind.PUSH, pytest.approx([0, 0.1, 0]))
    with pytest.raises(Rejected, match="limit of 250 mm"):
        resolved([Push(action="push", direction="left", distance_mm=300)], arm_at())


def test_a_route_longer_than_a_batch_goes_in_two():
    far, arm = Anchor("grasp", "", down_at(0.42, 0.3, 0.02), True), arm_at(0.42, -0.3, 0.02)
    survey = Survey(IDS, "o", anchors=(far,), transit_z_m=0.4)
    skill = skill_of(Subgoal("", "pick", "", ""))
    route = resolve([to("grasp"), CLOSE], skill, arm, survey, RIG, DEFAULT)
    for batch in route.batches:
        check_sizes(batch, DEFAULT.motion, 0.088)
    assert [batch[-1].kind for batch in route.batches] == [Kind.MOVE, Kind.GRIPPER]
    assert np.allclose(end_of(route, arm), far.pose.position) and not route.cut


@pytest.mark.parametrize("anchors", [(), (Anchor("place", "", down_at(0.3, 0, 0.1), True),)])
def test_a_payload_is_not_let_go_after_a_tilt_until_its_height_is_measured(anchors):
    arm = arm_at(z=0.1, hold=Truth.TRUE, opening_m=0.04)
    tilt = Rotate(action="rotate", direction="tilt_left", degrees=90)
    batch = resolved([tilt, OPEN], arm, anchors, "move", clearance_m=0.005)
    assert {step.kind for step in batch.primitives} == {Kind.MOVE} and "measured" in batch.cut
    lying = arm_at(pose=arm.pose.moved([0, 0, 0], [1.57, 0, 0]), hold=Truth.TRUE, opening_m=0.04)
    with pytest.raises(Rejected, match="would fall 70 mm"):
        resolved([OPEN], lying, anchors, "move", clearance_m=0.07)


@pytest.mark.parametrize("shift", [{"left_mm": 30}, {"left_mm": -10}, {"up_mm": -20}])
def test_a_grasp_is_not_shifted_to_where_the_fingers_were_never_checked(shift):
    with pytest.raises(Rejected, match="do not shift it"):
        resolved([to("grasp", **shift)], arm_at(), settled=True)
    assert resolved([to("grasp", left_mm=4, up_mm=10)], arm_at(), settled=True).primitives


@pytest.mark.parametrize(
    ("shift", "falls"),
    [({}, False), ({"left_mm": 12}, False), ({"left_mm": 45}, True), ({"up_mm": 38}, True)],
)
def test_a_load_is_let_go_off_its_place_only_where_it_is_seen_not_to_fall(shift, falls):
    scene = scene_of(box("pedestal", (400, 100, 50), (60, 60, 100)))
    at = posture(400, 100 + shift.get("left_mm", 0), 124 + shift.get("up_mm", 0), scene)
    arm = arm_at(pose=at.pose, joints_rad=tuple(at.joints_rad), hold=Truth.TRUE, opening_m=0.04)
    place = Anchor("place", "", posture(400, 100, 124, scene).pose, True, 0.05)
    around = {"scene": scene, "payload": Payload("cube", Pose(), np.full(3, 0.04))}
    with pytest.raises(Rejected, match="would fall") if falls else contextlib.nullcontext():
        steps = resolved([OPEN], arm, (place,), "place", **around).primitives
        assert steps[-1].opening_m == 0.05


def test_a_load_is_tilted_only_as_its_anchors_or_a_free_move_ask():
    arm = arm_at(hold=Truth.TRUE, opening_m=0.04)
    tilt, back = (
        Rotate(action="rotate", direction=e, degrees=60) for e in ("tilt_left", "tilt_right")
    )
    with pytest.raises(Rejected, match="may spill"):
        resolved([tilt], arm, (PLACE,), "place")
    (step,) = resolved([tilt], arm, (HOVER,), "move").primitives
    tilted = replace(arm, pose=arm.pose.moved([0, 0, 0], step.rotation_rad))
    assert resolved([back], tilted, (PLACE,), "place").primitives
