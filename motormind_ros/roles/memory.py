"""The memory's request: fold new log entries into the note."""

from collections.abc import Sequence

from motormind_ros.core.asking import Asker, Reply, Request, Role
from motormind_ros.core.values import Ids
from motormind_ros.core.words import quoted
from motormind_ros.roles.prompts import listed, prompt
from motormind_ros.roles.remembering import check_words


class Summary(Reply):
    summary: str


async def summarise(
    asker: Asker, ids: Ids, instruction: str, note: str, entries: Sequence[str], max_words: int
) -> str:
    def within_limit(reply: Summary) -> str:
        check_words("summary", reply.summary, max_words)
        return reply.summary

    lines = [
        f"Task: {quoted(instruction)}",
        f"Word limit: {max_words}",
        f"Previous note: {quoted(note)}",
        *listed("New entries", entries),
    ]
    request = Request(Role.MEMORY, ids, prompt("memory"), ("\n".join(lines),), Summary)
    return await asker.ask(request, within_limit)
