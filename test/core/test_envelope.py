"""No accepted batch leaves the envelope, and a refusal says what to change."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.arm import CLOSE, HOME, OPEN, make_rig, move, wait

from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.envelope.check import ArmPosture, Envelope
from motormind_ros.core.envelope.margins import straight
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.geometry import Pose, from_rotvec, vector
from motormind_ros.core.motion import Kind, Payload, Primitive
from motormind_ros.core.settings import load_settings

SETTINGS = load_settings()
KEEP_OUT = {
    "post": {"min_m": (0.5, 0.2, 0), "max_m": (0.54, 0.24, 0.3)},
    "sheet": {"min_m": (0.3, -0.301, 0), "max_m": (0.6, -0.3, 0.15)},
}
RIG = make_rig(workspace={"keep_out": KEEP_OUT})
CHAIN = Chain(RIG)
ENVELOPE = Envelope(RIG, SETTINGS, CHAIN)
CUBE = Payload("cube", Pose(vector(z=0.01)), vector(0.04, 0.04, 0.04))  # hangs 30 mm


def at(x, y, z, turn=(0, 0, 0), opening_m=0.0016, payload=None):
    """In mm, and degrees from pointing down."""
    home = CHAIN.tcp(CHAIN.home_rad)
    shift = vector(x, y, z) / 1000 - home.position
    sweep = straight(home, shift, np.radians(turn), 0.2)
    return ArmPosture(sweep.pose(-1), CHAIN.follow(CHAIN.home_rad, sweep), opening_m, payload)


def verdict(start, *steps, envelope=ENVELOPE):
    try:
        envelope.check(steps, start)
    except Refusal as refusal:
        return refusal.message
    return "accepted"


@pytest.mark.parametrize(
    ("start", "steps", "says"),
    [
        ((400, 0, 50), [wait(1), move(z=-50)], "step 2 (move) would take the fingers 6.2 mm below"),
        ((400, 0, 50), [move(x=240)], "TCP 20.1 mm beyond the reach of 620 mm"),
        ((300, 0, 300), [move(z=150)], "palm 22.1 mm beyond the workspace's upper limit"),
        ((300, 300, 200), [move(y=100)], "beyond the workspace's left limit (left 450 mm)"),
        ((170, 100, 100), [move(y=-200)], "nearer to the base than 180 mm"),
        ((400, -180, 130), [move(y=-180)], "fingers"),
        ((400, 0, 100), [move(y=260)], "260 mm, 10 mm over the limit of 250 mm"),
        ((400, 0, 100), [move(turn=(0, 0, 100))], "turns 100 degrees"),
        ((400, 0, 100), [move(y=200), move(y=-200)] * 3, "by step 5 (move) the batch travels"),
        ((400, 0, 100), [Primitive(Kind.PUSH, vector(y=0.3))], "50 mm over"),
        ((400, 0, 100), [wait(11)], "1 s over"),
        ((400, 0, 100), [wait(-1)], "negative"),
        ((400, 0, 100), [Primitive(Kind.GRIPPER, opening_m=0.1)], "12 mm over"),
        ((400, 0, 100), [wait(0)] * 13, "send 1 to 12"),
        ((400, 0, 100), [], "send 1 to 12"),
        ((400, 0, 100), [move(x=math.nan)], "not finite"),
        ((400, 0, 100), [replace(HOME, duration_s=math.inf)], "not finite"),
        ((400, 0, 100), [move(x=1e308)], "over the limit"),
        ((400, 0, 100), [move(turn=(0, 0, 90))] * 3 + [move(y=-200, turn=(0, 0, 89))], "joint 6"),
    ],
)
def test_a_refusal_names_the_step_the_limit_and_the_excess(start, steps, says):
    assert says in verdict(at(*start), *steps)


def test_the_floor_allows_for_tilt_and_opening():
    assert verdict(at(400, 0, 50), move(z=-43)) == "accepted"
    assert "fingers" in verdict(at(400, 0, 50, turn=(0, 20, 0)), move(z=-43))
    tilted = at(400, 0, 17, turn=(20, 0, 0))
    assert verdict(tilted, CLOSE) == "accepted"
    assert "step 1 (gripper) would take the fingers" in verdict(tilted, OPEN)


def test_the_floor_follows_a_sloping_table():
    envelope = Envelope(make_rig(table={"slope": (0.03, 0)}), SETTINGS, CHAIN)
    assert "below the floor" in verdict(at(300, 0, 18), move(x=200), envelope=envelope)


def test_a_turn_that_is_clear_at_both_ends_is_refused_for_its_middle():
    rod = Payload("rod", Pose(vector(z=0.05)), vector(0.005, 0.005, 0.1))
    start = at(400, 0, 85, turn=(40, 0, 0), payload=rod)
    assert "payload" in verdict(start, move(turn=(-80, 0, 0)))
    assert verdict(start, move(z=10), move(turn=(-80, 0, 0)), move(z=-10)) == "accepted"


def test_the_wrist_camera_counts():
    assert "camera 'wrist'" in verdict(at(400, 220, 100), move(x=30))


def test_the_way_home_is_checked():
    assert verdict(at(400, -200, 50), HOME) == "accepted"
    assert "keep-out box 'sheet'" in verdict(at(400, -340, 20), HOME)
    kerb = {"kerb": {"min_m": (0.3, -0.301, 0), "max_m": (0.6, -0.3, 0.05)}}
    low = Envelope(make_rig(workspace={"keep_out": kerb}), SETTINGS, CHAIN)
    assert "step 3 (home)" in verdict(at(400, -340, 200), wait(0), move(z=-190), HOME, envelope=low)


@pytest.mark.parametrize("error_mm", [-4, 0, 4, 7])
def test_a_payload_box_that_is_a_little_off_can_be_lifted_and_set_down(error_mm):
    resting = at(400, 0, 30 - error_mm, opening_m=0.04, payload=CUBE)
    assert verdict(resting, move(z=80), move(y=100), move(z=-80), OPEN, move(z=50)) == "accepted"
    assert "payload" in verdict(resting, move(z=-13))


def test_a_payload_stops_counting_once_it_is_released():
    holding = at(400, 0, 30, opening_m=0.04, payload=CUBE)
    assert verdict(holding, OPEN, move(z=-20)) == "accepted"
    assert "payload" in verdict(holding, CLOSE, move(z=-20))


@pytest.mark.parametrize("size", [(0.1, 0.1, math.nan), (0.1, -0.1, 0.1), (0.1, 0.1, 40)])
def test_a_payload_of_no_possible_size_is_refused(size):
    broken = replace(CUBE, size_m=vector(*size))
    assert "payload" in verdict(at(400, 0, 100, payload=broken), wait(0))


def test_an_arm_that_is_outside_may_only_come_back_in():
    low = at(400, 0, 2)
    assert verdict(low, move(z=2)) == verdict(low, move(y=20, z=50)) == "accepted"
    assert verdict(low, OPEN) == "accepted"
    assert "already" in verdict(low, move(z=-0.01))
    assert "first move back in" in verdict(low, move(y=20))
    assert "step 2" in verdict(low, move(z=50), move(z=-50))
    assert verdict(at(640, 0, 50), move(x=-5)) == "accepted"


def test_an_arm_inside_a_keep_out_box_may_not_leave_through_it():
    inside = at(400, -290, 100)
    assert verdict(inside, move(y=60)) == "accepted"
    assert "sheet" in verdict(inside, move(y=-60))
    assert "close the fingers" in verdict(at(400, -300, 130, opening_m=0.08), CLOSE)


def test_an_arm_that_measures_a_hair_beyond_a_limit_may_move_along_it():
    assert verdict(at(400, 0, 6.0), move(y=50)) == "accepted"


def test_a_pose_that_the_joints_cannot_reach_is_refused_before_the_arm_faults():
    roomy = Envelope(make_rig(workspace={"max_m": (1, 1, 1)}), SETTINGS, CHAIN)
    assert "stretch" in verdict(at(480, 0, 400), move(x=139, z=150), envelope=roomy)


def test_the_predicted_joints_put_the_tcp_at_the_target():
    posture = at(450, -150, 80, turn=(10, -20, 60))
    reached = RIG.arm.model.flange(posture.joints_rad) @ RIG.arm.tcp_in_flange
    assert np.abs(reached.offset_to(posture.pose)).max() < 3e-4


# The check below shares no geometry with the envelope: it moves points, with SciPy's rotations.

CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
SLOPED = make_rig(workspace={"keep_out": KEEP_OUT}, table={"slope": (0.02, -0.01)})


class AnyJoints(Chain):
    """Follows any path, so that the geometry alone decides."""

    def follow(self, joints_rad, sweep):
        return joints_rad


def boxes(opening_m, payload):
    """The centre, axes and size of each body in the TCP's frame."""
    gripper, camera = SLOPED.gripper, SLOPED.cameras["wrist"]
    palm, tip, flange = gripper.palm_behind_tcp_m, gripper.tip_beyond_tcp_m, SLOPED.arm.tcp_offset_m
    optical = Rotation.from_quat(camera.quaternion_xyzw).as_matrix()
    housing = (
        vector(*camera.position_m) - (0, 0, flange) - optical[:, 2] * camera.body_size_m[2] / 2
    )
    found = [
        ((0, 0, -(palm + flange) / 2), np.eye(3), (*gripper.palm_size_m, flange - palm)),
        (housing, optical, camera.body_size_m),
    ]
    for side in -1, 1:
        middle = 0, side * (opening_m + gripper.finger_thickness_m) / 2, (tip - palm) / 2
        size = gripper.finger_width_m, gripper.finger_thickness_m, tip + palm
        found.append((middle, np.eye(3), size))
    if payload:
        found.append((payload.pose_in_tcp.position, payload.pose_in_tcp.rotation, payload.size_m))
    return [np.array(part, dtype=float) for part in zip(*found, strict=True)]


def edges_of(corners):
    pairs = [(a, b) for a, b in itertools.combinations(range(8), 2) if (a ^ b) in (1, 2, 4)]
    first, second = zip(*pairs, strict=True)
    return corners[..., first, :], corners[..., second, :]


def pierces(starts, ends, half):
    """Whether any segment meets a box about the origin."""
    with np.errstate(all="ignore"):
        one, other = (-half - starts) / (ends - starts), (half - starts) / (ends - starts)
    enter, leave = np.minimum(one, other).max(-1), np.maximum(one, other).min(-1)
    return bool((np.maximum(enter, 0) <= np.minimum(leave, 1)).any())


def breach(positions, rotations, opening_m, payload):
    centres, axes, sizes = boxes(opening_m, payload)
    local = centres[:, None] + (CORNERS * sizes[:, None]) @ axes.swapaxes(1, 2)
    # Poses lie along the last axis, where NumPy reduces fastest.
    points = (local.reshape(-1, 3) @ rotations.T.reshape(3, -1)).reshape(len(local), 8, 3, -1)
    points += positions.T
    low, high = points.min(axis=1), points.max(axis=1)
    space, table, sink = SLOPED.workspace, SLOPED.table, SETTINGS.safety.payload_slack_m
    above = points[:, :, 2] - table.slope[0] * points[:, :, 0] - table.slope[1] * points[:, :, 1]
    radial = np.hypot(*positions.T[:2])
    if above[:4].min() < table.height_m + space.floor_margin_m:
        return "floor"
    if above.min() < table.height_m - sink:
        return "payload in the table"
    if (low.min(axis=2)[:, :2] < space.min_m[:2]).any() or (high.max(axis=2) > space.max_m).any():
        return "workspace"
    if radial.max() > SLOPED.arm.reach_m or radial.min() < SLOPED.arm.inner_reach_m:
        return "reach"
    for name, box in space.keep_out.items():
        least, most = np.array(box.min_m), np.array(box.max_m)
        bodies, poses = np.nonzero(((high > least[:, None]) & (low < most[:, None])).all(axis=1))
        if len(poses):  # two boxes meet only if an edge of one meets the other
            ours, middle = points[bodies, :, :, poses], (least + most) / 2
            theirs = middle + CORNERS * (most - least) - ours.mean(axis=1, keepdims=True)
            theirs = theirs @ rotations[poses] @ axes[bodies]
            if pierces(*edges_of(ours - middle), (most - least) / 2):
                return name
            if pierces(*edges_of(theirs), sizes[bodies][:, None] / 2):
                return name
    return ""


def joint_path(start, end):
    joints = np.linspace(start, end, 1000)
    positions, turns = np.zeros((len(joints), 3)), Rotation.identity(len(joints))
    for joint, angles in zip(RIG.arm.model.joints, joints.T, strict=True):
        positions += turns.apply(joint.origin.position)
        turns *= Rotation.from_matrix(joint.origin.rotation) * Rotation.from_rotvec(
            angles[:, None] * [0, 0, 1]
        )
    return positions + turns.apply([0, 0, SLOPED.arm.tcp_offset_m]), turns.as_matrix()


def dense_breach(start, steps):
    position, rotation = start.pose.position, start.pose.rotation
    opening_m, payload = start.opening_m, start.payload
    for step in steps:
        positions, rotations = position[None], rotation[None]
        if step.kind is Kind.GRIPPER:
            opening_m = step.opening_m
            payload = None if opening_m > start.opening_m + 0.002 else payload
        elif step.kind is Kind.HOME:
            positions, rotations = joint_path(start.joints_rad, CHAIN.home_rad)
        elif step.kind is not Kind.WAIT:
            travel_m = np.linalg.norm(step.translation_m) + 0.2 * np.linalg.norm(step.rotation_rad)
            shares = np.linspace(0, 1, int(travel_m / 0.0007) + 2)[:, None]
            positions = position + shares * step.translation_m
            rotations = Rotation.from_rotvec(shares * step.rotation_rad).as_matrix() @ rotation
        if found := breach(positions, rotations, opening_m, payload):
            return found
        position, rotation = positions[-1], rotations[-1]
    return ""


def arbitrary_starts(chance, count):
    while count:
        place = chance.uniform((200, -380, 5), (600, 380, 400))
        place[2] *= chance.choice([0.2, 1])
        turn = chance.normal(0, (15, 15, 50))
        box = Pose(chance.normal(0, 0.02, 3), from_rotvec(chance.normal(0, 1, 3)))
        payload = Payload("", box, chance.uniform(0.005, 0.15, 3)) if count % 2 else None
        try:
            start = at(*place, turn, chance.uniform(0, 0.088), payload)
        except Refusal:
            continue
        gaps = np.arange(0, start.opening_m, 0.02)  # the space between the fingers counts as tool
        if not dense_breach(start, [wait(0), *(replace(CLOSE, opening_m=gap) for gap in gaps)]):
            count -= 1
            yield start


def arbitrary_step(chance):
    kind = Kind(chance.choice(["move"] * 5 + ["push", "gripper", "wait"]))
    numbers = np.array(
        [
            *chance.normal(0, chance.choice([0.005, 0.04, 0.12]), 3),
            *chance.normal(0, chance.choice([0, 0, 0.1, 0.6]) * (kind is Kind.MOVE), 3),
            chance.uniform(-0.002, 0.092),
            chance.uniform(-0.2, 10.5),
        ]
    )
    if chance.random() < 0.02:
        numbers[chance.integers(8)] = chance.choice([math.nan, math.inf, -math.inf])
    return Primitive(kind, numbers[:3], numbers[3:6], *numbers[6:])


def oversized(steps):
    limits = SETTINGS.motion
    travel = [s for s in steps if s.kind in (Kind.MOVE, Kind.PUSH)]
    return (
        not all(
            np.isfinite([*s.translation_m, *s.rotation_rad, s.opening_m, s.duration_s]).all()
            for s in steps
        )
        or any(np.linalg.norm(s.translation_m) > limits.max_step_m for s in travel)
        or any(np.linalg.norm(s.rotation_rad) > limits.max_step_rad for s in travel)
        or sum(np.linalg.norm(s.translation_m) for s in travel) > limits.max_batch_m
        or any(not 0 <= s.duration_s <= limits.max_wait_s for s in steps if s.kind is Kind.WAIT)
        or any(not 0 <= s.opening_m <= 0.088 for s in steps if s.kind is Kind.GRIPPER)
    )


def test_none_of_ten_thousand_arbitrary_batches_is_accepted_and_leaves_the_envelope():
    chance = np.random.default_rng(3)
    envelope = Envelope(SLOPED, SETTINGS, AnyJoints(SLOPED))
    accepted, caught = Counter(), Counter()
    for start in arbitrary_starts(chance, 250):
        for number in range(40):
            steps = [HOME] * (number == 0)
            steps += [arbitrary_step(chance) for _ in range(chance.integers(1, 4))]
            if verdict(start, *steps, envelope=envelope) == "accepted":
                assert not oversized(steps) and not dense_breach(start, steps), (start, steps)
                accepted[steps[0].kind] += 1
            elif number % 8 == 0 and not oversized(steps):
                caught[dense_breach(start, steps)] += 1
    assert 4000 < accepted.total() < 8000 and accepted[Kind.HOME] > 100
    # The dense check does see each kind of breach, and seldom finds a refusal needless.
    assert {"floor", "payload in the table", "workspace", "reach", "post", "sheet"} <= set(caught)
    assert caught[""] < 0.15 * caught.total()
