"""The one table of nodes, and the setup that they share. Launch files and commands read both."""

import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from motormind_ros.core.declared import nearest
from motormind_ros.core.errors import UsageError
from motormind_ros.core.rig import Rig, load_rig
from motormind_ros.core.settings import Settings, load_settings, walk

PACKAGE = "motormind_ros"
NAMESPACE = "/motormind"
STAND_IN = "stand-in"
SIM = "sim"

# Each node's name and module. The controller is first, so that it is the first to be stopped.
NODES = {
    name: f"{PACKAGE}.nodes.{name}"
    for name in (
        "controller",
        "supervisor",
        "planner",
        "perception",
        "executor",
        "monitor",
        "verifier",
        "memory",
        "recorder",
    )
} | {SIM: f"{PACKAGE}.sim.node"}
_ROLES = tuple(name for name in NODES if name != SIM)

# The twin shares its cores with the nodes, so a busy machine must not pass for a dead node.
# A stop is sent as promptly as ever: only the verdicts of silence wait longer.
_ON_THE_TWIN = {
    "safety.start_armed": True,
    "motion.speed_m_s": 0.1,
    "safety.heartbeat_timeout_s": 6.0,
    "safety.report_timeout_s": 5.0,
    "safety.reply_timeout_s": 10.0,
    "safety.stop_timeout_s": 10.0,
    "safety.clock_jump_s": 120.0,
    "memory.recall_s": 10.0,
    "cameras.stale_s": 6.0,
    "cameras.start_s": 30.0,
    "cameras.recorded_after_s": 7200.0,  # a fast world ages a frame by seconds on its way
}
# LIBERO's cameras are drawn only while the arm rests, and nothing but the arm moves its objects.
_ON_LIBERO = {
    "motion.speed_m_s": 0.22,
    "motion.turn_speed_rad_s": 0.8,
    "motion.max_batch_m": 1.5,
    "motion.max_push_m": 0.4,
    "motion.state_rate_hz": 5.0,
    "perception.beside_m": 0.045,
    "monitor.trigger": "timer",
    "cameras.stale_s": 30.0,
    "cameras.start_s": 120.0,
    "safety.report_timeout_s": 30.0,
    "safety.reply_timeout_s": 30.0,
    "safety.heartbeat_timeout_s": 15.0,
}
_ON_HARDWARE = {"cameras.identical_is_frozen": True}  # a real sensor never repeats a picture


def executable(node: str) -> str:
    return f"motormind_{node}"


def is_libero(scene: str) -> bool:
    """Whether a scene's name is meant as one of LIBERO's, and not as a file's."""
    return scene.strip().lower().startswith("libero") and not set(scene) & set("./")


def bundled(name: str) -> Path:
    """A file of config/: the checkout's own if this runs from one, else the installed copy."""
    checkout = Path(__file__).parents[2] / "config"
    if checkout.is_dir():
        return checkout / name
    from ament_index_python import get_package_share_directory

    return Path(get_package_share_directory(PACKAGE)) / "config" / name


def confined_to(domain: int) -> dict[str, str]:
    """The environment in which a simulated graph cannot reach a real arm."""
    environment = {
        "ROS_DOMAIN_ID": str(domain),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }
    if os.environ.get("ROS_DISTRO") == "humble":  # which knows no discovery range
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment


@dataclass(frozen=True)
class Setup:
    rig_path: Path | None = None
    profile: str = "default"
    overrides: Mapping[str, Any] = field(default_factory=dict)
    in_sim: bool = False
    without: tuple[str, ...] = ()  # nodes that the user replaces, or does without
    companions: tuple[str, ...] = ()  # the user's own commands, which start and end with the graph

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.overrides, self.profile)

    @cached_property
    def rig(self) -> Rig:
        if self.rig_path is None:
            raise UsageError("no rig file: give --rig FILE, or --sim SCENE for the twin")
        return load_rig(self.rig_path)

    @property
    def nodes(self) -> tuple[str, ...]:
        absent = self.without if self.in_sim else (*self.without, SIM)
        return tuple(name for name in NODES if name not in absent)

    def module(self, node: str) -> str:
        libero = node == SIM and is_libero(self.settings.sim.scene)
        return f"{PACKAGE}.sim.libero.node" if libero else NODES[node]

    def narrowed(self, without: str, only: str) -> "Setup":
        """This setup with fewer nodes. Each argument is empty, or names with commas."""
        kept = set(_roles_in(only) or _ROLES) - set(_roles_in(without))
        bags = {} if "recorder" in kept else {"record.enabled": False}
        return replace(
            self,
            overrides={**bags, **self.overrides},
            without=tuple(name for name in _ROLES if name not in kept),
        )

    def changed(self, overrides: Mapping[str, Any]) -> "Setup":
        return replace(self, overrides={**self.overrides, **overrides})

    def simulated(self) -> "Setup":
        """This setup on the twin: armed, at full speed, with the stand-in if it has no model."""
        overrides = dict(self.overrides)
        if not self.settings.model.base_url:
            port = self.settings.stand_in.port or _free_port()
            if self.settings.model.name:
                raise UsageError(
                    f"model '{self.settings.model.name}' has no endpoint: give --base-url"
                )
            overrides |= {
                "stand_in.port": port,
                "model.name": STAND_IN,
                "model.base_url": f"http://127.0.0.1:{port}/v1",
            }
        if libero := is_libero(self.settings.sim.scene):
            overrides = _ON_LIBERO | overrides
        rig_path = self.rig_path or bundled("rig.libero.yaml" if libero else "rig.sim.yaml")
        return replace(self, rig_path=rig_path, overrides=_ON_THE_TWIN | overrides, in_sim=True)

    def physical(self) -> "Setup":
        """This setup on a real arm, with real cameras."""
        return replace(self, overrides={**_ON_HARDWARE, **self.overrides})

    def parameters(self) -> dict[str, Any]:
        """The ROS parameters that give every node this setup."""
        given = {name.lower() for name in self.overrides}
        values = {name: value for name, value, _ in walk(self.settings) if name in given}
        return {
            "rig": str(self.rig_path.resolve()) if self.rig_path else "",
            "profile": self.profile,
            "use_sim_time": self.in_sim,
            # ROS cannot tell the type of an empty list, so that one goes as text.
            **{
                name: "[]" if each == [] else each
                for name, each in values.items()
                if each is not None
            },
        }


def _roles_in(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    for name in names:
        if name not in _ROLES:
            raise UsageError(f"unknown node {name!r:.60}; {nearest(name, _ROLES)}")
    return names


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
