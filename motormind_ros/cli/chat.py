"""Take one instruction after another, from a terminal or a pipe. Each may be a question, or refer
to the last few, as "put it back" does. With --sim this starts and stops the whole graph; without,
it uses the running one. Ctrl-C stops the arm and the mission. /forget clears the memory of
earlier missions, and /quit or the end of the input leaves."""

import argparse
import asyncio
import signal
import sys
from typing import Any

from motormind_ros.cli import options, view
from motormind_ros.cli.lines import LineReader
from motormind_ros.cli.missions import check_unchanged, followed, verdict_text
from motormind_ros.cli.progress import EventPrinter
from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.formatting import printable
from motormind_ros.core.memory import Brief
from motormind_ros.core.plan import Outcome
from motormind_ros.launcher.processes import joined, running
from motormind_ros.mission.supervisor import check_brief
from motormind_ros.nodes.clients.mission import MissionClient, ended_early
from motormind_ros.ros.asyncio_bridge import interrupted
from motormind_ros.ros.setup import Setup

_HELP = "Type an instruction or a question. /forget clears the memory, and /quit leaves."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the notes, and the flags of a graph."""
    parser.add_argument("--notes", default="", metavar="TEXT", help="notes on every task")
    view.add_option(parser)
    options.add_shared(parser)
    options.add_nodes(parser)


def run(args: argparse.Namespace) -> int:
    """Returns 0 if every mission succeeded, but for those whose question got a reply."""
    setup = options.setup_from(args)
    view.check(args)
    if not setup.in_sim:
        check_unchanged(setup, "chat")
    brief = check_brief(Brief(args.notes), setup.settings)
    chat = Chat(LineReader(sys.stdin.fileno()), brief, to_stderr=args.json)
    error = asyncio.run(_on_a_graph(setup, chat, args.view))
    if args.json:
        options.emit(args, {"missions": chat.missions, **error}, "")
    settled = [each for each in chat.missions[:-1] if not each["question"]] + chat.missions[-1:]
    return int(bool(error) or any(each["outcome"] != Outcome.SUCCEEDED.value for each in settled))


async def _on_a_graph(setup: Setup, chat: "Chat", viewed: bool) -> dict[str, str]:
    """The `error` and its `reason`, if the graph fails. The missions until then are kept."""
    leaving = interrupted()
    try:
        if not setup.in_sim:
            async with joined() as link, view.viewing(viewed, link, setup):
                await chat.talk(MissionClient(link), leaving)
            return {}
        chat.say(f"Starting scene {setup.settings.sim.scene}, model {setup.settings.model.name}")
        async with running(setup, cancel=leaving) as graph, view.viewing(viewed, graph.link, setup):
            await graph.watching(chat.talk(MissionClient(graph.link), leaving))
    except UsageError:
        raise
    except MotorMindError as error:
        print(f"motormind: {error}", file=sys.stderr)
        return {"error": error.code, "reason": error.message}
    return {}


class Chat:
    """Runs a mission for each line. `missions` has their JSON, each with its `instruction`."""

    def __init__(self, lines: LineReader, brief: Brief, to_stderr: bool) -> None:
        self.missions: list[dict[str, Any]] = []
        self._lines, self._brief, self._to_stderr = lines, brief, to_stderr

    def say(self, text: str, end: str = "\n") -> None:
        print(text, end=end, file=sys.stderr if self._to_stderr else sys.stdout, flush=True)

    async def talk(self, client: MissionClient, leaving: asyncio.Event) -> None:
        """Until the input ends or `leaving` is set, which also stops a mission."""
        await client.ready()
        at_terminal = self._lines.is_terminal
        if at_terminal:
            self.say(_HELP)
        while not leaving.is_set():
            self.say("\n> " * at_terminal, end="")
            if (line := await self._lines.next(leaving)) is None or line.lower() == "/quit":
                self.say("", end="\n" * (at_terminal and line is None))
                return
            if line and not at_terminal:
                self.say(f"\n> {printable(line):.200}")
            if line.lower() == "/forget":
                await client.forget()
                self.say("The earlier missions are forgotten.")
            elif line.startswith("/"):
                self.say(_HELP)
            elif line and not line.startswith("#"):
                await self._mission(client, line, leaving)

    async def _mission(self, client: MissionClient, line: str, leaving: asyncio.Event) -> None:
        loop, cancel = asyncio.get_running_loop(), asyncio.Event()
        forwarding = asyncio.ensure_future(leaving.wait())
        forwarding.add_done_callback(lambda _: cancel.set())
        if self._lines.is_terminal:  # somebody is there to say what comes next
            loop.add_signal_handler(signal.SIGINT, cancel.set)
        # It is listed before it starts, in case the graph ends under it.
        unfinished = ended_early(Outcome.FAULTED, "the graph failed during the mission", "")
        self.missions.append({"instruction": line} | unfinished)
        try:
            progress = EventPrinter(self._to_stderr)
            self.missions[-1] |= await followed(client, line, self._brief, progress, cancel)
        finally:
            loop.add_signal_handler(signal.SIGINT, leaving.set)
            forwarding.cancel()
        self.say(verdict_text(self.missions[-1]))
