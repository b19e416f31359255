"""The `ufactory_driver` node. One thread serves every service, so one slow call delays a stop."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rclpy.context import Context
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node

from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.twin import TwinSettings
from motormind_ros.sim.driver import faults
from motormind_ros.sim.driver.clock import ClosedError
from motormind_ros.sim.driver.firmware import Firmware
from motormind_ros.sim.driver.gripper_action import GripperAction
from motormind_ros.sim.driver.gripper_sdk import GripperSdk
from motormind_ros.sim.driver.link import CallError, Link
from motormind_ros.sim.driver.plant import Plant
from motormind_ros.sim.driver.reports import Reports
from motormind_ros.sim.driver.sdk import ArmSdk
from motormind_ros.sim.driver.services import enabled_services
from motormind_ros.sim.driver.trace import SimEvent, Trace

_MAX_DETAIL = 400


class XArmDriver:
    """`tick` and `reset` belong to the physics thread. Any thread may call the rest."""

    def __init__(self, plant: Plant, rig: Rig, settings: TwinSettings, context: Context) -> None:
        self.motion_s = 0.0  # world time for which the arm or the fingers moved, since `reset`
        self._settings = settings
        self._link = link = Link(Firmware(plant, rig.arm.model, settings))
        self._trace = Trace(rig.arm.model, rig.arm.tcp_in_flange)
        self._threads: list[threading.Thread] = []
        arm = ArmSdk(link, settings)
        gripper = GripperSdk(link, arm, settings)
        services = enabled_services(settings.services, arm, gripper)

        self._node = node = Node(
            "ufactory_driver",
            context=context,
            use_global_arguments=False,
            start_parameter_services=False,
        )
        namespace = rig.arm.namespace.rstrip("/")
        for name, (kind, handler) in services.items():
            node.create_service(kind, f"{namespace}/{name}", partial(self._serve, name, handler))
        reports = Reports(node, namespace, link, settings.report_type)
        self._action = GripperAction(
            node, rig.arm.gripper_action, gripper, reports, self._in_thread, self._received
        )
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(node)
        self._in_thread(reports.run)
        self._in_thread(self._spin)

    def tick(self, dt: float) -> None:
        """Call this after at most 4 ms of world time."""
        with self._link.direct() as arm:
            arm.tick(dt)
            self._trace.tick(dt, arm)
            if arm.moving or arm.gripper.moving:
                self.motion_s += dt
        self._link.clock.advance(dt)

    def reset(self, plant: Plant) -> None:
        """Go on with another plant. Moves and faults are gone; the configuration stays."""
        with self._link.direct() as arm:
            arm.reset(plant)
            self._link.repair()
            self.motion_s = 0.0

    def inject(self, fault: str, target: str = "", values: Sequence[float] = ()) -> bool:
        """Whether the fault is one of the arm's. Raises `UsageError` if its values do not fit."""
        return faults.inject(self._link, fault, target, values)

    def trace(self, since_monotonic_s: float = 0.0) -> list[SimEvent]:
        return self._trace.since(since_monotonic_s)

    def close(self) -> None:
        self._link.clock.close()
        self._executor.wake()
        while self._threads:
            self._threads.pop(0).join()
        self._executor.shutdown()
        self._action.server.destroy()
        self._node.destroy_node()

    def _in_thread(self, work: Callable[[], None]) -> None:
        def until_closed() -> None:
            with contextlib.suppress(ClosedError, ExternalShutdownException):
                work()

        thread = threading.Thread(target=until_closed, name="xarm-driver", daemon=True)
        thread.start()
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]

    def _spin(self) -> None:
        while True:
            self._executor.spin_once(timeout_sec=0.2)
            self._link.clock.sleep_wall(0)

    def _received(self, name: str, request: Any) -> None:
        values = {field: getattr(request, field) for field in request.get_fields_and_field_types()}
        detail = " ".join(f"{field}={_text(value)}" for field, value in values.items())
        with self._link.direct() as arm:
            self._trace.record(name, detail[:_MAX_DETAIL], arm)

    def _serve(self, name: str, handler: Callable[[Any], Any], request: Any, response: Any) -> Any:
        self._received(name, request)
        clock, delays = self._link.clock, self._link.delays_s
        clock.sleep_wall(delays.get(name) or delays.get("", 0))
        try:
            answer = handler(request)
        except CallError as failure:
            response.ret = int(failure.ret)
        else:
            if answer is not None:
                setattr(response, "datas" if isinstance(answer, list) else "data", answer)
        if "gripper" in name:
            clock.sleep_wall(self._settings.gripper_reply_s)
        return response


def _text(value: Any) -> str:
    if hasattr(value, "__len__"):
        return ",".join(map(_text, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
