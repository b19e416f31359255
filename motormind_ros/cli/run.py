"""Run one mission. With --sim this starts and stops the whole graph; without, it uses the
running one."""

import argparse
import asyncio
from pathlib import Path
from typing import Any

from motormind_ros.cli import options
from motormind_ros.cli.progress import Progress, printable
from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.mission import check_instruction
from motormind_ros.core.plan import Outcome
from motormind_ros.core.values import Event
from motormind_ros.nodes.graph import STAND_IN, Setup
from motormind_ros.nodes.mission_client import MissionClient, ended_early, summary
from motormind_ros.nodes.processes import joined, running
from motormind_ros.nodes.runtime import interrupted
from motormind_ros.nodes.shell import Link


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("instruction", help='such as "put the blue cube in the bowl"')
    parser.add_argument("--animation", type=Path, metavar="FILE", help="write the run as a GIF")
    options.add_shared(parser)
    options.add_nodes(parser)


def run(args: argparse.Namespace) -> int:
    setup = options.setup_from(args)
    instruction = check_instruction(args.instruction, setup.settings.mission)
    if not setup.in_sim and setup != Setup():
        # Ignoring them would be worse: the user might be counting on a dry run.
        raise UsageError(
            "without --sim, `run` uses the running graph and cannot change its settings or nodes: "
            "give those to `motormind up` or the launch file"
        )
    progress = Progress(stderr=args.json)
    mission = asyncio.run(_mission(setup, instruction, progress))
    if args.animation and mission["bag"]:
        _animate(Path(mission["bag"]), args.animation, progress)
    options.emit(args, mission, _verdict(mission))
    return 0 if mission["outcome"] == Outcome.SUCCEEDED.value else 1


async def _mission(setup: Setup, instruction: str, progress: Progress) -> dict[str, Any]:
    cancel = interrupted()

    async def send(link: Link) -> dict[str, Any]:
        client = MissionClient(link)
        instructions = [instruction]

        def follow(event: Event) -> None:
            progress.show(event)
            if event.kind == "instruction":
                instructions.append(event.text)

        result = await client.run(instruction, follow, cancel)
        return summary(result, await client.truth(instructions[-1]))

    try:
        if not setup.in_sim:
            async with joined() as link:
                return await send(link)
        progress.say(
            "start", f"scene {setup.settings.sim.scene}, model {setup.settings.model.name}"
        )
        async with running(setup, cancel=cancel) as graph:
            return await graph.watching(send(graph.link))
    except UsageError:
        raise
    except MotorMindError as error:
        outcome = Outcome.CANCELLED if cancel.is_set() else Outcome.FAULTED
        return ended_early(outcome, error.message, setup.settings.model.name)


def _animate(bag: Path, out: Path, progress: Progress) -> None:
    from motormind_ros.episodes.animation import write_animation
    from motormind_ros.episodes.layout import wait_closed

    try:
        asyncio.run(wait_closed(bag))
        write_animation(bag, out)
    except (MotorMindError, OSError) as error:
        progress.say("alert", f"no animation: {error}")
    else:
        progress.say("animation", str(out))


def _verdict(mission: dict[str, Any]) -> str:
    outcome = mission["outcome"] + (f" ({mission['cause']})" if mission["cause"] else "")
    lines = [f"\nVerdict:   {outcome}: {printable(mission['reason'])}"]
    if mission["truth"] is not None:
        lines.append(f"Simulator: the goal {'holds' if mission['truth'] else 'does not hold'}")
    if mission["calls"]:
        scripted = " (scripted: this tests the harness)" if mission["model"] == STAND_IN else ""
        lines += [
            f"Model:     {printable(mission['model'])}{scripted}, "
            f"{sum(mission['calls'].values())} calls, {mission['tokens']} tokens",
            f"Time:      {mission['wall_s']:.1f} s, of which {mission['motion_s']:.1f} s in motion",
        ]
    if mission["bag"]:
        lines.append(f"Bag:       {mission['bag']}")
    return "\n".join(lines)
