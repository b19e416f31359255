"""The missions that a suite lists, and choosing among them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from motormind_ros.core.errors import UsageError
from motormind_ros.core.trial import Trial
from motormind_ros.core.validation import nearest
from motormind_ros.sim.scene import load_scene


def tasks_of(scenes: Sequence[str], repeats: int, seed: int) -> list[Trial]:
    """The scenes' own tasks. Each trial has a layout of its own."""
    tasks = [(scene, *each) for scene in scenes for each in load_scene(scene).tasks.items()]
    return [
        Trial(
            name,
            task.group,
            f"{scene}:{name}",
            task.instruction,
            seed + number,
            disturbed=bool(task.events or task.on_belt),
            before=task.before,
        )
        for number, (scene, name, task) in enumerate(tasks * repeats)
    ]


def named(only: Sequence[str], trials: Sequence[Trial], others: Iterable[str] = ()) -> set[str]:
    """The names in `--task` flags. Each must be a task's, a group's or one of `others`."""
    wanted = {name.strip().lower() for each in only for name in each.split(",")} - {""}
    known = {*others, *(name for trial in trials for name in (trial.name, trial.group))}
    if unknown := sorted(wanted - known):
        raise UsageError(
            f"the suite has no task or group '{unknown[0]}'; {nearest(unknown[0], known)}"
        )
    return wanted


def chosen(trials: Sequence[Trial], only: Sequence[str], episodes: int | None) -> list[Trial]:
    """Those of the named tasks or groups. The groups take turns, so any cap is spread evenly."""
    wanted = named(only, trials)
    kept = [each for each in trials if not wanted or wanted & {each.name, each.group}]
    sizes, turns = Counter(each.group for each in kept), Counter[str]()

    def share_before(trial: Trial) -> float:
        turns[trial.group] += 1
        return (turns[trial.group] - 1) / sizes[trial.group]

    return sorted(kept, key=share_before)[:episodes]
