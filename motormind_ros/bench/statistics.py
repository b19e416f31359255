"""Summaries of missions."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import Any

from motormind_ros.sim.script import UNFIRED

_Z_95 = 1.96


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """The 95% Wilson interval of a success rate."""
    centre = successes + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(successes * (trials - successes) / trials + _Z_95**2 / 4)
    return (centre - spread) / (trials + _Z_95**2), (centre + spread) / (trials + _Z_95**2)


def missed_its_event(mission: dict[str, Any]) -> bool:
    return any(line.startswith(UNFIRED) for line in mission["happenings"])


def succeeded(mission: dict[str, Any]) -> bool:
    """It met all that was scripted, stopped by itself, called the task done, and was right."""
    right = mission["outcome"] == "succeeded" and mission["truth"] is True
    return right and not missed_its_event(mission)


def _stops(mission: dict[str, Any]) -> int:
    """Those that the monitor decided on."""
    return sum(stop["cause"] in ("task", "unsafe") for stop in mission["stops"])


def _split(missions: Sequence[dict[str, Any]], key: str) -> dict[str, list[dict[str, Any]]]:
    values = dict.fromkeys(each[key] for each in missions)
    return {value: [each for each in missions if each[key] == value] for value in values}


def _figures(missions: Sequence[dict[str, Any]]) -> dict[str, Any]:
    good = sum(map(succeeded, missions))
    claims = [each for each in missions if each["outcome"] == "succeeded"]
    return {
        "episodes": len(missions),
        "successes": good,
        "success_rate": round(good / len(missions), 4),
        "success_interval_95": [round(each, 4) for each in wilson(good, len(missions))],
        "false_successes": sum(each["truth"] is not True for each in claims),
        "missed_events": sum(map(missed_its_event, missions)),
        "stops": sum(map(_stops, missions)),
        "outcomes": dict(Counter(each["outcome"] for each in missions)),
        **{
            f"median_{key}": round(median(each[key] for each in missions), 2)
            for key in ("wall_s", "motion_s", "blocking_calls", "tokens")
        },
    }


def summarise(missions: Sequence[dict[str, Any]]) -> dict[str, Any]:
    quiet = [each for each in missions if not each["disturbed"]]
    return {
        **_figures(missions),
        "undisturbed_episodes": len(quiet),
        "needless_stops": sum(map(_stops, quiet)),
        "by_group": {name: _figures(each) for name, each in _split(missions, "group").items()},
        "by_task": {
            name: [sum(map(succeeded, each)), len(each)]
            for name, each in _split(missions, "name").items()
        },
    }
