"""A made-up mission, serialised by rclpy, for the tests of bags and of what reads them."""

import io
import json
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw
from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import Parameter
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage
from std_msgs.msg import String

from motormind_ros.core.asking import ModelCall, Role
from motormind_ros.core.geometry import Pose, from_rpy, vector
from motormind_ros.core.motion import ArmState, Batch, BatchResult, BatchStatus, Kind, Primitive
from motormind_ros.core.observations import Anchor, Fix, Mount, Observation, Survey, View
from motormind_ros.core.plan import (
    MissionResult,
    MissionState,
    Outcome,
    Phase,
    Plan,
    Relation,
    Requirement,
    Subgoal,
    Verdict,
)
from motormind_ros.core.values import Event, Ids, Truth
from motormind_ros.episodes import layout
from motormind_ros.episodes.rosbag.decoding import _typestore
from motormind_ros.episodes.rosbag.definitions import definition
from motormind_ros.episodes.rosbag.writer import BagWriter, Channel, Entry
from motormind_ros.ros import topics
from motormind_ros.ros.convert import build, to_message

START_S = 100.0
SIZE = (160, 120)
CUBE = vector(0.4, 0.0, 0.02)
DOWN = from_rpy(np.pi, 0, 0)
# One camera looks straight down on the cube, so the cube is in the middle of its picture.
RIG = """\
version: 1
arm: {home_joints_deg: [0, -30, -60, 0, 90, 0]}
table: {height_m: 0}
workspace: {min_m: [0.1, -0.45, -0.01], max_m: [0.75, 0.45, 0.6]}
cameras:
  scene: {mount: fixed, topic_prefix: /camera/scene, position_m: [0.4, 0, 0.5],
          quaternion_xyzw: [1, 0, 0, 0]}
  wrist: {mount: wrist, topic_prefix: /camera/wrist, position_m: [0.075, 0, 0.04],
          quaternion_xyzw: [0, 0, 0, 1]}
"""
_NAMES = {t.value: t for t in vars(topics).values() if isinstance(t, topics.Topic)}


def jpeg(shade=0, size=SIZE):
    picture = Image.new("RGB", size, (150, 130, 100 + shade % 100))
    x, y = size[0] / 2, size[1] / 2
    ImageDraw.Draw(picture).rectangle((x - 6, y - 6, x + 6, y + 6), (20, 60, 220))
    picture.save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def view(shade=0):
    return View("scene", Mount.FIXED, *SIZE, jpeg(shade))


def story(mission="m1", instruction="pick up the blue cube", model="stand-in", said="fine"):
    """The seconds and values of a mission that succeeds. `said` is in every free text."""
    whole, ids = Ids(mission), Ids(mission, "s1", "a1")
    subgoal = Subgoal("s1", "pick", f"lift it ({said})", f"it is held ({said})", "blue cube")
    needed = Requirement(f"the cube is held ({said})", Relation.HELD, "blue cube")
    above = ArmState(pose=Pose(CUBE + vector(z=0.1), DOWN), opening_m=0.08, armed=True)
    holding = replace(above, pose=Pose(CUBE, DOWN), opening_m=0.04, hold=Truth.TRUE)
    fix = Fix(f"blue cube ({said})", CUBE, vector(0.04, 0.04, 0.04), 0, 0.004, 0.002, "depth", ())
    anchors = (Anchor("grasp", said, holding.pose, True, 0.06),)
    steps = (Primitive(Kind.MOVE, vector(z=-0.1)), Primitive(Kind.GRIPPER))
    done = (Primitive(Kind.MOVE, vector(z=-0.0997)), Primitive(Kind.GRIPPER, opening_m=0.04))

    def call(role, reply, *images, ids=ids):
        prompt = f"{instruction}\n[image 0]"
        usage = {"input_tokens": 100, "output_tokens": 10, "cost_usd": 0.002}
        return ModelCall(ids, role, model, f"Be brief. {said}", prompt, images, reply, **usage)

    listed = {"label": f"blue cube ({said})", "box": [450, 430, 550, 570]}
    boxes = json.dumps({"objects": [listed], "choices": [{"phrase": 1, "object": 1}]})
    return [
        (0.0, MissionState(whole, Phase.PLANNING, instruction)),
        (0.5, replace(call(Role.PLANNER, said, view(1), ids=whole), latency_s=0.4)),
        (0.5, Plan((needed,), (subgoal,), said)),
        (0.6, MissionState(ids, Phase.ATTEMPTING, instruction, subgoal)),
        (0.7, Observation("o1", above, (view(2),))),
        (1.0, replace(call(Role.LOCATOR, boxes, view(2)), latency_s=0.3)),
        (1.1, Survey(ids, "o1", fix, anchors=anchors, remarks=(said,))),
        (1.5, replace(call(Role.EXECUTOR, said, view(2)), latency_s=0.3)),
        (1.5, Event(ids, "executor", "proposal", said)),
        (1.6, Batch(ids, "e1", "o1", above.pose, steps)),
        (2.0, above),
        (3.0, BatchResult(ids, BatchStatus.COMPLETED, "", steps, steps, done, holding)),
        (3.1, MissionState(ids, Phase.VERIFYING, instruction, subgoal)),
        (3.4, Verdict(ids, True, said, "measured")),
        (3.8, Verdict(whole, True, said, "measured", met=(Truth.TRUE,))),
        (4.0, MissionResult(mission, Outcome.SUCCEEDED, said, model, 4.0, 1.4)),
        (4.0, MissionState(whole, Phase.ENDED, instruction)),
    ]


def with_changes(values, changes):
    """With these fields replaced in every value of each type."""
    return [(at, replace(value, **changes.get(type(value), {}))) for at, value in values]


def slab(x, y, z):
    """The points of a level square, 12 mm across."""
    return np.array([(x + i * 0.004, y + j * 0.004, z) for i in (-1, 0, 1) for j in (-1, 0, 1)])


def collision(scene, payload=None, stop_m=0.07):
    """The story, in which the descent ends in a collision fault with the TCP at that height."""
    fault = "the arm reports error 31 (collision, or a wrong payload setting)"
    arm = ArmState(
        pose=Pose(CUBE * [1, 1, 0] + vector(z=stop_m), DOWN), opening_m=0.03, fault=fault
    )
    moved = (Primitive(Kind.MOVE, vector(z=stop_m - 0.12)),)
    changes = {
        Batch: {"scene": scene, "payload": payload},
        BatchResult: {
            "status": BatchStatus.FAULTED,
            "reason": fault,
            "arm": arm,
            "executed": moved,
        },
        Verdict: {"done": False},
        MissionResult: {"outcome": Outcome.FAULTED, "reason": fault},
    }
    return with_changes(story(), changes)


def serialised(message, kind):
    """As on the wire: without the unused bytes that rclpy may leave at the end."""
    data = serialize_message(message)
    store = _typestore(kind, definition(kind))
    parser = store.get_msgdef(kind)
    return data[: 4 + parser.deserialize_cdr_le(data[4:], 0, parser.cls, store)[1]]


def messages(values, namespace="/motormind", video=True, start_s=START_S, frame=jpeg, version=1):
    """Each channel, and the entries in order of time."""
    rows = [(at, _NAMES[type(value)].name, to_message(value)) for at, value in values]
    if video:
        settings = {layout.FORMAT_PARAMETER: version, "profile": "default", "record.enabled": True}
        parameters = [Parameter(k, value=v).to_parameter_msg() for k, v in settings.items()]
        rows[:0] = [
            (0.0, layout.SETTINGS_TOPIC, ParameterEvent(new_parameters=parameters)),
            (0.0, layout.RIG_TOPIC, String(data=RIG)),
        ]
        k = [150.0, 0.0, 79.5, 0.0, 150.0, 59.5, 0.0, 0.0, 1.0]
        lens = CameraInfo(width=SIZE[0], height=SIZE[1], k=k, d=[0.0] * 5)
        for second in range(int(values[-1][0])):
            for camera in "scene", "wrist":
                image = build(CompressedImage, format="jpeg", data=frame(20 * second))
                rows.append((second + 0.1, layout.LENS_TOPIC.format(camera=camera), lens))
                rows.append((second + 0.1, layout.FRAME_TOPIC.format(camera=camera), image))
    channels, entries = {}, []
    for at, name, message in sorted(rows, key=lambda row: row[0]):
        topic = f"{namespace}/{name}"
        kind = f"{type(message).__module__.split('.')[0]}/msg/{type(message).__name__}"
        channels[topic] = Channel(topic, kind, latched=name == topics.MISSION.name)
        entries.append(Entry(topic, round((start_s + at) * 1e9), serialised(message, kind)))
    return list(channels.values()), entries


def write_bag(folder, values=None, **options):
    """A bag with one chunk for every eight messages."""
    channels, entries = messages(values or story(), **options)
    writer = BagWriter(folder, channels)
    for first in range(0, len(entries), 8):
        writer.commit(entries[first : first + 8])
    writer.close()
    return folder
