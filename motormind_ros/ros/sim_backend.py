"""The `SimBackend` seam: all that the rest of the package knows of one simulator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from motormind_ros.core.memory import Brief
from motormind_ros.core.registry import Registry
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.core.trial import Trial

TWIN = "twin"


@dataclass(frozen=True)
class TrialSuite:
    """Missions for `motormind bench` to run, score and tabulate."""

    trials: Callable[[Settings], Sequence[Trial]]  # all of them, seeded from `sim.seed`
    first_scene: str  # the graph starts on this, and each trial resets it to its own
    labels: Mapping[str, Any] = field(default_factory=dict)  # more keys for results.json


@dataclass(frozen=True)
class VisibleObject:
    """An object's name, and its true box in each camera that shows it."""

    name: str
    boxes: Mapping[str, Sequence[float]]  # left, top, right, bottom, as shares of the image


class SimBackend(Protocol):
    """A simulator, chosen by `sim.scene`. A subclass need only write the first four methods.

    The names of its scenes and suites start with its own, so that no other backend is imported to
    find it. Its module must be quick to import: the engine is imported by the methods that use it.
    """

    def owns(self, scene: str) -> bool:
        """Whether this name is meant for it, even if misspelt. It is in lower case."""

    def check_scene(self, settings: Settings) -> None:
        """Raises `UsageError`, with the remedy, if it cannot simulate `sim.scene`."""

    def rig(self) -> Path:
        """The rig file to use when the user gives none."""

    def run_node(self) -> int:
        """Run the `sim` node until it is interrupted, and return its exit status.

        The node publishes `/clock`, stands in for the drivers that the rig names, and serves
        `sim/reset` and `sim/truth`. The graph is taken to be up once `sim/truth` answers.
        """

    def rig_for(self, settings: Settings) -> Path:
        """In place of `rig`, for a simulator whose scenes do not all have the same robot."""
        return self.rig()

    def oracle(self) -> str:
        """What its stand-in is told that no image shows. This joins the model's name."""
        return ""

    def presets(self) -> Mapping[str, Any]:
        """Defaults for settings, by dotted name. The user's own come first."""
        return {}

    def instruction(self, settings: Settings) -> str | None:
        """The instruction that `sim.scene` comes with, for a run that gives none."""
        return None

    def draws_instruction(self) -> bool:
        """Whether that is known only once the scene is laid out, from `sim/instruction`."""
        return False

    def brief(self, settings: Settings) -> Brief:
        """The task notes and completion criteria of `sim.scene`, for a run that gives none."""
        return Brief()

    def has_demonstration(self, settings: Settings) -> bool:
        """Whether the node's `sim/demonstrate` writes a video for `sim.scene` and `sim.seed`."""
        return False

    def visible_objects(self, rig: Rig, settings: Settings) -> Sequence[VisibleObject]:
        """What the cameras show as `sim.scene` starts, with which `snapshot` labels its frames."""
        return ()

    def suites(self) -> Mapping[str, TrialSuite]:
        """By the name that `motormind bench` takes, in lower case."""
        return {}


SIM_BACKENDS: Registry[Callable[[], SimBackend]] = Registry(
    "the simulator",
    "motormind_ros.sim_backends",
    {
        TWIN: "motormind_ros.sim.twin.backend:Twin",
        "libero": "motormind_ros.sim.libero.backend:Libero",
        "robomme": "motormind_ros.sim.robomme.backend:RoboMme",
    },
)


def backend_named(name: str) -> SimBackend:
    """Raises `UsageError` if there is none, or it cannot be imported."""
    return SIM_BACKENDS.get(name)()


def backends_starting(name: str) -> list[str]:
    """The backends with whose names this scene's or suite's name starts, the longest first."""
    return sorted(filter(name.startswith, SIM_BACKENDS.names()), key=len, reverse=True)


def owner_of(scene: str) -> str:
    """The name of the backend that simulates a scene. The twin takes any that no other owns."""
    scene = scene.strip().lower()
    return next(
        (name for name in backends_starting(scene) if backend_named(name).owns(scene)), TWIN
    )
