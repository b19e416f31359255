"""The memory's request: fold new log entries into the note."""

from collections.abc import Sequence

from motormind_ros.core.asking import Asker, Rejected, Reply, Request, Role
from motormind_ros.core.values import Ids
from motormind_ros.core.words import quoted
from motormind_ros.roles.prompts import listed, prompt


class Summary(Reply):
    summary: str


async def summarise(
    asker: Asker, ids: Ids, instruction: str, note: str, entries: Sequence[str], max_words: int
) -> str:
    def within_limit(reply: Summary) -> str:
        if (words := len(reply.summary.split())) > max_words:
            raise Rejected(f"the summary has {words} words, and the limit is {max_words}")
        return reply.summary

    lines = [
        f"Task: {quoted(instruction)}",
        f"Word limit: {max_words}",
        f"Previous note: {quoted(note)}",
        *listed("New entries", entries),
    ]
    request = Request(Role.MEMORY, ids, prompt("memory"), ("\n".join(lines),), Summary)
    return await asker.ask(request, within_limit)
