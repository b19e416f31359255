"""Asks each role's model, feeds corrections back, and reports every exchange."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from motormind_ros.core.asking import BoxReader, ModelCall, R, Rejected, Request, Role, T
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.observations import View
from motormind_ros.core.settings.model import Endpoint, ModelSettings
from motormind_ros.core.values import Failure
from motormind_ros.model.completion import Completion
from motormind_ros.model.connection import Connection
from motormind_ros.model.conversation import Conversation
from motormind_ros.model.extraction import BadReply, Flaw, parse_reply
from motormind_ros.model.faults import one_line
from motormind_ros.model.image_size import BoxConvention, resized, sent_size


class ModelClient:
    """An `Asker`. `report` gets one `ModelCall` for each try, however it ended."""

    def __init__(
        self,
        settings: ModelSettings | Mapping[Role, Endpoint],
        report: Callable[[ModelCall], None] = lambda _: None,
    ) -> None:
        if isinstance(settings, ModelSettings):
            settings = {role: settings.endpoint(role) for role in Role}
        self._endpoints = settings
        self._report = report
        # An unusable endpoint fails its own calls. It does not end a node that never uses it.
        self._connections: dict[tuple[str, ...], Connection | Failure] = {}
        for endpoint in settings.values():
            if endpoint.base_url and _address(endpoint) not in self._connections:
                try:
                    self._connections[_address(endpoint)] = connect(endpoint)
                except MotorMindError as error:
                    self._connections[_address(endpoint)] = Failure(error.code, error.message)

    async def close(self) -> None:
        for connection in self._connections.values():
            if isinstance(connection, Connection):
                await connection.close()

    def boxes(self, role: Role) -> BoxReader:
        return BoxConvention(self._endpoints[role])

    async def ask(self, request: Request[R], convert: Callable[[R], T]) -> T:
        """See `Asker.ask`."""
        endpoint = self._endpoints[request.role]
        started = time.monotonic()
        conversation = Conversation(await at_sent_size(request, endpoint), endpoint)
        for _ in range(endpoint.tries):
            completion, failure, warnings = Completion(), Failure(), list[str]()
            try:
                completion = await self._complete(
                    conversation, started + endpoint.timeout_s, warnings.append
                )
                return convert(parse_reply(completion.answer(endpoint.max_tokens), request.reply))
            except Rejected as rejected:
                bad = rejected if isinstance(rejected, BadReply) else BadReply(Flaw.REJECTED, "")
                problem = str(rejected)
                failure = Failure(Code.MODEL_REPLY, f"{bad.cause.value}: {one_line(problem)}")
            except asyncio.CancelledError:
                failure = Failure(Code.MODEL_CANCELLED, "the answer was no longer wanted")
                raise
            except Exception as error:
                known = isinstance(error, MotorMindError)
                failure = Failure(
                    getattr(error, "code", "") if known else Code.INTERNAL, str(error)
                )
                raise
            finally:
                self._report(_record(conversation, completion, failure, started, warnings))
            conversation = conversation.corrected(completion.text, problem)
            started = time.monotonic()
        raise MotorMindError(
            Code.MODEL_REPLY,
            f"the {request.role.value}'s model '{endpoint.name}' gave no usable reply in "
            f"{endpoint.tries} {'try' if endpoint.tries == 1 else 'tries'} ({failure.message}); "
            + (bad.remedy or "`motormind doctor` checks whether it is fit"),
        )

    async def _complete(
        self, conversation: Conversation, deadline: float, warn: Callable[[str], None]
    ) -> Completion:
        connection = self._connection(conversation.request.role)
        return await connection.complete(conversation.endpoint, conversation.body(), deadline, warn)

    def _connection(self, role: Role) -> Connection:
        endpoint = self._endpoints[role]
        if missing := unset(endpoint):
            raise MotorMindError(Code.MODEL_UNSET, f"the {role.value} has no model: set {missing}")
        connection = self._connections[_address(endpoint)]
        if isinstance(connection, Failure):
            raise MotorMindError(connection.code, connection.message)
        return connection


def connect(endpoint: Endpoint) -> Connection:
    """A connection in the endpoint's protocol. Raises `MotorMindError` if it cannot be set up."""
    if endpoint.profile != "jev":
        return Connection(endpoint)
    try:
        from motormind_ros.model.jev import JevConnection
    except ImportError:
        message = "the profile jev needs its SDK: pip install 'motormind_ros[jev]' (Python 3.11+)"
        raise MotorMindError(Code.MODEL_UNSET, message) from None
    return JevConnection(endpoint)


def unset(endpoint: Endpoint) -> str:
    """The flags that an endpoint still needs, or nothing."""
    needed = {
        "--model (model.name)": endpoint.name,
        "--base-url (model.base_url)": endpoint.base_url,
    }
    return " and ".join(flag for flag, value in needed.items() if not value)


def _address(endpoint: Endpoint) -> tuple[str, ...]:
    """Calls with the same address share a rate limit."""
    return endpoint.base_url, endpoint.api_version, endpoint.api_key_env, endpoint.name


async def at_sent_size(request: Request[R], endpoint: Endpoint) -> Request[R]:
    """The request with its images shrunk to what the endpoint is sent."""
    parts = list(request.parts)
    for index, part in enumerate(parts):
        if isinstance(part, View) and sent_size(part, endpoint) != (part.width, part.height):
            parts[index] = await asyncio.to_thread(resized, part, endpoint)
    return replace(request, parts=tuple(parts))


def _record(
    conversation: Conversation,
    completion: Completion,
    failure: Failure,
    started: float,
    warnings: list[str],
) -> ModelCall:
    request: Request[Any] = conversation.request
    endpoint = conversation.endpoint
    if endpoint.json_mode != "schema":
        warnings.append(f"the server enforced no schema: model.json_mode is {endpoint.json_mode}")
    if (completion.output_tokens or 0) > endpoint.max_tokens:
        warnings.append(
            f"the server wrote {completion.output_tokens} tokens although {endpoint.cap_field} "
            f"was {endpoint.max_tokens}; check model.cap_field"
        )
    return ModelCall(
        ids=request.ids,
        role=request.role,
        model=endpoint.name,
        system=conversation.system,
        prompt=conversation.transcript,
        images=conversation.images,
        reply=completion.text,
        failure=failure,
        latency_s=time.monotonic() - started,
        input_tokens=completion.input_tokens,
        output_tokens=completion.output_tokens,
        cached_tokens=completion.cached_tokens,
        cost_usd=completion.cost_usd(endpoint),
        warnings=tuple(warnings),
        overlapped=request.needed is not None and not request.needed.is_set(),
    )
