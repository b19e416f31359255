"""What a launch file's arguments mean. This needs no `launch`, so it is tested anywhere.

`launch` keeps one table of arguments for all the files of a launch, and checks no name in it. So a
name that was handed to our file must be known, while one that an including file only happens to
have is refused only if it is nearly one of ours.
"""

import difflib
import posixpath
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from motormind_ros.core.errors import UsageError
from motormind_ros.core.settings import NODE_PARAMETERS, PROFILES, Settings, defaults
from motormind_ros.core.validation import nearest
from motormind_ros.ros.choices import read_files, setup_of, with_shortcuts
from motormind_ros.ros.graph import NAMESPACE
from motormind_ros.ros.setup import Setup

Shortcuts = Mapping[str, tuple[str, str]]

# Arguments that are short for a setting, and their descriptions. An empty one changes nothing.
SHARED = {
    "model": ("model.name", "The model's name at its endpoint."),
    "base_url": ("model.base_url", "An OpenAI-compatible endpoint."),
    "dry_run": ("safety.dry_run", "true shows each batch and moves nothing."),
    "approve": ("safety.approve", "true holds each batch for `motormind approve`."),
    "out": ("record.directory", "The folder for bags."),
}
# The others that every file has, with their defaults and descriptions.
PLAIN = {
    "namespace": (NAMESPACE.lstrip("/"), "The namespace of the nodes."),
    "profile": ("", "default, paper or training."),
    "settings": (
        "",
        "Settings or ROS parameter files, with commas. Any setting is an argument too.",
    ),
    "without": ("", "Nodes to leave out, such as planner,memory."),
    "only": ("", "Start just these nodes."),
    "remap": ("", "Rules FROM:=TO for every node, with spaces between them."),
}
GLOBAL_PARAMETERS = "global_params"  # where SetParameter and SetParametersFromFile put theirs

_OF_LAUNCH = (
    "emulate_tty",
    "launch-prefix",
    "launch-prefix-filter",
    "sigkill_timeout",
    "sigterm_timeout",
)
_LAST_DOMAIN = 232  # a higher one has no UDP ports
_SAFETY_SWITCHES = ("dry_run", "approve")
_LIKE_A_SWITCH = 0.75  # `approval` is that like `approve`
_LIKE_A_SETTING = 0.85  # `moton.speed_m_s` is, and the RealSense driver's dotted names are not


def check_names(
    present: Collection[str], handed: Collection[str], declared: Collection[str]
) -> None:
    """Raises `UsageError` for an argument that would be ignored.

    `present` is the launch's whole table, and `handed` the part that was given to our file itself.
    """
    for name in present:
        if name in (*declared, *_OF_LAUNCH, "use_sim_time") or name.lower() in defaults():
            continue
        if name in handed or _is_nearly_ours(name.lower()):
            hint = nearest(name.lower(), [*declared, *defaults()])
            raise UsageError(f"unknown launch argument {name!r:.80}; {hint}")


def _is_nearly_ours(name: str) -> bool:
    if "." not in name:
        return bool(difflib.get_close_matches(name, _SAFETY_SWITCHES, cutoff=_LIKE_A_SWITCH))
    return name.partition(".")[0] in Settings.model_fields or bool(
        difflib.get_close_matches(name, defaults(), cutoff=_LIKE_A_SETTING)
    )


def _is_inherited(name: str, value: Any) -> bool:
    """Whether an including file's `SetParameter` was meant for our nodes, rightly named or not."""
    if name == "profile":  # which other packages have too
        return str(value).lower() in PROFILES
    return name in NODE_PARAMETERS or _is_nearly_ours(name)


def check_repeats(command_line: Sequence[str]) -> None:
    """`ros2 launch` keeps only the last of a repeated argument, which would drop a whole file."""
    if sum(word.startswith("settings:=") for word in command_line) > 1:
        raise UsageError("give several files in one argument, as settings:=first.yaml,second.yaml")


def namespace_from(table: Mapping[str, Any]) -> str:
    """The nodes' absolute namespace, below any that an including file pushed."""
    full = posixpath.join("/", table.get("ros_namespace") or "", table["namespace"])
    return full.rstrip("/") or "/"


def domain_from(table: Mapping[str, Any]) -> int:
    """The DDS domain of a launch that must not meet a real arm. Raises `UsageError`."""
    typed = table["domain"].strip()
    if typed not in map(str, range(_LAST_DOMAIN + 1)):
        raise UsageError(f"domain is a whole number from 0 to {_LAST_DOMAIN} (got {typed!r:.60})")
    return int(typed)


def setup_from(table: Mapping[str, Any], shortcuts: Shortcuts) -> Setup:
    """The setup that a launch's table of arguments describes. Raises `UsageError`.

    Arguments override the files, which override an including file's `SetParameter`.
    """
    namespace = namespace_from(table)
    values: dict[str, Any] = {}
    for each in table.get(GLOBAL_PARAMETERS, ()):
        if not isinstance(each, tuple):
            values |= read_files([Path(each)], namespace)
        elif _is_inherited(each[0].lower(), each[1]):
            values[each[0].lower()] = each[1]
    files = [Path(name.strip()) for name in table["settings"].split(",") if name.strip()]
    values |= read_files(files, namespace)
    named = {
        name.lower(): value
        for name, value in table.items()
        if value and (name.lower() in defaults() or name in NODE_PARAMETERS)
    }
    short = [(f"{name}:=", to, table[name]) for name, (to, _) in shortcuts.items() if table[name]]
    setup = setup_of(values | with_shortcuts(named, short))
    return setup.narrowed(table["without"], table["only"])
