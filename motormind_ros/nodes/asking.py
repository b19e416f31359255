"""A node's way to its model."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from motormind_ros.core.asking import Asker
from motormind_ros.core.scene import View
from motormind_ros.core.values import Ids
from motormind_ros.model.client import ModelClient
from motormind_ros.model.completion import Completion
from motormind_ros.model.conversation import Conversation
from motormind_ros.model.schema import plain_schema
from motormind_ros.ros import topics
from motormind_ros.ros.shell import Shell
from motormind_ros.ros.trace import MODEL


@dataclass(frozen=True)
class _Question:
    ids: Ids
    system: str
    prompt: str
    images: tuple[View, ...]
    schema: str


class _TapedClient(ModelClient):
    """Only the server's answer is taped, so a replay reads and corrects replies with its code."""

    def __init__(self, shell: Shell) -> None:
        endpoints = shell.settings.verifier.endpoints(shell.settings.model)
        super().__init__(endpoints, shell.publisher(topics.MODEL_CALLS))
        self._tape = shell.tape

    async def _complete(
        self, conversation: Conversation, deadline: float, warn: Callable[[str], None]
    ) -> Completion:
        request: Any = conversation.request
        schema = json.dumps(plain_schema(request.reply))
        question = _Question(
            request.ids, conversation.system, conversation.transcript, conversation.images, schema
        )
        fetch = partial(super()._complete, conversation, deadline, warn)
        return await self._tape.ask(MODEL + request.role.value, Completion, fetch, question)


def make_asker(shell: Shell) -> Asker:
    """An asker that publishes every exchange. It is slow to build: call it in `__init__`."""
    return shell.tape.overheard(_TapedClient(shell))
