"""Which code and which machine gave a result."""

import os
import platform
import subprocess
from datetime import datetime, timezone
from importlib import metadata
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[3]
_PACKAGES = ("motormind_ros", "mujoco", "numpy", "scipy", "httpx2")


def commit() -> str | None:
    """The checkout's, with `-dirty` if a tracked file differs. None for an installed copy."""
    if not (_ROOT / ".git").exists():  # or git would answer for a repository further up
        return None
    words = ["git", "-C", str(_ROOT), "describe", "--always", "--dirty", "--abbrev=40"]
    try:
        found = subprocess.run([*words, "--exclude=*"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return found.stdout.strip()


def provenance() -> dict[str, Any]:
    """The commit, the time in UTC, the platform and the main packages' versions."""
    return {
        "commit": commit(),
        "started": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "platform": platform.platform(),
        "cores": len(os.sched_getaffinity(0)),
        "python": platform.python_version(),
        "packages": {
            name: each.version for name in _PACKAGES for each in metadata.distributions(name=name)
        },
    }
