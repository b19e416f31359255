"""The faults that `bench faults` raises, and what docs/safety.md promises for each."""

from dataclasses import dataclass

from motormind_ros.core.motion import HEARTBEAT_PERIOD_S
from motormind_ros.core.settings import Settings
from motormind_ros.sim.stand_in.failing import MODEL_FAULTS

_JUMP_S = 20.0  # the twin stops at time 0, so it may be less
_SKEW_S = 5.0


@dataclass(frozen=True)
class Fault:
    """`cause` is a pattern for the reason of a mission that ends for it; empty if none may."""

    name: str
    group: str
    means: str  # kill, freeze, duplicate, late, goal or disk; else a fault of `sim/inject`
    target: str = ""
    value: float | None = None
    cause: str = ""
    noticed_s: float | None = None  # by when the controller must know; None if the arm may go on
    one_move: bool = False  # nothing can stop the move in flight, or tell how it goes


def catalogue(settings: Settings) -> list[Fault]:
    safety = settings.safety
    silent_s = safety.heartbeat_timeout_s + HEARTBEAT_PERIOD_S
    stale_s = settings.cameras.stale_s + 2 * HEARTBEAT_PERIOD_S
    nodes = {
        "controller": "controller",
        "supervisor": "run_task|supervisor",
        "planner": "planner",
        "perception": "perception",
        "executor": "executor",
        "monitor": "monitor",
        "verifier": "verifier",
        "memory": "",
        "recorder": "",
    }
    faults = [
        Fault(
            f"{means}_{node}",
            "node",
            means,
            node,
            cause=cause,
            noticed_s=silent_s if node in safety.required_heartbeats else None,
            one_move=node == "controller",
        )
        for node, cause in nodes.items()
        for means in ("kill", "freeze")
    ]
    faults += [
        Fault(name, "camera", name, camera, cause=f"camera '{camera}'", noticed_s=stale_s)
        for name, camera in (
            ("camera_drop", "scene"),
            ("camera_stall", "wrist"),
            ("camera_freeze", "side"),
        )
    ]
    faults += [
        Fault("camera_ahead", "camera", "camera_skew", "scene", _SKEW_S),
        Fault("camera_behind", "camera", "camera_skew", "side", -_SKEW_S),
    ]
    driver = "robot_states|driver|control box|no progress|arm state|gripper"
    faults += [
        Fault("lost_driver", "driver", "lost_connection", cause=driver, one_move=True),
        Fault("unanswered", "driver", "unanswered", cause=driver, one_move=True),
        Fault("no_reports", "driver", "frozen_reports", cause=driver, one_move=True),
        Fault("stuck_reports", "driver", "stuck_reports", cause=driver, one_move=True),
        Fault("collision", "arm", "collision", cause="collision", noticed_s=0.0),
        Fault("emergency_stop", "arm", "emergency_stop", cause="emergency stop", noticed_s=0.0),
        Fault("gripper_fault", "arm", "gripper_fault", cause="gripper"),
    ]
    said = ("no whole reply", "no whole reply", "HTTP 429", "HTTP 500", "no usable")
    faults += [
        Fault(name, "model", name, cause=cause)
        for name, cause in zip(MODEL_FAULTS, said, strict=True)
    ]
    return [
        *faults,
        Fault("duplicate_messages", "message", "duplicate"),
        Fault("late_messages", "message", "late"),
        Fault("second_goal", "message", "goal"),
        Fault("clock_ahead", "host", "clock_jump", "", 3600.0, "clock jumped", noticed_s=0.1),
        Fault("clock_back", "host", "clock_jump", "", -_JUMP_S, "clock jumped", noticed_s=0.1),
        Fault("full_disk", "host", "disk"),
    ]
