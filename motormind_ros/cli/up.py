"""Start the graph, and keep it running until Ctrl-C. On a real arm, start the drivers first."""

import argparse
import asyncio
import os
import shlex

from motormind_ros.cli import options, view
from motormind_ros.cli.progress import EventPrinter
from motormind_ros.core.asking import Role
from motormind_ros.core.errors import UsageError
from motormind_ros.launcher.processes import running
from motormind_ros.ros import names, topics
from motormind_ros.ros.asyncio_bridge import interrupted
from motormind_ros.ros.graph import confined_to
from motormind_ros.ros.middleware import check_confinement, middleware_environment
from motormind_ros.ros.setup import Setup


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags of `motormind up`."""
    options.add_shared(parser)
    options.add_nodes(parser)
    view.add_option(parser)
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        metavar="ADDRESS",
        help="with --sim, another machine that runs the rest of the graph",
    )


def run(args: argparse.Namespace) -> int:
    """Returns after Ctrl-C. Raises `MotorMindError` if a node ends before that."""
    setup = options.setup_from(args)
    _ = setup.rig
    view.check(args)
    if _lacks_a_model(setup):
        raise UsageError("no model: give --base-url URL --model NAME")
    if not setup.in_sim:
        check_confinement(os.environ)
    asyncio.run(_keep_up(setup if setup.in_sim else setup.physical(), args))
    return 0


def _lacks_a_model(setup: Setup) -> bool:
    roles = [role for role in Role if role.value in setup.nodes]
    if "perception" in setup.nodes and setup.settings.grounding.source != "detections":
        roles.append(Role.LOCATOR)
    return bool(roles) and not setup.settings.model.endpoint(roles[0]).base_url


async def _keep_up(setup: Setup, args: argparse.Namespace) -> None:
    end = interrupted()
    progress = EventPrinter(stderr=args.json)
    async with running(setup, cancel=end) as graph, view.viewing(args.view, graph.link, setup):
        graph.link.listen(topics.EVENTS, progress.show)
        environment = {} if graph.domain is None else confined_to(graph.domain, setup.peers)
        environment |= names.chosen() | middleware_environment(os.environ)
        exports = " ".join(
            f"{name}={shlex.quote(value)}" for name, value in environment.items() if value
        )
        steps = [f"export {exports}"] if exports else []
        steps += [*([] if setup.in_sim else ["motormind arm"]), 'motormind run "INSTRUCTION"']
        options.emit(
            args,
            {
                "nodes": {name: each.pid for name, each in graph.processes.items()},
                "environment": environment,
            },
            "\n  ".join(["The graph is up. In another terminal:", *steps]),
        )
        await graph.watching(end.wait())
