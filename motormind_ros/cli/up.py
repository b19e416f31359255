"""Start the graph, and keep it running until Ctrl-C. On a real arm, start the drivers first."""

import argparse
import asyncio

from motormind_ros.cli import options
from motormind_ros.cli.progress import Progress
from motormind_ros.core.asking import Role
from motormind_ros.core.errors import UsageError
from motormind_ros.nodes import topics
from motormind_ros.nodes.graph import Setup, confined_to
from motormind_ros.nodes.processes import running
from motormind_ros.nodes.runtime import interrupted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_shared(parser)


def run(args: argparse.Namespace) -> int:
    setup = options.setup_from(args)
    _ = setup.rig
    if not setup.settings.model.endpoint(Role.PLANNER).base_url:
        raise UsageError("no model: give --base-url URL --model NAME")
    asyncio.run(_keep_up(setup if setup.in_sim else setup.physical(), args))
    return 0


async def _keep_up(setup: Setup, args: argparse.Namespace) -> None:
    end = interrupted()
    progress = Progress(stderr=args.json)
    async with running(setup, cancel=end) as graph:
        graph.link.listen(topics.EVENTS, progress.show)
        environment = {} if graph.domain is None else confined_to(graph.domain)
        exports = " ".join(f"{name}={value}" for name, value in environment.items() if value)
        first = f"export {exports}" if exports else "motormind arm"
        options.emit(
            args,
            {
                "nodes": {name: each.pid for name, each in graph.processes.items()},
                "environment": environment,
            },
            f'The graph is up. In another terminal:\n  {first}\n  motormind run "INSTRUCTION"',
        )
        await graph.watching(end.wait())
