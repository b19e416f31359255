"""The recorder: writes each mission as a bag, and publishes the settings and the rig for it."""

import asyncio
import os
from typing import Any

from rcl_interfaces.msg import ParameterEvent
from rclpy.callback_groups import CallbackGroup
from rclpy.context import Context
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage
from std_msgs.msg import String

from motormind_ros import msg
from motormind_ros.core.asking import Role
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.plan import MissionState
from motormind_ros.core.settings import walk
from motormind_ros.core.urdf import URDFS
from motormind_ros.core.values import EventKind, Ids
from motormind_ros.episodes import layout
from motormind_ros.episodes.recording import Recording
from motormind_ros.episodes.rosbag.writer import Channel, Entry
from motormind_ros.ros import topics
from motormind_ros.ros.convert import build, from_message
from motormind_ros.ros.node import BaseNode, give_way, run

_QUEUE = 100
_MIN_KEY_LENGTH = 8  # local servers are given placeholders such as "none", which are also words
_SUPERVISOR_POLL_S = 2.0


class Recorder(BaseNode):
    """Writes each mission's topics to a bag of its own."""

    def __init__(self, context: Context, **options: Any) -> None:
        super().__init__("recorder", context, ("record",), **options)
        self._channels: list[Channel] = []
        self._types: dict[str, Any] = {}
        for topic in vars(topics).values():
            if isinstance(topic, topics.Topic) and topic.recorded:
                self._subscribe(
                    getattr(msg, topic.value.__name__), topic.name, topic.qos, topic.group
                )
        self._subscribe(String, topics.CONTROLLER_BOOT, topics.LATCHED)
        send_settings = self._outlet(ParameterEvent, layout.SETTINGS_TOPIC, topics.LATCHED)
        send_rig = self._outlet(String, layout.RIG_TOPIC, topics.LATCHED)
        for camera in self.rig.cameras:
            self._subscribe(
                CompressedImage, layout.FRAME_TOPIC.format(camera=camera), topics.LATEST
            )
            self._subscribe(CameraInfo, layout.LENS_TOPIC.format(camera=camera), topics.LATEST)
        self._recording = Recording(
            self._channels,
            lambda: self.get_clock().now().nanoseconds,
            self._mission_of,
            self._complain,
            self._keys(),
        )
        send_settings(self._settings_message())
        send_rig(build(String, data=self._rig_text()))
        self.spawn(self._watch_supervisor())

    def _rig_text(self) -> str:
        """The file as it was written, unless it would be incomplete without a URDF beside it."""
        if self.rig.arm.urdf not in URDFS.built_in:
            return self.rig.model_dump_json(indent=2)
        with open(self._rig_path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()

    async def close(self) -> None:
        await self._recording.close()

    def _keys(self) -> list[bytes]:
        """No node publishes a key, but someone may paste one into an instruction."""
        names = {self.settings.model.endpoint(role).api_key_env for role in Role}
        names.add(self.settings.policy.api_key_env)
        keys = [os.fsencode(os.environ.get(name, "").strip()) for name in names]
        return [key for key in keys if len(key) >= _MIN_KEY_LENGTH]

    def _subscribe(
        self, message_type: Any, name: str, qos: QoSProfile, group: CallbackGroup | None = None
    ) -> None:
        topic = self.resolve_topic_name(name)
        type_name = f"{message_type.__module__.split('.')[0]}/msg/{message_type.__name__}"
        latched = qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
        self._channels.append(Channel(topic, type_name, qos.depth, latched))
        self._types[topic] = message_type

        def receive(data: bytes) -> None:
            if message_type is msg.MissionState:
                self._on_state(deserialize_message(data, message_type))
            self._recording.add(topic, data)
            if message_type is msg.MissionResult:
                self._recording.on_result(deserialize_message(data, message_type).mission)

        every = QoSProfile(depth=_QUEUE, durability=qos.durability)
        self.create_subscription(message_type, name, receive, every, callback_group=group, raw=True)

    def _outlet(self, message_type: Any, name: str, qos: QoSProfile) -> Any:
        """Publishes on a topic that is recorded like any other.

        `serialize_message` is no short cut: it can leave uninitialised memory after the message.
        """
        self._subscribe(message_type, name, qos)
        return self.create_publisher(message_type, name, qos).publish

    def _on_state(self, message: Any) -> None:
        try:
            state = from_message(message, MissionState)
        except MotorMindError as error:
            self.get_logger().error(f"ignored a mission state: {error}")
        else:
            self._recording.on_state(state)

    def _mission_of(self, entry: Entry) -> str:
        message = deserialize_message(entry.data, self._types[entry.topic])
        return str(getattr(getattr(message, "ids", message), "mission", ""))

    def _complain(self, mission: str, text: str) -> None:
        self.get_logger().error(text)
        self.tell(Ids(mission), EventKind.ALERT, text)

    def _settings_message(self) -> ParameterEvent:
        values = {
            layout.FORMAT_PARAMETER: layout.FORMAT_VERSION,
            "profile": self.get_parameter_or("profile").value or "default",
            "use_sim_time": self.get_parameter("use_sim_time").value,
            # ROS cannot tell the type of an empty list, so that one goes as text.
            **{
                name: "[]" if value == [] else value
                for name, value, _ in walk(self.settings)
                if value is not None
            },
        }
        return ParameterEvent(
            node=self.get_fully_qualified_name(),
            new_parameters=[
                Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
            ],
        )

    async def _watch_supervisor(self) -> None:
        """A supervisor that dies never ends its mission, and the bag would fill the disk."""
        while True:
            await asyncio.sleep(_SUPERVISOR_POLL_S)
            if not self.count_publishers(self.resolve_topic_name(topics.MISSION.name)):
                self._recording.end()


def main() -> int:
    """The executable `motormind_recorder`. Gives its exit status."""
    give_way()  # to the deciding nodes too
    return run(Recorder)
