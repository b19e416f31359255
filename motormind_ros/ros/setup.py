"""What a graph is started with: its rig, its settings and its nodes."""

import ipaddress
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from motormind_ros.core.errors import UsageError
from motormind_ros.core.rig import Rig, load_rig
from motormind_ros.core.settings import Settings, load_settings, walk
from motormind_ros.core.settings.presets import IN_SIMULATION, ON_HARDWARE
from motormind_ros.core.validation import nearest
from motormind_ros.ros.arm_driver import ARM_DRIVERS
from motormind_ros.ros.graph import NODES, PACKAGE, ROLES, SIM
from motormind_ros.ros.sim_backend import SimBackend, backend_named, owner_of

STAND_IN = "stand-in"


def bundled(name: str) -> Path:
    """A file of config/: the checkout's own if this runs from one, else the installed copy."""
    checkout = Path(__file__).parents[2] / "config"
    if checkout.is_dir():
        return checkout / name
    from ament_index_python import get_package_share_directory

    return Path(get_package_share_directory(PACKAGE)) / "config" / name


@dataclass(frozen=True)
class Setup:
    """The user's choices, and the presets for what the graph drives."""

    rig_path: Path | None = None
    profile: str = "default"
    overrides: Mapping[str, Any] = field(default_factory=dict)
    in_sim: bool = False
    without: tuple[str, ...] = ()  # nodes that the user replaces, or does without
    companions: tuple[str, ...] = ()  # the user's own commands, which start and end with the graph
    peers: tuple[str, ...] = ()  # the other machines of a simulated graph
    use_sim_time: bool | None = None  # as the user gave it

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.overrides, self.profile)

    @cached_property
    def rig(self) -> Rig:
        if self.rig_path is None:
            raise UsageError(
                "no rig file: give --rig FILE or rig:=FILE, or --sim SCENE for the twin"
            )
        rig = load_rig(self.rig_path)
        ARM_DRIVERS.check(rig.arm.kind)
        return rig

    @property
    def nodes(self) -> tuple[str, ...]:
        absent = self.without if self.in_sim else (*self.without, SIM)
        return tuple(name for name in NODES if name not in absent)

    @property
    def backend(self) -> SimBackend:
        """The simulator of `sim.scene`."""
        return backend_named(owner_of(self.settings.sim.scene))

    def arguments(self, node: str) -> list[str]:
        """What a node's executable takes ahead of ROS's arguments."""
        return ["--backend", owner_of(self.settings.sim.scene)] if node == SIM else []

    def narrowed(self, without: str, only: str) -> "Setup":
        """This setup with fewer nodes. Each argument is empty, or names with commas."""
        known = (*ROLES, SIM)
        kept = {SIM, *(_nodes_in(only, known) or ROLES)} - set(_nodes_in(without, known))
        bags = {} if "recorder" in kept else {"record.enabled": False}
        return replace(
            self,
            overrides={**bags, **self.overrides},
            without=tuple(name for name in NODES if name not in kept),
        )

    def shared_with(self, peers: str) -> "Setup":
        """This setup with the rest of its nodes on other machines: IPv4 addresses, with commas."""
        try:
            given = [ipaddress.IPv4Address(each) for each in peers.replace(",", " ").split()]
        except ValueError as error:
            raise UsageError(f"a peer is an IPv4 address: {error!s:.100}") from None
        return replace(self, peers=tuple(map(str, given)))

    def changed(self, overrides: Mapping[str, Any]) -> "Setup":
        """This setup with those settings on top."""
        return replace(self, overrides={**self.overrides, **overrides})

    def with_a_model(self) -> "Setup":
        """This setup with the stand-in as its model, unless it has an endpoint."""
        model, stand_in = self.settings.model, self.settings.stand_in
        if model.base_url:
            return self
        if self.peers and not stand_in.port:
            raise UsageError(
                "both machines must know where the model is: give a base URL, "
                "or the settings stand_in.host and stand_in.port"
            )
        if model.name:
            raise UsageError(f"model '{model.name}' has no endpoint: give --base-url")
        port = stand_in.port or _free_port()
        url = f"http://{stand_in.host}:{port}/v1"
        name = " + ".join(filter(None, [STAND_IN, self.backend.oracle()]))
        return self.changed({"stand_in.port": port, "model.name": name, "model.base_url": url})

    def simulated(self) -> "Setup":
        """This setup in simulation: armed, at full speed, with the stand-in if it has no model."""
        if SIM in self.without and not self.peers:
            raise UsageError("without the twin, name the machine that has it: --peer, or peers:=")
        if SIM in self.without and "controller" in self.nodes:
            raise UsageError("the controller stays with the arm: leave it out as well as the twin")
        self.check_clock(simulated=True)
        backend = self.backend
        overrides = {**IN_SIMULATION, **backend.presets(), **self.with_a_model().overrides}
        rig_path = self.rig_path or backend.rig_for(self.settings)
        return replace(self, rig_path=rig_path, overrides=overrides, in_sim=True)

    def physical(self) -> "Setup":
        """This setup on a real arm, with real cameras."""
        if self.peers:
            raise UsageError("--peer is for a simulation; on a real arm, export ROS_STATIC_PEERS")
        self.check_clock(simulated=False)
        return replace(self, overrides={**ON_HARDWARE, **self.overrides})

    def check_clock(self, simulated: bool) -> None:
        """Raises `UsageError` if the user's `use_sim_time` is not the one that the graph needs."""
        if self.use_sim_time is True and not simulated:
            raise UsageError("use_sim_time is true, but a real arm runs on real time: remove it")
        if self.use_sim_time is False and simulated:
            raise UsageError("use_sim_time is false, but this graph has simulated time: remove it")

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


def _nodes_in(text: str, known: tuple[str, ...]) -> list[str]:
    names = text.lower().replace(",", " ").split()
    for name in names:
        if name not in known:
            raise UsageError(f"unknown node {name!r:.60}; {nearest(name, known)}")
    return names


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
