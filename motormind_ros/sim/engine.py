"""Imports MuJoCo set up for headless rendering, or says what is missing."""

import os

from motormind_ros.core.errors import UsageError

NO_GL = (
    "the simulator cannot start OpenGL; on Debian or Ubuntu run "
    "`sudo apt-get install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri`"
)

os.environ.setdefault("MUJOCO_GL", "egl")
# Mesa's software renderer would otherwise take every core from the nodes under test.
os.environ.setdefault("LP_NUM_THREADS", "0")

try:
    import mujoco
    from OpenGL import GL
except ModuleNotFoundError:
    raise UsageError("the simulator needs MuJoCo: install motormind_ros[sim]") from None
except AttributeError:  # how PyOpenGL reports a missing library
    raise UsageError(NO_GL) from None

__all__ = ["GL", "NO_GL", "mujoco"]
