"""Summaries of missions."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import Any

_Z_95 = 1.96


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """The 95% Wilson interval of a success rate."""
    centre = successes + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(successes * (trials - successes) / trials + _Z_95**2 / 4)
    return (centre - spread) / (trials + _Z_95**2), (centre + spread) / (trials + _Z_95**2)


def succeeded(mission: dict[str, Any]) -> bool:
    """It stopped by itself, called the task done, and was right."""
    return mission["outcome"] == "succeeded" and mission["truth"] is True


def summarise(missions: Sequence[dict[str, Any]]) -> dict[str, Any]:
    good = [each for each in missions if succeeded(each)]
    tasks = Counter(each["task"] for each in missions)
    won = Counter(each["task"] for each in good)
    claimed = sum(each["outcome"] == "succeeded" for each in missions)
    return {
        "episodes": len(missions),
        "successes": len(good),
        "success_rate": round(len(good) / len(missions), 4),
        "success_interval_95": [round(each, 4) for each in wilson(len(good), len(missions))],
        "false_successes": claimed - len(good),
        "outcomes": dict(Counter(each["outcome"] for each in missions)),
        "by_task": {task: [won[task], trials] for task, trials in tasks.items()},
        **{
            f"median_{key}": round(median(each[key] for each in missions), 2)
            for key in ("wall_s", "motion_s", "blocking_calls", "tokens")
        },
    }
