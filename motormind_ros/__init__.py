"""Keep this file light: importing any motormind_ros message type runs it."""

import os
import sys
from pkgutil import extend_path
from typing import Any

# Generated at build time, so type checkers cannot see them.
msg: Any
srv: Any
action: Any

# msg/, srv/ and action/ are generated and never in the source tree. When the source tree
# comes first on sys.path (pytest, `python -m`), still find them in a colcon install ...
__path__ = extend_path(__path__, __name__)

# ... or where setup.py puts them for pip, editable or not.
_generated = os.path.join(sys.prefix, "lib", __name__, "generated")
if os.path.isdir(_generated):
    __path__.append(_generated)
    os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)  # the ROS wheels leave it unset
