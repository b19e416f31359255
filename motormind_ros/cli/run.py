"""Run one mission. With --sim this starts and stops the whole graph; without, it uses the
running one. With --frames it starts a graph that has no arm, for a dry run on saved pictures."""

import argparse
import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from motormind_ros import srv
from motormind_ros.cli import options, view
from motormind_ros.cli.missions import check_unchanged, followed, verdict_text
from motormind_ros.cli.progress import EventPrinter
from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.memory import Brief
from motormind_ros.core.motion import BatchResult
from motormind_ros.core.plan import Outcome
from motormind_ros.launcher.processes import joined, running
from motormind_ros.mission.supervisor import check_brief, check_instruction
from motormind_ros.nodes.clients.mission import MissionClient, ended_early
from motormind_ros.ros import topics
from motormind_ros.ros.asyncio_bridge import interrupted
from motormind_ros.ros.calls import ServiceCaller
from motormind_ros.ros.graph import PLAYBACK
from motormind_ros.ros.node import Link
from motormind_ros.ros.setup import Setup

_DEMONSTRATION_S = 120.0  # for the simulator to render one


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the instruction, what may go with it, and the flags of a graph."""
    parser.add_argument(
        "instruction",
        nargs="?",
        help='such as "put the blue cube in the bowl"; a simulated task has its own',
    )
    parser.add_argument(
        "--demo", type=Path, metavar="FILE", help="a demonstration: video, folder of images or bag"
    )
    parser.add_argument("--notes", default="", metavar="TEXT", help="notes on the task")
    parser.add_argument("--criteria", default="", metavar="TEXT", help="when it counts as done")
    parser.add_argument("--animation", type=Path, metavar="FILE", help="write the run as a GIF")
    parser.add_argument(
        "--frames", type=Path, metavar="DIR", help="a dry run on this frame folder; nothing moves"
    )
    options.add_shared(parser)
    options.add_nodes(parser)
    view.add_option(parser)


def run(args: argparse.Namespace) -> int:
    """Returns 0 if the mission succeeded, or if a dry run's first batch passed its check."""
    if args.frames and (args.sim or args.namespace or args.remap):
        raise UsageError("--frames starts a graph of its own: drop --sim, --namespace and --remap")
    setup = options.setup_from(args)
    view.check(args)
    own_graph = setup.in_sim or args.frames is not None
    instruction = _instruction(args, setup)
    if not own_graph:
        check_unchanged(setup, "run")
    demonstration = str(args.demo.expanduser().absolute()) if args.demo else ""
    scenes_own = setup.in_sim and args.instruction is None
    own = setup.backend.brief(setup.settings) if scenes_own else Brief()
    brief = Brief(args.notes or own.notes, args.criteria or own.criteria, demonstration)
    brief = check_brief(brief, setup.settings)
    if demonstration and own_graph:  # a running graph has its own limits, and checks it itself
        from motormind_ros.episodes.demonstration import open_demonstration

        open_demonstration(Path(demonstration), setup.settings.memory)
    progress = EventPrinter(stderr=args.json)
    if args.frames is None:
        mission = asyncio.run(_mission(setup, instruction, brief, progress, args.view))
        passed = mission["outcome"] == Outcome.SUCCEEDED.value
    else:
        mission = _dry_run(setup, args.frames, instruction, brief, progress, args.view)
        passed = mission["dry_run"]["checked"]
    if args.animation and mission["bag"]:
        _animate(Path(mission["bag"]), args.animation, progress)
    options.emit(args, mission, verdict_text(mission))
    return 0 if passed else 1


def _dry_run(
    setup: Setup, frames: Path, instruction: str, brief: Brief, progress: EventPrinter, viewed: bool
) -> dict[str, Any]:
    from motormind_ros.cli import dry_run

    results: list[BatchResult] = []
    with dry_run.prepared(setup, frames) as (played, placed):
        mission = asyncio.run(
            _mission(played, instruction, brief, progress, viewed, results.append)
        )
    return dry_run.concluded(mission, played, placed, results, progress)


def _instruction(args: argparse.Namespace, setup: Setup) -> str:
    """Empty if the simulator draws it with its scene."""
    if args.instruction is not None:
        return check_instruction(args.instruction, setup.settings.mission)
    if setup.in_sim and setup.backend.draws_instruction():
        return ""
    if setup.in_sim and (own := setup.backend.instruction(setup.settings)):
        return check_instruction(own, setup.settings.mission)
    raise UsageError('give an instruction, as in: motormind run "put the cube in the bowl"')


async def _mission(
    setup: Setup,
    instruction: str,
    brief: Brief,
    progress: EventPrinter,
    viewed: bool,
    on_result: Callable[[BatchResult], None] | None = None,
) -> dict[str, Any]:
    cancel = interrupted()

    async def send(link: Link, brief: Brief) -> dict[str, Any]:
        client = MissionClient(link)
        task = instruction or await client.drawn_instruction()
        if not instruction:
            progress.say("task", task)
        if on_result:
            link.listen(topics.BATCH_RESULTS, on_result)
        async with view.viewing(viewed, link, setup):
            return await followed(client, task, brief, progress, cancel)

    try:
        if PLAYBACK in setup.nodes:
            progress.say("start", f"a dry run on saved frames, model {setup.settings.model.name}")
            async with running(setup, cancel=cancel) as graph:
                return await graph.watching(send(graph.link, brief))
        if not setup.in_sim:
            async with joined() as link:
                return await send(link, brief)
        progress.say(
            "start", f"scene {setup.settings.sim.scene}, model {setup.settings.model.name}"
        )
        async with running(setup, cancel=cancel) as graph:
            if not brief.demonstration and setup.settings.memory.enabled:
                brief = replace(brief, demonstration=await _scene_demonstration(graph.link, setup))
            return await graph.watching(send(graph.link, brief))
    except UsageError:
        raise
    except MotorMindError as error:
        outcome = Outcome.CANCELLED if cancel.is_set() else Outcome.FAULTED
        return ended_early(outcome, error.message, setup.settings.model.name)


async def _scene_demonstration(link: Link, setup: Setup) -> str:
    """The path of the video that a simulated task comes with, if it has one."""
    if not setup.backend.has_demonstration(setup.settings):
        return ""
    folder = Path(setup.settings.record.directory).expanduser().resolve()
    folder.mkdir(parents=True, exist_ok=True)
    video = folder / f"demonstration-{time.strftime('%Y%m%d-%H%M%S')}.mp4"
    await ServiceCaller(link, srv.SimDemonstrate, "sim/demonstrate")(
        _DEMONSTRATION_S, path=str(video)
    )
    return str(video)


def _animate(bag: Path, out: Path, progress: EventPrinter) -> None:
    from motormind_ros.episodes.animation import write_animation
    from motormind_ros.episodes.layout import wait_closed

    try:
        asyncio.run(wait_closed(bag))
        write_animation(bag, out)
    except (MotorMindError, OSError) as error:
        progress.say("alert", f"no animation: {error}")
    else:
        progress.say("animation", str(out))
