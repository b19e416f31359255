"""What a mission's bag holds beside the graph's own topics, and when the bag is finished."""

import asyncio
import fcntl
from pathlib import Path

# Raise this only when old bags would be misread. Messages may gain and lose fields without it.
FORMAT_VERSION = 1
FORMAT_PARAMETER = "format_version"

METADATA_FILE = "metadata.yaml"
STORAGE_FILE = "mission_0.mcap"

# Relative to the graph's namespace, so a played bag never passes for a live camera.
SETTINGS_TOPIC = "record/settings"  # rcl_interfaces/ParameterEvent, latched
RIG_TOPIC = "record/rig"  # std_msgs/String, latched
FRAME_TOPIC = "record/{camera}/image/compressed"
LENS_TOPIC = "record/{camera}/camera_info"

_POLL_S = 0.05


def is_closed(bag: Path) -> bool:
    """Whether the bag exists and its writer has finished, failed or died.

    The writer locks the storage file before it first writes the metadata. A lock needs no disk
    space and ends with its process, which a mark inside the bag could not promise.
    """
    if not (bag / METADATA_FILE).exists():
        return False
    with (bag / STORAGE_FILE).open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


async def wait_closed(bag: Path, timeout_s: float = 5.0) -> bool:
    """Wait for the recorder to finish a bag. False if it has not by the deadline."""
    loop = asyncio.get_running_loop()
    deadline = loop.time() + timeout_s
    while not is_closed(bag):
        if loop.time() >= deadline:
            return False
        await asyncio.sleep(_POLL_S)
    return True
