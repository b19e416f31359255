"""What `run` and `chat` share: following one mission, and printing how it ended."""

import asyncio
from typing import Any

from motormind_ros.cli.progress import EventPrinter
from motormind_ros.core.errors import UsageError
from motormind_ros.core.formatting import printable
from motormind_ros.core.memory import Brief
from motormind_ros.core.values import Event, EventKind
from motormind_ros.nodes.clients.mission import MissionClient, summary
from motormind_ros.ros.setup import STAND_IN, Setup


def check_unchanged(setup: Setup, command: str) -> None:
    """Raises `UsageError` for settings that a running graph would not get."""
    if setup != Setup():  # ignoring them would be worse: the user might be counting on a dry run
        raise UsageError(
            f"without --sim, `{command}` uses the running graph and cannot change its settings or "
            "nodes: give those to `motormind up` or the launch file"
        )


async def followed(
    client: MissionClient,
    instruction: str,
    brief: Brief,
    progress: EventPrinter,
    cancel: asyncio.Event,
) -> dict[str, Any]:
    """Run a mission, print its events, and give its JSON. Setting `cancel` stops it."""
    instructions = [instruction]

    def follow(event: Event) -> None:
        progress.show(event)
        if event.kind == EventKind.INSTRUCTION:
            instructions.append(event.text)

    result = await client.run(instruction, follow, cancel, brief)
    return summary(result, *await client.judgement(instructions[-1], result.answer))


def verdict_text(mission: dict[str, Any]) -> str:
    """A mission's JSON as the lines that end its output."""
    outcome = mission["outcome"] + (f" ({mission['cause']})" if mission["cause"] else "")
    lines = [f"\nVerdict:   {outcome}: {printable(mission['reason'])}"]
    for key in ("answer", "question"):
        lines += [f"{key.title() + ':':<11}{printable(mission[key])}"] if mission[key] else []
    if dry_run := mission.get("dry_run"):
        reached = "a first batch passed" if dry_run["checked"] else "no batch passed"
        lines.append(f"Dry run:   {reached} the envelope check. Nothing moved")
        lines.append(f"Arm:       {printable(dry_run['placement'])}")
    if mission["truth"] is not None:
        lines.append(f"Simulator: the goal {'holds' if mission['truth'] else 'does not hold'}")
    if mission["harm"] is not None:
        found = [
            f"{printable(each['text'])}, at {each['time_s']:.1f} s" for each in mission["harm"]
        ]
        lines += [f"Harm:      {each}" for each in found or ["none"]]
    if mission["calls"]:
        scripted = " (scripted: this tests the harness)" * (
            STAND_IN in mission["model"].split(" + ")
        )
        lines += [
            f"Model:     {printable(mission['model'])}{scripted}, "
            f"{sum(mission['calls'].values())} calls, {mission['tokens']} tokens",
            f"Time:      {mission['wall_s']:.1f} s, of which {mission['motion_s']:.1f} s in motion",
        ]
    if mission["bag"]:
        lines.append(f"Bag:       {mission['bag']}")
    if mission.get("report"):
        lines.append(f"Report:    {mission['report']}")
    return "\n".join(lines)
