"""The reference page, written from the declarations."""

import json
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from motormind_ros.core.asking import Role
from motormind_ros.core.settings import PROFILES, Settings, walk
from motormind_ros.core.settings.presets import IN_SIMULATION, ON_HARDWARE

_OTHER_DEFAULTS: dict[str, Mapping[str, Any]] = {
    "Profile `paper`": PROFILES["paper"],
    "Profile `training`": PROFILES["training"],
    "In simulation": IN_SIMULATION,
    "On hardware": ON_HARDWARE,
}
_INTRODUCTION = """\
# Settings

`motormind config --reference` writes this page from `core/settings/`.

```sh
motormind config --settings lab.yaml -p motion.speed_m_s:=0.01   # print the effective values
ros2 launch motormind_ros sim.launch.py settings:=lab.yaml,more.yaml motion.speed_m_s:=0.01
```

A flag overrides the files, a later file an earlier one, and a file the profile. An unknown name is
refused. Settings are read at start-up, so every ROS parameter is read-only.

A file holds dotted or nested names, and may give `rig` and `profile`. It may also be a ROS 2
parameter file, such as `ros2 param dump` writes:

- A setting under `/**`, `/motormind/controller` or just `controller` holds for the whole graph. The
  node that acts on it overrides `/**`. Any other disagreement is refused.
- `model.*` under a node that asks the model is for that node's roles only.
- The sections of other programs, or of a second graph, are unused, and a warning names them.
- `use_sim_time` may only be true in simulation and on a bag, and false on a real arm.

A name ends with its unit. A range includes its ends, unless `>` or `<` marks one. Every `model.*`
setting also exists for each role, as in `model.locator.name`. `model.monitor.tries` defaults
to 1.
"""


def reference() -> str:
    """The text of docs/reference/settings.md."""
    lines, section = [_INTRODUCTION], ""
    for name, default, declaration in walk(Settings()):
        first, second, *rest = name.split(".")
        if rest and second in {role.value for role in Role}:
            continue
        if first != section:
            section = first
            lines += ["", f"## {section}", "", "| Name | Default (allowed) | Meaning |"]
            lines.append("|---|---|---|")
        allowed = _range(declaration) or ", ".join(_choices(declaration.annotation))
        others = "".join(
            f" {where}: `{_shown(values[name])}`."
            for where, values in _OTHER_DEFAULTS.items()
            if name in values
        )
        cells = [
            f"`{name}`",
            f"`{_shown(default)}`" + (f" ({allowed})" if allowed else ""),
            f"{declaration.description}{others}",
        ]
        lines.append(f"| {' | '.join(cell.replace('|', '/') for cell in cells)} |")
    return "\n".join(lines).replace("\n\n\n", "\n\n") + "\n"


def _shown(value: Any) -> str:
    return (
        "unset"
        if value is None
        else value
        if value and isinstance(value, str)
        else json.dumps(value)
    )


def _range(declaration: FieldInfo) -> str:
    """Such as `0..10`, or `>0..10` where the bound itself is refused. Empty with no bounds."""
    low, high = (
        "".join(
            f"{sign}{getattr(rule, key):.12g}"
            for rule in declaration.metadata
            for key, sign in signs.items()
            if hasattr(rule, key)
        )
        for signs in ({"ge": "", "gt": ">"}, {"le": "", "lt": "<"})
    )
    return f"{low or '-∞'}..{high or '∞'}" if low or high else ""


def _choices(annotation: Any) -> Iterator[str]:
    if get_origin(annotation) is Literal:
        yield from map(str, get_args(annotation))
        return
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        yield from (each.value for each in annotation)
    if isinstance(annotation, FieldInfo) and (bounds := _range(annotation)):
        yield bounds
    for part in get_args(annotation):
        yield from _choices(part)
