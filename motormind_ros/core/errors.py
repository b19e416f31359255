"""Failures that cross a node's boundary as a stable code and a readable message."""

from collections.abc import Sequence

from motormind_ros.core.names import Name


class Code(Name):
    """Why a request to a node failed. Commands and benchmarks have further codes of their own."""

    # Any request
    USAGE = "usage"
    BAD_MESSAGE = "bad_message"
    BUSY = "busy"
    CANCELLED = "cancelled"
    INTERNAL = "internal"
    REJECTED = "rejected"
    TIMEOUT = "timeout"
    UNAVAILABLE = "unavailable"

    # The supervisor
    ENDING = "ending"
    IDLE = "idle"
    NOT_READY = "not_ready"
    NOT_WAITING = "not_waiting"

    # The controller
    ARM_FAULT = "arm_fault"
    REFUSED = "refused"
    RIG = "rig"
    RIVAL = "rival"
    STOPPED = "stopped"

    # Perception and the memory
    ARM_MOVING = "arm_moving"
    ARM_STALE = "arm_stale"
    CAMERA_AHEAD = "camera_ahead"
    CAMERA_BEHIND = "camera_behind"
    CAMERA_FORMAT = "camera_format"
    CAMERA_MOVED = "camera_moved"
    CAMERA_STALE = "camera_stale"
    DETECTIONS_FORMAT = "detections_format"
    DETECTIONS_FRAME = "detections_frame"
    MASKS_FORMAT = "masks_format"
    MASKS_FRAME = "masks_frame"
    NO_ANCHOR = "no_anchor"
    NO_FRAMES = "no_frames"
    SEGMENTER_FAILED = "segmenter_failed"
    SEGMENTER_TIMEOUT = "segmenter_timeout"
    UNKNOWN_MARK = "unknown_mark"
    UNKNOWN_OBSERVATION = "unknown_observation"

    # The model
    MODEL_CANCELLED = "model_cancelled"
    MODEL_KEY = "model_key"
    MODEL_RATE_LIMIT = "model_rate_limit"
    MODEL_REPLY = "model_reply"
    MODEL_REQUEST = "model_request"
    MODEL_SERVER = "model_server"
    MODEL_TIMEOUT = "model_timeout"
    MODEL_UNREACHABLE = "model_unreachable"
    MODEL_UNSET = "model_unset"


MODEL_CODES = frozenset(each for each in Code if each.name.startswith("MODEL_"))


class MotorMindError(Exception):
    """A failure whose message states what happened and, where one exists, the remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class UsageError(MotorMindError):
    """A bad argument, setting or file. The command line exits with status 2."""

    def __init__(self, message: str) -> None:
        super().__init__(Code.USAGE, message)


class NoAnchor(MotorMindError):
    """Geometry rules the step out. The message says why."""

    def __init__(self, message: str) -> None:
        super().__init__(Code.NO_ANCHOR, message)


class InTheWay(NoAnchor):
    """Something that might be moved stands at these places (x, y), in the base frame.

    `route_m` are places that the target is to pass or end at, which have to stay free.
    """

    def __init__(
        self,
        message: str,
        places_m: Sequence[Sequence[float]],
        route_m: Sequence[Sequence[float]] = (),
    ) -> None:
        super().__init__(message)
        self.places_m, self.route_m = places_m, route_m


class TooUncertain(NoAnchor):
    """Too little is known of the object, which another observation may mend."""
