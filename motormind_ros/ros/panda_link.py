"""The two topics between the controller and LIBERO's Panda."""

from collections.abc import Callable

import numpy as np
from sensor_msgs.msg import Joy
from std_msgs.msg import Header

from motormind_ros.arm.panda.arm import Command
from motormind_ros.core.motion import ArmState
from motormind_ros.core.rig import Rig
from motormind_ros.ros.shell import Link
from motormind_ros.ros.topics import EVERY, Topic


def reports(rig: Rig) -> Topic[ArmState]:
    return Topic(f"{rig.arm.namespace}/state", ArmState, EVERY, recorded=False)


def commands(rig: Rig) -> str:
    """A `Joy`: the shift in metres, the turn as a rotation vector, and perhaps the jaws' gap."""
    return f"{rig.arm.namespace}/command"


def command_of(message: Joy) -> Command | None:
    """None for a message that is no command."""
    axes = np.array(message.axes, dtype=float)
    if len(axes) not in (6, 7) or not np.isfinite(axes).all():
        return None
    opening_m = float(axes[6]) if len(axes) == 7 else None
    return Command(message.header.frame_id, axes[:3], axes[3:6], opening_m)


def message_of(command: Command) -> Joy:
    jaws = [] if command.opening_m is None else [command.opening_m]
    axes = [float(each) for each in (*command.shift_m, *command.turn_rad, *jaws)]
    return Joy(header=Header(frame_id=command.id), axes=axes)


class PandaLink:
    def __init__(self, node: Link, rig: Rig) -> None:
        self._node, self._reports = node, reports(rig)
        self._commands = node.create_publisher(Joy, commands(rig), EVERY)

    def listen(self, receive: Callable[[ArmState], None]) -> None:
        self._node.listen(self._reports, receive)

    def send(self, command: Command) -> None:
        self._commands.publish(message_of(command))
