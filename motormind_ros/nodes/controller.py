"""The controller node: the only one that moves the arm."""

import asyncio
import math
from collections import deque
from typing import Any

from rclpy.context import Context
from std_msgs.msg import String
from std_srvs.srv import Trigger

from motormind_ros import action, msg, srv
from motormind_ros.arm.clock_watch import ClockWatch
from motormind_ros.arm.controller import Controller
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.motion import ArmState, Batch, BatchResult, BatchStatus, Stop, StopCause
from motormind_ros.core.trajectory import MAX_TIMED_MOVES
from motormind_ros.core.values import Ids
from motormind_ros.core.waiting import wall_s
from motormind_ros.ros import topics
from motormind_ros.ros.arm_driver import driver_for
from motormind_ros.ros.calls import serve, serve_action
from motormind_ros.ros.convert import build, from_message
from motormind_ros.ros.node import BaseNode, run
from motormind_ros.ros.world_clock import WorldClock

RESTING_PERIOD_S = 0.2
_AFTER_MOTION_S = 0.5  # of the full rate: frames that are still on their way need the states
_RIVAL_MEMORY_S = 2.0
_LAST_RESULT_S = 0.5
_MAX_REASON_CHARS = 500
_CAUSES = {cause.value: cause for cause in StopCause}
_WELL_ENDED = BatchStatus.COMPLETED.value, BatchStatus.DRY_RUN.value


class ControllerNode(BaseNode):
    """Serves batches, arming and stops, and publishes the arm's state."""

    def __init__(self, context: Context) -> None:
        super().__init__("controller", context, sections=("motion", "safety"))
        # Callbacks that are ready together run in the order of their creation, so this is first.
        self.create_subscription(msg.Stop, topics.STOP.name, self._on_stop, topics.STOP.qos)
        self._arm = driver_for(self.rig).connect(self, self.rig, self.settings)
        self._controller = controller = Controller(
            self._arm, self.rig, self.settings, WorldClock(self), self._announce
        )
        controller.on_change = self._publish_if_changed
        controller.rival = self._rival
        controller.jump = ClockWatch(self.now, self.settings.safety.clock_jump_s).problem
        self._state = self.publisher(topics.ARM_STATE)
        self._batches = self.publisher(topics.BATCHES)
        self._results = self.publisher(topics.BATCH_RESULTS)
        self._published: tuple[object, float] = None, -math.inf
        self._own_states: deque[tuple[str, float]] = deque(maxlen=200)
        self._rival_heard_s = -math.inf
        self.listen(topics.HEARTBEATS, controller.watchdog.hear)
        self.listen(topics.MISSION, lambda mission: controller.attempt_is(mission.ids.attempt))
        self._boot = self.create_publisher(String, topics.CONTROLLER_BOOT, topics.LATCHED)
        self._boot.publish(String(data=controller.boot))
        serve(self, Trigger, "controller/stop", self._stop)
        serve(self, Trigger, "controller/arm", self._enable)
        serve(self, srv.Approve, "controller/approve", self._approve)
        serve_action(
            self,
            action.ExecuteBatch,
            "controller/execute",
            self._execute,
            succeeded=lambda answer: answer.result.status in _WELL_ENDED,
        )
        self.beat()
        self.spawn(controller.watch())
        self.spawn(self._keep_publishing())
        self.spawn(self._listen_for_a_rival())

    async def close(self) -> None:
        busy = self._controller.busy
        await self._controller.close()
        if busy:  # its sender should learn why it ended
            await asyncio.sleep(_LAST_RESULT_S)

    def _on_stop(self, message: Any) -> None:
        cause = _CAUSES.get(message.cause.strip().lower(), StopCause.OPERATOR)
        ids = Ids(message.ids.mission, message.ids.subgoal, message.ids.attempt)
        self._controller.stop(Stop(cause, message.reason[:_MAX_REASON_CHARS], ids))

    async def _stop(self, _: Any) -> Any:
        self._controller.stop(Stop(StopCause.OPERATOR, "requested through controller/stop"))
        doubt = await self._controller.unconfirmed()
        message = doubt or "standstill is confirmed; `motormind arm` enables motion again"
        return build(Trigger.Response, success=not doubt, message=message)

    async def _enable(self, _: Any) -> Any:
        self._boot.publish(String(data=self._controller.boot))  # a bag may have played another
        try:
            success, message = True, await self._controller.arm()
        except MotorMindError as error:
            success, message = False, error.message
        self._publish(self._controller.state())
        return build(Trigger.Response, success=success, message=message)

    async def _approve(self, request: Any) -> Any:
        self._controller.approval.answer(request.token, request.approve)
        return srv.Approve.Response()

    async def _execute(self, goal: Any) -> Any:
        def progress(step: int) -> None:
            if step:  # skills count strokes and waypoints, which the steady rate may fall between
                self._publish(self._controller.state())
            goal.publish_feedback(action.ExecuteBatch.Feedback(step=step))

        asked = goal.request.batch
        try:
            most = self.settings.motion.max_primitives
            if len(asked.primitives) > most + MAX_TIMED_MOVES:
                too_many = f"the batch has {len(asked.primitives)} steps; send 1 to {most}"
                raise MotorMindError(Code.REFUSED, too_many)  # before the cost of reading them
            batch = from_message(asked, Batch)
        except MotorMindError as error:
            ids, state = from_message(asked.ids, Ids), self._controller.state()
            result = BatchResult(ids, BatchStatus.REFUSED, error.message, (), (), (), state)
        else:
            self._batches(batch)
            result = await self._controller.execute(batch, progress)
        self._publish(result.arm)
        self._results(result)
        return build(action.ExecuteBatch.Result, result=result)

    def _announce(self, ids: Ids, kind: str, text: str) -> None:
        if kind == "alert":
            self.get_logger().warning(text)
        self.tell(ids, kind, text)

    def _publish(self, state: ArmState) -> None:
        # Silence tells readers that the pose is not known. A fault is worth telling regardless.
        if state.fault or not self._arm.doubt():
            self._published = self._controller.summary(), wall_s()
            self._own_states.append((state.epoch, state.stamp_s))
            self._state(state)

    def _publish_if_changed(self) -> None:
        if self._controller.summary() != self._published[0]:
            self._publish(self._controller.state())

    async def _keep_publishing(self) -> None:
        moved_s = -math.inf
        while True:
            await asyncio.sleep(1 / self.settings.motion.state_rate_hz)
            moved_s = wall_s() if self._arm.moving else moved_s
            lately = wall_s() - moved_s < _AFTER_MOTION_S
            if lately or wall_s() - self._published[1] >= RESTING_PERIOD_S:
                self._publish(self._controller.state())
            else:
                self._publish_if_changed()

    async def _listen_for_a_rival(self) -> None:
        """A killed controller's publisher lingers in the graph, so only messages count."""

        def hear(message: Any) -> None:
            if (message.epoch, message.stamp_s) not in self._own_states:
                self._rival_heard_s = wall_s()

        topic = topics.ARM_STATE
        while self.count_publishers(self.resolve_topic_name(topic.name)) < 2:
            await asyncio.sleep(RESTING_PERIOD_S)
        self.create_subscription(msg.ArmState, topic.name, hear, 10)

    def _rival(self) -> str:
        if wall_s() - self._rival_heard_s > _RIVAL_MEMORY_S:
            return ""
        topic = self.resolve_topic_name(topics.ARM_STATE.name)
        return f"another node publishes {topic}; end the second controller or the bag player"


def main() -> int:
    """The executable `motormind_controller`. Gives its exit status."""
    return run(ControllerNode, carries_stops=True)
