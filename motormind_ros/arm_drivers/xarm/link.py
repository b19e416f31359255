"""The xArm driver's services, topics and gripper action, over rclpy."""

import asyncio
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from control_msgs.action import GripperCommand
from rclpy.action import ActionClient
from rclpy.node import Node
from sensor_msgs.msg import JointState
from xarm_msgs import srv
from xarm_msgs.msg import RobotMsg

from motormind_ros.arm.xarm.driver import Report
from motormind_ros.arm.xarm.services import SERVICE_TYPES
from motormind_ros.core.rig import Rig
from motormind_ros.ros.asyncio_bridge import from_ros
from motormind_ros.ros.convert import build
from motormind_ros.ros.discovery.arm import absent_gripper, silent_reports
from motormind_ros.ros.wait_sets import Frequent


class XArmLink:
    """The `Driver` of a running xarm_api, under the names in the rig."""

    def __init__(self, node: Node, rig: Rig, reply_s: float) -> None:
        self.reply_s = reply_s
        self.namespace = rig.arm.namespace.rstrip("/")
        self.gripper_action = rig.arm.gripper_action
        self._node = node
        self._clients = {
            name: node.create_client(getattr(srv, kind), f"{self.namespace}/{name}")
            for name, kind in SERVICE_TYPES.items()
        }
        self._gripper = ActionClient(node, GripperCommand, self.gripper_action)

    def listen(self, receive: Callable[[Report], None]) -> None:
        def convert(robot: RobotMsg) -> None:
            numbers = (tuple(each.tolist()) for each in (robot.angle, robot.pose, robot.offset))
            receive(Report(robot.state, robot.mode, robot.cmdnum, robot.err, *numbers))

        # A depth of one: a backlog of reports would pass for the present.
        self._node.create_subscription(
            RobotMsg, f"{self.namespace}/robot_states", convert, 1, callback_group=Frequent()
        )

    def listen_to_drive(self, receive: Callable[[float], None]) -> None:
        def pick(joints: JointState) -> None:
            for name, position in zip(joints.name, joints.position, strict=False):
                if name.endswith("drive_joint"):
                    receive(position)

        self._node.create_subscription(
            JointState, f"{self.namespace}/joint_states", pick, 10, callback_group=Frequent()
        )

    def reporters(self) -> int:
        return int(self._node.count_publishers(f"{self.namespace}/robot_states"))

    def offers(self, service: str) -> bool:
        return bool(self._clients[service].service_is_ready())

    def send(self, service: str, **fields: Any) -> "asyncio.Future[Any]":
        client = self._clients[service]
        sent = client.call_async(build(client.srv_type.Request, **fields))
        response = asyncio.ensure_future(from_ros(sent))
        response.add_done_callback(lambda _: client.remove_pending_request(sent))
        return response

    def offers_gripper(self) -> bool:
        return bool(self._gripper.server_is_ready())

    def why_no_reports(self) -> str:
        topic = f"{self.namespace}/robot_states"
        return str(silent_reports(self._node, self.namespace, topic, RobotMsg))

    def why_no_gripper(self) -> str:
        return str(absent_gripper(self._node, self.gripper_action))

    async def grip(self, drive_rad: float, feedback: Callable[[float], None]) -> float | None:
        goal = GripperCommand.Goal()
        goal.command.position = float(drive_rad)
        handle = await from_ros(
            self._gripper.send_goal_async(goal, lambda told: feedback(told.feedback.position))
        )
        if not handle.accepted:
            return None
        ended = await from_ros(handle.get_result_async())
        # An abandoned goal's result has position 0, which would read as wide open.
        return ended.result.position if ended.status == GoalStatus.STATUS_SUCCEEDED else None
