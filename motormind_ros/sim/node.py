"""The simulator's executable."""

import contextlib
import sys

from motormind_ros.core.errors import UsageError
from motormind_ros.nodes.shell import run

# A stop request takes Python's lock from the physics several times; the default is 5 ms a time.
_SWITCH_INTERVAL_S = 0.0005


def main() -> int:
    try:
        from motormind_ros.sim.channel import CameraProcess
        from motormind_ros.sim.host import SimNode
    except UsageError as error:  # MuJoCo or OpenGL is missing
        print(f"error: {error}", file=sys.stderr)
        return 2
    with contextlib.closing(CameraProcess()) as cameras:
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        return run(lambda context: SimNode(context, cameras))
