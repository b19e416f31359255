"""One mission of a benchmark."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Trial:
    """Its fields are keys of the episode in a suite's results."""

    name: str  # `--task` chooses by this, or by the group
    group: str  # one row of the tables
    scene: str  # as `--sim` takes it; empty on a real arm
    task: str  # the instruction; empty if the simulator draws it with the scene
    seed: int
    disturbed: bool = False  # something other than the robot moves or speaks
    demonstrated: bool = False  # the simulator writes a video, which goes with the instruction
    before: tuple[str, ...] = ()  # instructions that come first, on the same table
