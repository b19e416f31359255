"""Services and actions as coroutines, with deadlines.

A `MotorMindError` crosses the wire in the `failure` field of a response or result.
Deadlines here are by the wall clock: they notice a dead peer, whatever the world's pace.
"""

import asyncio
import contextlib
import traceback
import uuid
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.action.client import ClientGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from unique_identifier_msgs.msg import UUID

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.values import Failure
from motormind_ros.core.waiting import within
from motormind_ros.ros.asyncio_bridge import from_ros, to_ros
from motormind_ros.ros.convert import build
from motormind_ros.ros.tracing.io_trace import PLAIN, IoTrace
from motormind_ros.ros.wait_sets import BUILDING

DISCOVERY_S = 10.0
# A server drops its answer if it has not yet discovered the caller, as happens on a busy machine.
LOST_S = 3.0
_POLL_S = 0.02
_ALIVE_POLL_S = 0.5


def _io_trace(node: Node) -> IoTrace:
    return getattr(node, "io_trace", PLAIN)


def serve(
    node: Node, service: Any, name: str, handler: Callable[[Any], Coroutine[Any, Any, Any]]
) -> None:
    """Answer requests side by side. `handler` returns the response."""
    handler = _io_trace(node).serving(name, service.Request, handler)

    async def respond(request: Any, _: Any) -> Any:
        task = asyncio.ensure_future(handler(request))
        await to_ros(node, task)
        return _answer(node, task, service.Response)

    node.create_service(service, name, respond, callback_group=ReentrantCallbackGroup())


def serve_action(
    node: Node,
    action: Any,
    name: str,
    handler: Callable[[Any], Coroutine[Any, Any, Any]],
    succeeded: Callable[[Any], bool] = lambda _: True,
) -> ActionServer:
    """Run `handler(goal_handle)` for each goal; it returns the result.

    A cancel request cancels the coroutine, which may catch that to clean up and still return.
    """
    tasks: dict[bytes, asyncio.Task[Any]] = {}
    handler = _io_trace(node).serving(name, action.Goal, handler, goals=True)

    async def execute(goal: Any) -> Any:
        key = bytes(goal.goal_id.uuid)
        task = tasks[key] = asyncio.ensure_future(handler(goal))
        if goal.is_cancel_requested:
            asyncio.get_running_loop().call_soon(task.cancel)
        await to_ros(node, task)
        del tasks[key]
        result = _answer(node, task, action.Result)
        if goal.is_cancel_requested:
            goal.canceled()
        elif task.cancelled() or task.exception() or not succeeded(result):
            goal.abort()
        else:
            goal.succeed()
        return result

    def cancel(goal: Any) -> CancelResponse:
        if task := tasks.get(bytes(goal.goal_id.uuid)):
            asyncio.get_running_loop().call_soon(task.cancel)
        return CancelResponse.ACCEPT

    with BUILDING:
        return _io_trace(node).port(
            lambda: ActionServer(
                node,
                action,
                name,
                execute,
                cancel_callback=cancel,
                callback_group=ReentrantCallbackGroup(),
                result_timeout=60,
            )
        )


def _answer(node: Node, task: "asyncio.Task[Any]", answer_type: Any) -> Any:
    error = None if task.cancelled() else task.exception()
    if task.cancelled():
        failure = Failure(Code.CANCELLED, f"{node.get_name()} abandoned the request")
    elif error is None:
        return task.result()
    elif isinstance(error, MotorMindError):
        failure = Failure(error.code, error.message)
    else:
        node.get_logger().error("".join(traceback.format_exception(error)))
        failure = Failure(Code.INTERNAL, f"{node.get_name()} failed: {error!r}")
    if "failure" in answer_type.get_fields_and_field_types():
        return build(answer_type, failure=failure)
    return answer_type()


def _checked(answer: Any) -> Any:
    failure = getattr(answer, "failure", None)
    if failure is not None and failure.code:
        raise MotorMindError(failure.code, failure.message)
    return answer


async def _discovered(ready: Callable[[], bool], name: str, timeout_s: float) -> None:
    deadline = asyncio.get_running_loop().time() + timeout_s
    while not ready():
        if asyncio.get_running_loop().time() >= deadline:
            raise MotorMindError(Code.UNAVAILABLE, f"nothing serves {name}; is its node running?")
        await asyncio.sleep(_POLL_S)


async def _while_alive(
    answer: Awaitable[Any],
    ready: Callable[[], bool],
    absent: Callable[[], str],
    name: str,
    timeout_s: float,
) -> Any:
    loop = asyncio.get_running_loop()
    deadline = loop.time() + timeout_s
    task = asyncio.ensure_future(answer)
    try:
        while (left := deadline - loop.time()) > 0:
            if (await asyncio.wait([task], timeout=min(left, _ALIVE_POLL_S)))[0]:
                return task.result()
            if silence := absent():
                raise MotorMindError(Code.UNAVAILABLE, silence)
            if not ready():
                raise MotorMindError(Code.UNAVAILABLE, f"{name} went away before it answered")
        raise MotorMindError(Code.TIMEOUT, f"{name} did not answer within {timeout_s:g} s")
    finally:
        task.cancel()


class ServiceCaller:
    """`absent` may say why no answer can come, sooner than DDS would."""

    def __init__(
        self, node: Node, service: Any, name: str, absent: Callable[[], str] = str
    ) -> None:
        self._absent = absent
        self.name = node.resolve_service_name(name)
        self._service = service
        self._ask = partial(_io_trace(node).ask, name, service.Response)
        self._client = node.create_client(service, name)

    def is_ready(self) -> bool:
        return bool(self._client.service_is_ready())

    async def ready(self, timeout_s: float = DISCOVERY_S) -> None:
        await _discovered(self.is_ready, self.name, timeout_s)

    async def __call__(self, timeout_s: float, /, **fields: Any) -> Any:
        """The response to a request with these fields, which are core values."""
        request = build(self._service.Request, **fields)
        return _checked(await self._ask(partial(self._call, request, timeout_s), request))

    async def _call(self, request: Any, timeout_s: float) -> Any:
        await self.ready(min(timeout_s, DISCOVERY_S))
        future = self._client.call_async(request)
        try:
            answer = from_ros(future)
            return await _while_alive(answer, self.is_ready, self._absent, self.name, timeout_s)
        finally:
            self._client.remove_pending_request(future)


class ActionCaller:
    """`absent` may say why no result can come, sooner than DDS would."""

    def __init__(self, node: Node, action: Any, name: str, absent: Callable[[], str] = str) -> None:
        self._absent = absent
        self.name = node.resolve_topic_name(name)
        self._action = action
        self._ask = partial(_io_trace(node).ask, name, action.Result)
        with BUILDING:
            self._client = _io_trace(node).port(lambda: ActionClient(node, action, name))

    def is_ready(self) -> bool:
        return bool(self._client.server_is_ready())

    async def ready(self, timeout_s: float = DISCOVERY_S) -> None:
        await _discovered(self.is_ready, self.name, timeout_s)

    async def __call__(
        self,
        timeout_s: float,
        feedback: Callable[[Any], None] | None = None,
        cancel: asyncio.Event | None = None,
        /,
        **fields: Any,
    ) -> Any:
        """The result of a goal with these fields.

        If the caller is cancelled or the deadline passes, the goal is cancelled and waited for,
        so that whatever the caller does next does not overlap it. Setting `cancel` cancels the
        goal and still returns its result.
        """
        goal = build(self._action.Goal, **fields)
        pursue = partial(self._pursue, goal, timeout_s, feedback, cancel)
        return _checked(await self._ask(pursue, goal))

    async def _pursue(
        self,
        goal: Any,
        timeout_s: float,
        feedback: Callable[[Any], None] | None,
        cancel: asyncio.Event | None,
    ) -> Any:
        await self.ready(min(timeout_s, DISCOVERY_S))
        sent = asyncio.ensure_future(self._send(goal, feedback))
        result = asyncio.ensure_future(self._result(sent))
        on_request = asyncio.ensure_future(self._cancel_when(cancel or asyncio.Event(), sent))
        try:
            answer = asyncio.shield(result)
            return await _while_alive(answer, self.is_ready, self._absent, self.name, timeout_s)
        finally:
            on_request.cancel()
            if not result.done():
                await self._cancel(sent, result)

    async def _send(self, goal: Any, feedback: Callable[[Any], None] | None) -> Any:
        """The goal's handle, even if the answer is lost: the goal may be running all the same."""
        goal_id = UUID(uuid=list(uuid.uuid4().bytes))
        answer = self._client.send_goal_async(
            goal, feedback and (lambda message: feedback(message.feedback)), goal_id
        )
        try:
            return await within(from_ros(answer), LOST_S)
        except asyncio.TimeoutError:
            assumed = self._action.Impl.SendGoalService.Response(accepted=True)
            return ClientGoalHandle(self._client, goal_id, assumed)

    async def _result(self, sent: Any) -> Any:
        goal = await sent
        if not goal.accepted:
            raise MotorMindError(Code.REJECTED, f"{self.name} rejected the goal")
        asked: list[asyncio.Future[Any]] = []
        try:
            while not any(each.done() for each in asked):
                patience_s = LOST_S * 3 ** len(asked)
                asked.append(asyncio.ensure_future(from_ros(goal.get_result_async())))
                await asyncio.wait(asked, timeout=patience_s, return_when=asyncio.FIRST_COMPLETED)
            answer = next(each.result() for each in asked if each.done())
        finally:
            for each in asked:
                each.cancel()
        if answer.status == GoalStatus.STATUS_UNKNOWN:
            raise MotorMindError(Code.UNAVAILABLE, f"{self.name} does not know the goal")
        return answer.result

    async def _cancel_when(self, asked: asyncio.Event, sent: Any) -> None:
        await asked.wait()
        await self._request_cancel(sent)

    async def _request_cancel(self, sent: Any) -> None:
        goal = await asyncio.shield(sent)
        if goal.accepted:
            goal.cancel_goal_async()

    async def _cancel(self, sent: Any, result: "asyncio.Task[Any]") -> None:
        async def cancel() -> None:
            await self._request_cancel(sent)
            await result

        try:
            with contextlib.suppress(MotorMindError):
                await _while_alive(cancel(), self.is_ready, self._absent, self.name, DISCOVERY_S)
        finally:
            result.cancel()
