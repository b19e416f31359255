"""RoboMME's tasks by name, such as `robomme:BinFill`, and our notes on them."""

from dataclasses import dataclass
from pathlib import Path

from motormind_ros.core.errors import UsageError
from motormind_ros.core.memory import Brief
from motormind_ros.core.settings import Settings
from motormind_ros.core.settings.robomme import RoboMmeSettings
from motormind_ros.core.validation import nearest, read_yaml

NAME = "robomme"
EPISODES = {"test": 50, "val": 50, "train": 100}  # of each task, by split
NOTES = Path(__file__).with_name("notes")


@dataclass(frozen=True)
class Task:
    """One of the 16. `name` is the benchmark's own."""

    name: str
    family: str
    demonstrated: bool = False
    stick: bool = False  # in place of the gripper

    @property
    def scene(self) -> str:
        """As `--sim` takes it."""
        return f"{NAME}:{self.name}"

    def brief(self, settings: RoboMmeSettings) -> Brief:
        """Its notes and completion criteria, as far as the settings give them."""
        if not settings.notes:
            return Brief()
        written = read_yaml(NOTES / f"{self.name}.yaml")
        return Brief(written["notes"], written["criteria"] if settings.criteria else "")


TASKS = (  # in the order of LogLook's tables
    Task("BinFill", "counting"),
    Task("PickXtimes", "counting"),
    Task("SwingXtimes", "counting"),
    Task("StopCube", "counting"),
    Task("VideoUnmask", "permanence", demonstrated=True),
    Task("ButtonUnmask", "permanence"),
    Task("VideoUnmaskSwap", "permanence", demonstrated=True),
    Task("ButtonUnmaskSwap", "permanence"),
    Task("PickHighlight", "reference"),
    Task("VideoRepick", "reference", demonstrated=True),
    Task("VideoPlaceButton", "reference", demonstrated=True),
    Task("VideoPlaceOrder", "reference", demonstrated=True),
    Task("MoveCube", "imitation", demonstrated=True),
    Task("InsertPeg", "imitation", demonstrated=True),
    Task("PatternLock", "imitation", demonstrated=True, stick=True),
    Task("RouteStick", "imitation", demonstrated=True, stick=True),
)


def task_named(scene: str) -> Task:
    """Parses `robomme:TASK`, in any letter case. Raises `UsageError` with the remedy."""
    start, _, name = (part.strip() for part in scene.partition(":"))
    if start.lower() != NAME or not name:
        raise UsageError(f"write a RoboMME scene as {NAME}:TASK, such as {TASKS[0].scene}")
    for task in TASKS:
        if task.name.lower() == name.lower():
            return task
    hint = nearest(name, [each.name for each in TASKS])
    raise UsageError(f"unknown RoboMME task {name!r:.60}; {hint}")


def check_episode(episode: int, split: str) -> None:
    """Raises `UsageError` if the split has no episode of that number."""
    if episode >= (count := EPISODES[split]):
        raise UsageError(
            f"RoboMME's {split} split has the episodes 0 to {count - 1}, not {episode}: "
            "give another --seed"
        )


def has_oracle(settings: Settings) -> bool:
    """Whether the stand-in answers. It is told the benchmark's subgoals, so it needs no video."""
    return bool(settings.stand_in.port)
